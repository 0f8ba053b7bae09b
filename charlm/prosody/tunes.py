"""The tunes (词牌) of the 钦定词谱, and which of their variants a text is nearest to."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import accumulate

from charlm.prosody.books import DATA, RhymeBook
from charlm.prosody.forms import Shape
from charlm.prosody.patterns import EITHER, Pattern, PatternScan, fits
from charlm.prosody.rules import Rule, Weight
from charlm.text.script import BLANK, to_simplified

_SHORTLIST = 8  # variants whose rhymes are judged too
_MOST_MISSING = 3  # characters by which a text may be off the length of its tune
_SAME_CLAUSES = 0.85
_KIND = re.compile("(?<=...)[令引近慢]$|（.*）")  # people often leave it out of a name


@dataclass(frozen=True)
class Variant:
    tune: str
    aliases: str  # with spaces between
    number: int  # in the 词谱
    size: int
    uses: int  # how many 词 of the corpus are nearest to it
    row: str  # its pattern, and its free tones and endings

    @classmethod
    def from_row(cls, row: str) -> "Variant":
        tune, aliases, number, size, uses, rest = row.split("\t", 5)
        return cls(tune, aliases, int(number), int(size), int(uses), rest)

    @cached_property
    def pattern(self) -> Pattern:
        text, *free = self.row.split("\t")
        tones, endings = (frozenset(map(int, places.split())) for places in [*free, "", ""][:2])
        return replace(Pattern.parse(text), free_tones=tones, free_endings=endings)

    @cached_property
    def shape(self) -> Shape:
        return Shape(self.tune, tuple(self.pattern.lengths), self.pattern.marks)


@dataclass(frozen=True)
class Match:
    variant: Variant
    scan: PatternScan
    misplaced: float  # how far the text's own punctuation is from the variant's

    @cached_property
    def faults(self) -> int:
        return sum(found.rule.weight is Weight.FAULT for found in self.scan.found)

    @property
    def distance(self) -> float:
        liberties = len(self.scan.found) - self.faults
        return self.faults + self.misplaced / 2 + liberties / 5 - math.log1p(self.variant.uses) / 5

    @property
    def is_close(self) -> bool:
        """Closer than chance would bring it."""
        fixed = len(self.variant.pattern.tones.replace(EITHER, ""))
        return self.faults + self.misplaced / 2 <= fixed / 7


class Tunes:
    def __init__(self, variants: Iterable[Variant]) -> None:
        self.by_size: dict[int, list[Variant]] = defaultdict(list)
        self.by_tune: dict[str, list[Variant]] = defaultdict(list)
        for variant in sorted(variants, key=lambda variant: -variant.uses):
            self.by_size[variant.size].append(variant)
            self.by_tune[variant.tune].append(variant)

    @cached_property
    def _by_name(self) -> dict[str, list[Variant]]:
        named: dict[str, list[Variant]] = defaultdict(list)
        for tune, variants in self.by_tune.items():
            for name in dict.fromkeys([tune, _KIND.sub("", tune), *variants[0].aliases.split()]):
                named[name] += variants
        return named

    def named(self, name: str) -> list[Variant]:
        """The commonest first. People call several tunes by one name, as they do 浪淘沙."""
        return sorted(self._by_name.get(to_simplified(name), []), key=lambda v: -v.uses)

    def nearest(
        self, lines: Sequence[str], book: RhymeBook, among: Sequence[Variant] = ()
    ) -> Match | None:
        """Of the variants that have the text's length."""
        characters, sounds = "".join(lines), book.read(lines)
        breaks = {end - 1 for end in accumulate(map(len, lines))}
        rough = []
        for variant in among or self.by_size.get(len(characters), []):
            if variant.size == len(characters):
                pattern, misplaced = variant.pattern, _misplaced(variant.pattern, breaks)
                places = enumerate(zip(pattern.tones, sounds, strict=True))
                wrong = sum(not fits(*pair) and at not in pattern.free_tones for at, pair in places)
                rough.append((wrong + misplaced / 2, misplaced, variant))
        rough.sort(key=lambda entry: entry[0])
        matches = (
            Match(
                variant, PatternScan(variant.pattern, characters, book, Rule.OFF_PATTERN), misplaced
            )
            for _, misplaced, variant in rough[:_SHORTLIST]
        )
        return min(matches, key=lambda match: match.distance, default=None)

    def nearest_in_shape(
        self, lines: Sequence[str], book: RhymeBook, among: Sequence[Variant] = ()
    ) -> tuple[Variant, int] | None:
        """For a text with characters too few or too many: its variant, and the first line off."""
        size = sum(map(len, lines))
        sizes = (size + off for off in range(-_MOST_MISSING, _MOST_MISSING + 1) if off)
        variants = among or [variant for other in sizes for variant in self.by_size.get(other, [])]
        ranked = sorted(((*_aligned(v, lines), v) for v in variants), key=lambda entry: -entry[0])
        fitting = []
        for share, lengths, variant in ranked[:_SHORTLIST]:
            # With blanks for the lines that are off, the rest can be judged as usual.
            off = [i for i, line in enumerate(lines) if len(line) != lengths[i]]
            mended = [BLANK * lengths[i] if i in off else line for i, line in enumerate(lines)]
            match = self.nearest(list(filter(None, mended)), book, [variant])
            if among or (match and share >= _SAME_CLAUSES and match.is_close):
                distance = match.distance + len(off) if match else math.inf
                fitting.append((distance + abs(variant.size - size), min(off, default=0), variant))
        _, line, nearest = min(fitting, key=lambda entry: entry[0], default=(0, 0, None))
        return (nearest, line) if nearest else None


def _misplaced(pattern: Pattern, breaks: set[int]) -> float:
    """Editors differ on where a clause ends, and seldom on where a rhyme does."""
    if len(breaks) == 1:
        return 0.0
    weights = (2 if clause.rhymes else 0.5 for clause in pattern.clauses)
    missing = sum(w for end, w in zip(pattern.ends, weights, strict=True) if end not in breaks)
    return missing + len(breaks - set(pattern.ends))


def _aligned(variant: Variant, lines: Sequence[str]) -> tuple[float, list[int]]:
    """The lengths that the lines should have, and the share that then end where a clause does."""
    ends, size = set(variant.pattern.ends), sum(map(len, lines))
    step = 1 if variant.size >= size else -1
    shifts = range(0, variant.size - size + step, step)
    # For each shift so far, the best score and lengths. A line that is changed scores less.
    best: dict[int, tuple[float, list[int]]] = {0: (0, [])}
    for line, end in zip(lines, accumulate(map(len, lines)), strict=True):
        best = {
            shift: max(
                (
                    (
                        score + (end + shift - 1 in ends) - 0.01 * (shift != before),
                        [*lengths, len(line) + shift - before],
                    )
                    for before, (score, lengths) in best.items()
                    if abs(before) <= abs(shift)
                ),
                key=lambda entry: entry[0],
            )
            for shift in (shifts if len(shifts) <= 2 * _MOST_MISSING else (0, shifts[-1]))
        }
    score, lengths = best[shifts[-1]]
    return score / len(lines), lengths


@cache
def tunes() -> Tunes:
    rows = (DATA / "tunes.tsv").read_text("utf-8").splitlines()
    return Tunes(Variant.from_row(row) for row in rows if row[0] != "#")
