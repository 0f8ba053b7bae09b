"""What a poem's beams may write next."""

from dataclasses import replace

import numpy as np

from charlm.decode.loop import Constraint
from charlm.decode.sampler import Sampling
from charlm.model.load import Model
from charlm.model.seen import PLACE_WEIGHTS
from charlm.model.vocab import Floats, Ids, Mask
from charlm.poem.lexicon import lexicon_of, misleading_words
from charlm.poem.rules import Rules
from charlm.prosody.books import PINGSHUI
from charlm.prosody.forms import Shape, as_learnt, form_of
from charlm.text.script import BLANK, to_simplified

# A repeat in so short a text is a flaw, so the penalty bears far harder than in prose: at 1.2 it
# divides the odds by about 40. It goes lightly on 叠字, such as 萧萧.
_REPEAT, _DOUBLING = 20.0, 3.0
# Drawn as coolly as the rest, poems on one theme would often open with the same line.
_FIRST_LINE_HEAT = 1.7


class PoemConstraint(Constraint):
    """The shape and its marks, the typed characters, no recitation, and the rules if there are any."""

    def __init__(
        self, model: Model, shape: Shape, characters: str, rules: Rules | None, rows: int
    ) -> None:
        """`characters` are in the model's script, with □ for those to write."""
        self.rows, self._shape, self._seen, self._vocab = rows, shape, model.seen, model.vocab
        self._lexicon = lexicon_of(model.vocab, rules.book if rules else PINGSHUI)
        self._misleading = misleading_words(rules.book) if rules else frozenset()
        self._plain = str if model.config.script == "simplified" else to_simplified
        self._guide = rules.guide(rows) if rules else None
        self._typed = np.array([character != BLANK for character in characters])
        self._marks = model.vocab.encode(as_learnt(shape.marks))
        self._weights = PLACE_WEIGHTS.take([at for _, at in shape.places], mode="wrap")
        self.tokens = np.tile(model.vocab.encode(characters), (rows, 1))
        self._points = np.tile(np.array([ord(c) for c in characters], np.uint64), (rows, 1))
        self._points *= self._typed
        self._counts = np.zeros((rows, len(model.vocab)), dtype=np.float32)
        self._counts[:, self.tokens[0]] = _REPEAT  # typed characters count from the start
        # In a form that the model was not told, a mark is a step of its own, so that it can be scored.
        self._marks_apart = form_of(shape.split(characters)) is None
        self.place, self.mark_is_due = 0, False

    @property
    def finished(self) -> bool:
        return self.place == self._shape.size and not self.mark_is_due

    @property
    def _left_in_line(self) -> int:
        """The places after this one."""
        line, position = self._shape.places[self.place]
        return self._shape.lengths[line] - 1 - position

    def select(self, rows: Ids) -> None:
        self.tokens, self._points = self.tokens[rows], self._points[rows]
        self._counts = self._counts[rows]
        if self._guide:
            self._guide.select(rows)

    def texts(self) -> list[str]:
        """Each beam's characters, typed ones that the model does not know included."""
        return ["".join(map(chr, row)) for row in self._points.tolist()]

    def skip_typed(self) -> list[int]:
        """Pass over the typed beginning, and give its tokens for the model to read at once."""
        read: list[int] = []
        while not self.finished and (token := self._forced()) is not None:
            read += self.advance(np.full(self.rows, token))[0].tolist()
        return read

    def _forced(self) -> int | None:
        if self.mark_is_due:
            return self._marks[self._shape.places[self.place - 1][0]]
        return int(self.tokens[0, self.place]) if self._typed[self.place] else None

    def allowed(self) -> Mask:
        place = self.place
        if (token := self._forced()) is not None:
            return np.arange(self._counts.shape[1])[None] == np.int64(token)
        return (
            self._guide.allowed(place, self.tokens) if self._guide else self._lexicon.writable[None]
        )

    def biased(self, logits: Floats) -> Floats:
        return self._guide.biased(self.place, self.tokens, logits) if self._guide else logits

    def sampling(self, asked: Sampling) -> Sampling:
        if self.place >= self._shape.lengths[0] or not 0 < asked.temperature < 1:
            return asked
        return replace(asked, temperature=min(1, _FIRST_LINE_HEAT * asked.temperature))

    def refuses(self, tokens: Ids) -> list[int]:
        if self._forced() is not None:
            return []
        return sorted({*self._misread(tokens), *self._recited(tokens)})

    def _misread(self, tokens: Ids) -> list[int]:
        """What would make a word in which a polyphone has another reading, as 长 has in 生长."""
        place, (_, position) = self.place, self._shape.places[self.place]
        after = chr(self._points[0, place + 1]) if self._left_in_line else ""
        before = map(chr, self._points[:, place - 1].tolist()) if position else [" "] * self.rows
        around = (
            self._plain(b + self._vocab.tokens[t] + after)
            for b, t in zip(before, tokens.tolist(), strict=True)
        )
        return [
            i
            for i, text in enumerate(around)
            if text[:2] in self._misleading or text[1:] in self._misleading
        ]

    def _recited(self, tokens: Ids) -> list[int]:
        """At a line's last blank, what would make it a line of the corpus or of this poem."""
        place, (line, _) = self.place, self._shape.places[self.place]
        if not self._typed[place + 1 : place + 1 + self._left_in_line].all():
            return []
        lines = np.add.reduceat(self._points * self._weights, self._shape.starts, axis=1)
        prints = lines[:, line] + self._lexicon.code_points[tokens] * self._weights[place]
        known = self._seen.has_lines(prints) | (lines == prints[:, None]).any(1)
        return np.flatnonzero(known).tolist()

    def repeats(self) -> Floats:
        return self._counts

    def advance(self, tokens: Ids) -> Ids:
        if self.mark_is_due:
            self.mark_is_due = False
            return tokens[:, None]
        place, rows, ends_line = self.place, np.arange(self.rows), not self._left_in_line
        if not self._typed[place]:
            self.tokens[:, place] = tokens
            self._points[:, place] = self._lexicon.code_points[tokens]
        if self._guide:
            self._guide.advance(place, tokens)
        self.place += 1

        self._counts[rows, self.tokens[:, max(place - 1, 0)]] = _REPEAT
        first_time = (self.tokens == tokens[:, None]).sum(1) == 1
        self._counts[rows, tokens] = np.where(first_time & (not ends_line), _DOUBLING, _REPEAT)
        self.mark_is_due = ends_line and self._marks_apart
        if ends_line and not self._marks_apart:
            mark = self._marks[self._shape.places[place][0]]
            return np.column_stack([tokens, np.full(self.rows, mark)])
        return tokens[:, None]
