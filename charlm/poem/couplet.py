"""`write_couplet`: answer a first line, or write both lines of a 对联."""

from dataclasses import asdict, dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from charlm.decode.sampler import Sampling, choose_seed
from charlm.model.load import Model
from charlm.model.prefix import poem_prefix
from charlm.model.vocab import Floats, Ids, Mask, Vocab
from charlm.poem.lexicon import Lexicon, lexicon_of, too_few_rhymes
from charlm.poem.patterned import PatternGuide
from charlm.poem.request import ACROSTIC, typed_lines
from charlm.poem.rules import Guide, Read, Rules
from charlm.poem.search import search
from charlm.poem.spelling import spell
from charlm.poem.theme import own_theme, read_theme
from charlm.poem.write import MAX_CANDIDATES, POEM_SAMPLING, RUNNERS_UP, shortfalls
from charlm.prosody.books import PINGSHUI, RhymeBook, chosen_book
from charlm.prosody.couplets import couplet_pattern, strictly
from charlm.prosody.entries import PING
from charlm.prosody.forms import Shape, form_of, punctuate
from charlm.prosody.meters import COUPLET
from charlm.prosody.meters import Couplet as CoupletMeter
from charlm.prosody.patterns import Pattern
from charlm.prosody.rules import Weight
from charlm.prosody.usage import word_classes
from charlm.text.errors import CharlmError, check_whole
from charlm.text.said import Said
from charlm.text.script import BLANK, output_script, to_simplified

CANDIDATES = 64
SHORTEST, LONGEST = 4, 30
_LENGTH = 7  # of a line, when none is given
_ALIKE = 6.0  # nats for a character that is of just the class of the one it faces
_FIRST = Said("The first line", "上联")


@dataclass(frozen=True)
class Couplet:
    first: str
    second: str
    runners_up: list[str]  # other answers, or other couplets if no line was given
    seed: int
    notices: list[str]

    def __str__(self) -> str:
        return f"{self.first}；{self.second}。"

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def write_couplet(
    model: Model,
    first: str = "",
    *,
    acrostic: str = "",
    theme: str = "",
    rhyme_book: str | None = None,
    script: str | None = None,
    candidates: int = CANDIDATES,
    temperature: float = POEM_SAMPLING.temperature,
    top_k: int = POEM_SAMPLING.top_k,
    top_p: float = POEM_SAMPLING.top_p,
    penalty: float = POEM_SAMPLING.penalty,
    seed: int | None = None,
) -> Couplet:
    """`acrostic` has the first character of each line. A given line is kept as it was typed."""
    model.require("poem")
    sampling, seed = Sampling(temperature, top_k, top_p, penalty), choose_seed(seed)
    candidates = check_whole(Said("candidates", "候选数"), candidates, 1, MAX_CANDIDATES)
    book, clauses = chosen_book(rhyme_book) or PINGSHUI, typed_lines(_FIRST, first)
    conditioning, notices = read_theme(model, theme)
    last = book.read(clauses)[-1] if clauses else None
    if swapped := last is not None and last.tones == {PING}:
        notices.append(
            Said(
                "The line ends in 平, so it is taken as the second line (下联), and a first is written.",
                "此句平收，已作为下联，另拟上联。",
            )
        )
    lengths = tuple(map(len, clauses)) or (_LENGTH,)
    typed, half = _typed(clauses, "".join(typed_lines(ACROSTIC, acrostic)), swapped), sum(lengths)
    conditioning = conditioning or own_theme(model, typed, seed)

    count = len(lengths)
    marks = "，。" if count == 1 else ("，" * (count - 1) + "。") * 2
    shape = Shape(COUPLET, lengths * 2, marks, tuple((i, count + i) for i in range(count)))
    rules = _CoupletRules(model, lengths, typed, book, swapped)
    prefix, rng = _prefix(model, lengths, conditioning), np.random.default_rng(seed)
    ranked = search(model, shape, typed, rules, prefix, conditioning, candidates, sampling, rng)
    ranked.sort(key=rules.faults)  # the checker may read a clause in another rhythm
    spelling = output_script(script, typed + (theme or ""), model.config.script)
    best, *others = (
        spell(model, shape, text, typed, spelling, rules) for text in ranked[: 1 + RUNNERS_UP]
    )

    def sides(text: str) -> list[str]:
        lines = shape.split(text)
        return ["，".join(lines[:count]), "，".join(lines[count:])]

    notices += shortfalls(shape.split(rules.in_order(best)), rules.read(best), book)
    whole = BLANK in typed[:half]
    runners_up = ["；".join(sides(text)) if whole else sides(text)[1] for text in others]
    upper, lower = sides(rules.in_order(best))
    return Couplet(upper, lower, runners_up, seed, notices)


def _typed(clauses: list[str], heads: str, swapped: bool) -> str:
    """Both lines, the given one first, with □ for what is to be written."""
    given = "".join(clauses) or BLANK * _LENGTH
    if not SHORTEST <= len(given) <= LONGEST:
        raise CharlmError(
            f"The first line must have {SHORTEST} to {LONGEST} characters, not {len(given)}.",
            f"上联须是 {SHORTEST} 到 {LONGEST} 字，现有 {len(given)} 字。",
        )
    if len(heads) not in (0, 2):
        raise CharlmError(
            f"A couplet's acrostic has two characters, not {len(heads)}.",
            f"对联的藏头须是两个字，现有 {len(heads)} 字。",
        )
    own, other = list((heads[::-1] if swapped else heads) or BLANK * 2)
    if len(set(to_simplified(own + given[0])) - {BLANK}) > 1:
        raise CharlmError(
            f"The line begins with {given[0]}, and the acrostic asks for {own}.",
            f"此句以“{given[0]}”开头，而藏头是“{own}”。",
        )
    return (own if given[0] == BLANK else given[0]) + given[1:] + other + BLANK * (len(given) - 1)


def _prefix(model: Model, lengths: tuple[int, ...], theme: str) -> list[int]:
    """A 律诗 whose first couplet is lost, where there can be one: the second is always parallel."""
    lost = [BLANK * length for length in lengths * 2]
    form = form_of(lost * 4) if len(lengths) == 1 else None
    return poem_prefix(model.vocab, form, theme) + model.vocab.encode(punctuate(lost) * bool(form))


class _CoupletRules(Rules):
    """The given line is read first, even if it is the second (`swapped`)."""

    def __init__(
        self, model: Model, lengths: tuple[int, ...], typed: str, book: RhymeBook, swapped: bool
    ) -> None:
        self.book, self._meter, self._swapped = book, CoupletMeter(lengths), swapped
        self._typed, self._vocab = typed, model.vocab
        self._lexicon = lexicon_of(model.vocab, book)
        if (self._lexicon.tones.sum(0) < len(typed)).any():
            raise too_few_rhymes(model.name)
        clauses = strictly(couplet_pattern(self.in_order(typed), lengths, book)).clauses
        turn = len(lengths) * swapped
        self._pattern = Pattern(clauses[turn:] + clauses[:turn])

    def in_order(self, characters: str) -> str:
        turn = len(characters) // 2 * self._swapped
        return characters[turn:] + characters[:turn]

    def guide(self, rows: int) -> Guide:
        return _FacingGuide(self._pattern, self._lexicon, self._vocab, self._typed, rows)

    def read(self, characters: str) -> Read:
        judged = self._meter.judge(self.in_order(characters), self.book)
        return Read(judged.found, judged.sounds, {})

    def faults(self, characters: str) -> int:
        return sum(found.rule.weight is Weight.FAULT for found in self.read(characters).found)


class _FacingGuide(PatternGuide):
    """The answer repeats a character just where the first line does, and shares none with it."""

    def __init__(
        self, pattern: Pattern, lexicon: Lexicon, vocab: Vocab, typed: str, rows: int
    ) -> None:
        self._half = half = len(typed) // 2
        plain = to_simplified(typed[:half])
        repeats = (at for at, c in enumerate(plain) if c != BLANK and plain.index(c) < at)
        copies = {half + at: half + plain.index(plain[at]) for at in repeats}
        super().__init__(pattern, copies, lexicon, typed, [], rows)
        self._classes = _classes_of(vocab)

    def allowed(self, place: int, written: Ids) -> Mask:
        allowed = super().allowed(place, written)
        if place not in self._copies:
            allowed = allowed.repeat(len(written), 0)
            np.put_along_axis(allowed, written, False, axis=1)
        return allowed

    def biased(self, place: int, written: Ids, logits: Floats) -> Floats:
        facing = self._classes[written[:, place - self._half]]  # all zeros for a blank
        return logits + _ALIKE * facing @ self._classes.T


@lru_cache(maxsize=4)
def _classes_of(vocab: Vocab) -> Floats:
    pairs = zip(vocab.tokens, vocab.han.tolist(), strict=True)
    return word_classes(to_simplified("".join(token[0] if han else BLANK for token, han in pairs)))
