"""What a poem's beams may write next."""

from dataclasses import replace

import numpy as np

from charlm.decode.loop import Constraint
from charlm.decode.sampler import Sampling
from charlm.model.load import Model
from charlm.model.seen import PLACE_WEIGHTS
from charlm.model.vocab import Floats, Ids, Mask
from charlm.poem.lexicon import Lexicon, lexicon_of, misleading_words
from charlm.prosody.books import PINGSHUI
from charlm.prosody.entries import PING, ZE
from charlm.prosody.forms import Form, mark_after
from charlm.prosody.scansion import Scansion
from charlm.text.script import BLANK, to_simplified

# A repeat in so short a text is a flaw, so the penalty bears far harder than in prose: at 1.2 it
# divides the odds by about 40. It goes lightly on 叠字, such as 萧萧.
_REPEAT, _DOUBLING = 20.0, 3.0
# Drawn as coolly as the rest, poems on one theme would often open with the same line.
_FIRST_LINE_HEAT = 1.7
_TONE_BITS = np.array([1, 2])


class Prosody:
    """Keeps each beam on one of the cheapest ways through the scansion.

    Every such way can be finished, so no beam meets a dead end.
    """

    def __init__(self, scansion: Scansion, lexicon: Lexicon, rows: int) -> None:
        self._lexicon, self._length = lexicon, scansion.form.length
        self._ways = scansion.ways()
        self._groups_by_ending = scansion.groups()[:, : len(lexicon.rhymes)]
        self._typed = [character != BLANK for character in scansion.characters]
        self._takes = [  # for each place, the ways that have 平 there, and those with 仄 [tone, ways]
            takes for ways in self._ways for takes in ways.tones.T[:, None] == [[PING], [ZE]]
        ]
        ping, ze = lexicon.tones.T
        self._masks = np.array([ping & ze, ping, ze, ping | ze])  # by 平 open + 2 * 仄 open
        self._alive = np.ones((rows, len(self._ways[0].shapes)), dtype=bool)
        self._groups = np.tile(self._groups_by_ending[PING], (rows, 1))
        self._used = np.zeros((rows, len(ping)), dtype=bool)

    def reserve(self, rhymes: Ids) -> None:
        self._used[:, rhymes] = True

    def select(self, rows: Ids) -> None:
        self._alive, self._groups = self._alive[rows], self._groups[rows]
        self._used = self._used[rows]

    def _open_tones(self, place: int) -> Mask:
        """Whether each beam may still take 平, and 仄, here [tone, rows]."""
        return self._takes[place] @ self._alive.T

    def _may_rhyme(self, place: int) -> bool:
        line, position = divmod(place, self._length)
        return position == self._length - 1 and (line == 0 or line % 2 == 1)

    def allowed(self, place: int) -> Mask:
        if not self._may_rhyme(place):
            return self._masks[_TONE_BITS @ self._open_tones(place)]
        ping, ze = self._open_tones(place)
        rhymes = self._lexicon.rhyming_in(self._groups)
        only_ze = self._masks[2] & ~self._masks[1]  # an ending that could be 平 is heard as a rhyme
        return (rhymes & ~self._used & ping[:, None]) | (only_ze & ze[:, None])

    def advance(self, place: int, tokens: Ids) -> None:
        line, position = divmod(place, self._length)
        if not self._typed[place]:
            self._alive &= self._lexicon.tones[tokens] @ self._takes[place]
            if self._may_rhyme(place):
                rhymed = self._lexicon.tones[tokens, PING]
                self._alive[rhymed] &= self._takes[place][PING]
                self._groups[rhymed] &= self._lexicon.rhymes[:, tokens[rhymed]].T
                self._used[rhymed, tokens[rhymed]] = True
        if position < self._length - 1 or line + 1 == len(self._ways):
            return
        if line == 0:
            ping, ze = self._open_tones(place)
            self._groups = (self._groups & ping[:, None]) | (
                self._groups_by_ending[ZE] & ze[:, None]
            )
        self._alive = self._alive @ (
            self._ways[line].leaves[:, None] == self._ways[line + 1].enters
        )


class PoemConstraint(Constraint):
    """The shape and its marks, the typed characters, no recitation, and prosody if there is any."""

    def __init__(
        self, model: Model, form: Form, characters: str, scansion: Scansion | None, rows: int
    ) -> None:
        """`characters` are in the model's script, with □ for those to write."""
        self.rows, self._form, self._seen = rows, form, model.seen
        self._lexicon = lexicon_of(model.vocab, scansion.book if scansion else PINGSHUI)
        self._misleading = misleading_words(scansion.book) if scansion else frozenset()
        self._vocab, self._plain = (
            model.vocab,
            str if model.config.script == "simplified" else to_simplified,
        )
        self._prosody = Prosody(scansion, self._lexicon, rows) if scansion else None
        self._typed = np.array([character != BLANK for character in characters])
        self._marks = [model.vocab.encode(mark_after(line)) for line in range(form.lines)]
        self.tokens = np.tile(model.vocab.encode(characters), (rows, 1))
        self._points = np.tile(np.array([ord(c) for c in characters], np.uint64), (rows, 1))
        self._points *= self._typed
        self._counts = np.zeros((rows, len(model.vocab)), dtype=np.float32)
        self._counts[:, self.tokens[0]] = _REPEAT  # typed characters count from the start
        self.place = 0
        if self._prosody:
            self._prosody.reserve(self.tokens[0, form.length - 1 :: form.length])

    @property
    def finished(self) -> bool:
        return self.place == self._form.size

    def select(self, rows: Ids) -> None:
        self.tokens, self._points = self.tokens[rows], self._points[rows]
        self._counts = self._counts[rows]
        if self._prosody:
            self._prosody.select(rows)

    def texts(self) -> list[str]:
        """Each beam's characters, typed ones that the model does not know included."""
        return ["".join(map(chr, row)) for row in self._points.tolist()]

    def skip_typed(self) -> list[int]:
        """Pass over the typed beginning, and give its tokens for the model to read at once."""
        read: list[int] = []
        while not self.finished and self._typed[self.place]:
            read += self.advance(self.tokens[:, self.place])[0].tolist()
        return read

    def allowed(self) -> Mask:
        place = self.place
        if self._typed[place]:
            return np.arange(self._counts.shape[1])[None] == self.tokens[0, place]
        return self._prosody.allowed(place) if self._prosody else self._lexicon.writable[None]

    def sampling(self, asked: Sampling) -> Sampling:
        if self.place >= self._form.length or not 0 < asked.temperature < 1:
            return asked
        return replace(asked, temperature=min(1, _FIRST_LINE_HEAT * asked.temperature))

    def refuses(self, tokens: Ids) -> list[int]:
        if self._typed[self.place]:
            return []
        return sorted({*self._misread(tokens), *self._recited(tokens)})

    def _misread(self, tokens: Ids) -> list[int]:
        """What would make a word in which a polyphone has another reading, as 长 has in 生长."""
        place, position = self.place, self.place % self._form.length
        after = chr(self._points[0, place + 1]) if position + 1 < self._form.length else ""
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
        place, length = self.place, self._form.length
        line, position = divmod(place, length)
        if not self._typed[place + 1 : (line + 1) * length].all():
            return []
        lines = self._points.reshape(self.rows, -1, length) @ PLACE_WEIGHTS[:length]
        prints = lines[:, line] + self._lexicon.code_points[tokens] * PLACE_WEIGHTS[position]
        known = self._seen.has_lines(prints) | (lines == prints[:, None]).any(1)
        return np.flatnonzero(known).tolist()

    def repeats(self) -> Floats:
        return self._counts

    def advance(self, tokens: Ids) -> Ids:
        place, rows = self.place, np.arange(self.rows)
        line, position = divmod(place, self._form.length)
        if not self._typed[place]:
            self.tokens[:, place], self._points[:, place] = (
                tokens,
                self._lexicon.code_points[tokens],
            )
        if self._prosody:
            self._prosody.advance(place, tokens)
        self.place += 1

        ends_line = position == self._form.length - 1
        self._counts[rows, self.tokens[:, max(place - 1, 0)]] = _REPEAT
        first_time = (self.tokens == tokens[:, None]).sum(1) == 1
        self._counts[rows, tokens] = np.where(first_time & (not ends_line), _DOUBLING, _REPEAT)
        if ends_line:
            return np.column_stack([tokens, np.full(self.rows, self._marks[line][0])])
        return tokens[:, None]
