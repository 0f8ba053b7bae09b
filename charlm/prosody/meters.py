"""Meters. Each judges the characters of one kind of verse, which may hold blanks."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

from charlm.prosody.books import RhymeBook
from charlm.prosody.costs import Costs
from charlm.prosody.couplets import couplet_pattern, judge_repeats
from charlm.prosody.entries import PING, TONE_NAMES, ZE, Sound
from charlm.prosody.forms import Form
from charlm.prosody.patterns import EITHER, Clause, Pattern, PatternScan
from charlm.prosody.rules import Found, Rule, Weight
from charlm.prosody.scansion import Scansion
from charlm.prosody.tunes import Variant

REGULATED, ZE_RHYMED, OLD_QUATRAIN, OLD_STYLE, CI, COUPLET = (
    "近体诗",
    "仄韵",
    "古绝",
    "古体",
    "词",
    "对联",
)


@dataclass(frozen=True)
class Judgement:
    lengths: list[int]  # of its lines or clauses
    marks: str  # after each of them
    sounds: list[Sound | None]
    tones: list[int]  # of each place, as it is read or else as is needed
    found: list[Found]
    groups: dict[int, int]  # of each place that rhymes
    allows: Callable[[int, int], bool]  # whether a place can have a tone, with no more faults
    scheme: str | None = None  # the type of each line of regulated verse
    copies: dict[int, int] = field(default_factory=dict)  # places that must repeat others

    @property
    def faults(self) -> list[Found]:
        return [found for found in self.found if found.rule.weight is Weight.FAULT]


class Meter(Protocol):
    @property
    def name(self) -> str:
        """Of its form."""

    @property
    def kind(self) -> str: ...

    def judge(self, characters: str, book: RhymeBook) -> Judgement: ...

    def to_change(self, characters: str, book: RhymeBook, costs: Costs) -> list[int]:
        """The cheapest places whose change can make the text pass."""
        return sorted({fault.place for fault in self.judge(characters, book).faults})


@dataclass(frozen=True)
class Regulated(Meter):
    form: Form
    rhyme_tone: int = PING

    @property
    def name(self) -> str:
        return self.form.name

    @property
    def kind(self) -> str:
        return REGULATED if self.rhyme_tone == PING else ZE_RHYMED

    def judge(self, characters: str, book: RhymeBook) -> Judgement:
        scansion = Scansion(self.form, characters, book, rhyme_tone=self.rhyme_tone)
        scan, shape = scansion.scan(), self.form.shape
        groups = dict.fromkeys(scan.rhymes, scan.group)
        return Judgement(
            list(shape.lengths),
            shape.marks,
            scansion.sounds,
            scan.tones,
            scan.found,
            groups,
            scansion.allows,
            scan.scheme,
        )

    def to_change(self, characters: str, book: RhymeBook, costs: Costs) -> list[int]:
        """A fault can often be mended at another place, and 失粘 takes several."""
        scansion = Scansion(
            self.form, characters, book, rhyme_tone=self.rhyme_tone, change_costs=costs
        )
        scan = scansion.scan()
        places = {found.place for found in scan.found if found.rule.weight is Weight.FAULT}
        read = enumerate(zip(scansion.sounds, scan.tones, strict=True))
        return sorted(
            places | {at for at, (sound, tone) in read if sound and tone not in sound.tones}
        )


def _judged(pattern: Pattern, scan: PatternScan, found: list[Found]) -> Judgement:
    def allows(place: int, tone: int) -> bool:
        return pattern.tones[place] in (EITHER, TONE_NAMES[tone])

    tones = [
        (sound.likeliest_tone if sound else PING) if name == EITHER else TONE_NAMES.index(name)
        for name, sound in zip(pattern.tones, scan.sounds, strict=True)
    ]
    found = sorted(found, key=lambda one: one.place)
    return Judgement(
        pattern.lengths,
        pattern.marks,
        scan.sounds,
        tones,
        found,
        scan.groups,
        allows,
        copies=pattern.copies,
    )


@dataclass(frozen=True)
class OldStyle(Meter):
    """Its tones are free. The even lines rhyme in one tone, and in one group or its neighbours."""

    form: Form
    rhyme_tone: int = ZE

    @property
    def name(self) -> str:
        return self.form.name if self.form.lines == 4 else f"{'五七'[self.form.length == 7]}古"

    @property
    def kind(self) -> str:
        return OLD_QUATRAIN if self.form.lines == 4 else OLD_STYLE

    def judge(self, characters: str, book: RhymeBook) -> Judgement:
        free = EITHER * self.form.length
        couplet = Clause(free, "，"), Clause(free[1:] + TONE_NAMES[self.rhyme_tone], "A")
        pattern = Pattern(couplet * (self.form.lines // 2))
        scan = PatternScan(pattern, characters, book, Rule.WRONG_TONE, may_repeat=False)
        return _judged(pattern, scan, scan.found)


@dataclass(frozen=True)
class Tune(Meter):
    variant: Variant

    @property
    def name(self) -> str:
        return self.variant.tune

    @property
    def kind(self) -> str:
        return CI

    def judge(self, characters: str, book: RhymeBook) -> Judgement:
        scan = PatternScan(self.variant.pattern, characters, book, Rule.OFF_PATTERN)
        return _judged(self.variant.pattern, scan, scan.found)


@dataclass(frozen=True)
class Couplet(Meter):
    lengths: tuple[int, ...]  # of one line's clauses

    @property
    def name(self) -> str:
        return COUPLET

    @property
    def kind(self) -> str:
        return COUPLET

    def judge(self, characters: str, book: RhymeBook) -> Judgement:
        pattern, half = couplet_pattern(characters, self.lengths, book), sum(self.lengths)
        scan = PatternScan(pattern, characters, book, Rule.COUPLET_TONE)
        found = [
            f._replace(rule=Rule.COUPLET_ENDING) if f.place % half == half - 1 else f
            for f in scan.found
        ]
        return _judged(pattern, scan, found + judge_repeats(characters))
