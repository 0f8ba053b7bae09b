"""The plain meter of 词, 对联 and 古绝: a tone for each place, and a slot for each rhyme."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate

import numpy as np

from charlm.prosody.books import RhymeBook
from charlm.prosody.costs import FAULT, LICENCE
from charlm.prosody.entries import TONE_NAMES, Sound
from charlm.prosody.forms import cut_into
from charlm.prosody.rhyming import Rhymes
from charlm.prosody.rules import Found, Rule
from charlm.text.script import BLANK, to_simplified

EITHER = "中"
_CLAUSE = re.compile("([平仄中]+)(=?)([、，；A-Z])(/?)")


@dataclass(frozen=True)
class Clause:
    tones: str
    mark: str  # 、 for a pause (读), ， or ；, or the letter of the rhyme that it ends in
    repeats: bool = False  # it says again the end of the clause before (叠)
    ends_stanza: bool = False

    @property
    def rhymes(self) -> bool:
        return self.mark.isalpha()

    @property
    def punctuation(self) -> str:
        return "。" if self.rhymes else self.mark

    def __str__(self) -> str:
        return f"{self.tones}{'=' * self.repeats}{self.mark}{'/' * self.ends_stanza}"


@dataclass(frozen=True)
class Pattern:
    clauses: tuple[Clause, ...]
    # Places where poets often depart from it: in tone, and by leaving out a rhyme or a 叠.
    free_tones: frozenset[int] = field(default_factory=frozenset)
    free_endings: frozenset[int] = field(default_factory=frozenset)

    @classmethod
    def parse(cls, text: str) -> "Pattern":
        return cls(
            tuple(Clause(t, mark, bool(r), bool(s)) for t, r, mark, s in _CLAUSE.findall(text))
        )

    def __str__(self) -> str:
        return "".join(map(str, self.clauses))

    @cached_property
    def tones(self) -> str:
        return "".join(clause.tones for clause in self.clauses)

    @cached_property
    def lengths(self) -> list[int]:
        return [len(clause.tones) for clause in self.clauses]

    @cached_property
    def ends(self) -> list[int]:
        """The place of each clause's last character."""
        return [end - 1 for end in accumulate(self.lengths)]

    @cached_property
    def marks(self) -> str:
        return "".join(clause.punctuation for clause in self.clauses)[:-1] + "。"

    @cached_property
    def slots(self) -> list[dict[int, int]]:
        """The places that rhyme with each other, each with its tone."""
        slots: dict[str, dict[int, int]] = {}
        for end, clause in zip(self.ends, self.clauses, strict=True):
            if clause.rhymes:
                slots.setdefault(clause.mark, {})[end] = TONE_NAMES.index(clause.tones[-1])
        return list(slots.values())

    @cached_property
    def copies(self) -> dict[int, int]:
        """For each place of a 叠, the place that it repeats."""
        pairs = zip(self.ends, self.lengths, self.clauses, strict=True)
        return {
            end - i: end - i - n for end, n, clause in pairs if clause.repeats for i in range(n)
        }


class PatternScan:
    def __init__(
        self,
        pattern: Pattern,
        characters: str,
        book: RhymeBook,
        off_tone: Rule,
        may_repeat: bool = True,
    ) -> None:
        """`off_tone` is the rule that a wrong tone breaks."""
        self.sounds = book.read(cut_into(characters, pattern.lengths))
        self.found: list[Found] = []
        self.groups: dict[int, int] = {}  # of each rhyme
        faults = np.full(len(characters), FAULT)
        faults[list(pattern.free_endings)] = 2 * LICENCE
        for places in pattern.slots:
            rhymes = Rhymes(
                book, characters, self.sounds, places, faults, loose=True, may_repeat=may_repeat
            )
            group, found = rhymes.judged(rhymes.costs)
            self.groups |= dict.fromkeys(places, group)
            self.found += found
        plain = to_simplified(characters)
        for place, source in pattern.copies.items():
            if plain[place] != plain[source] and BLANK not in (plain[place], plain[source]):
                self.found.append(Found(place, Rule.NOT_REPEATED))
        free = {
            end - i
            for end, n in zip(pattern.ends, pattern.lengths, strict=True)
            if end in pattern.free_endings
            for i in range(n)
        }
        self.found = [_excused(found, found.place in free) for found in self.found]

        for place, (name, sound) in enumerate(zip(pattern.tones, self.sounds, strict=True)):
            if not fits(name, sound) and place not in self.groups:
                wrong = Found(place, off_tone, TONE_NAMES.index(name))
                self.found.append(_excused(wrong, place in pattern.free_tones))
        self.found.sort(key=lambda found: found.place)


def fits(tone_name: str, sound: Sound | None) -> bool:
    return tone_name == EITHER or sound is None or TONE_NAMES.index(tone_name) in sound.tones


def _excused(found: Found, customary: bool) -> Found:
    return (
        Found(found.place, Rule.CUSTOMARY)
        if customary and found.rule is not Rule.NEAR_RHYME
        else found
    )
