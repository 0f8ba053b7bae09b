"""A character's readings in a rhyme book, and how often poets used each."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

PING, ZE = 0, 1
TONE_NAMES = "平仄"
SAME_SENSE = "看过過望听聽忘醒"  # in either tone

_SEEN, _SHARE = 5, 0.05
_TELLING = 20  # fewer uses than this say nothing against a listed reading


class Reading(NamedTuple):
    group: int
    tone: int

    def __str__(self) -> str:
        return f"{self.group + 1}{TONE_NAMES[self.tone]}"

    @classmethod
    def parse(cls, text: str) -> "Reading":
        return cls(int(text[:-1]) - 1, TONE_NAMES.index(text[-1]))


def attested(count: int, total: int) -> bool:
    return count >= _SEEN and count >= _SHARE * total


@dataclass(frozen=True, eq=False)
class Entry:
    """A writer keeps to `safe` readings. A checker takes `usual` ones, and others only in a word."""

    character: str
    readings: dict[Reading, int]  # every listed one, with the times that it was a rhyme
    tallies: tuple[int, int]  # times at a place that must be 平, and 仄
    sources: str  # the traditional characters that a simplified one stands for, commonest first

    @cached_property
    def tones(self) -> set[int]:
        return {reading.tone for reading in self.readings}

    @cached_property
    def attested_tones(self) -> set[int]:
        return {tone for tone in self.tones if attested(self.tallies[tone], sum(self.tallies))}

    @cached_property
    def safe_tones(self) -> set[int]:
        """Counts cannot tell 长 "long" from 长 "to grow"."""
        if len(self.attested_tones) < 2 or self.character in SAME_SENSE:
            return self.attested_tones
        return {PING if self.tallies[PING] > self.tallies[ZE] else ZE}

    @cached_property
    def attested_groups(self) -> list[int]:
        """The groups that it is seen to rhyme in as 平, commonest first."""
        counts = {r.group: count for r, count in self.readings.items() if r.tone == PING}
        found = [group for group, count in counts.items() if attested(count, sum(counts.values()))]
        return sorted(found, key=lambda group: -counts[group])

    @cached_property
    def usual_tones(self) -> set[int]:
        total = sum(self.tallies)
        usual = {tone for tone in self.tones if self.tallies[tone] >= _SHARE * total}
        return usual if usual and total >= _TELLING else self.tones

    def in_tones(self, tones: set[int]) -> frozenset[Reading]:
        """Its readings in these tones, less those in a group that it is too seldom seen in."""
        kept = []
        for tone in tones:
            counts = {r: count for r, count in self.readings.items() if r.tone == tone}
            total = sum(counts.values())
            least = min(_SEEN, _SHARE * total) if total >= _TELLING else 0
            kept += [reading for reading, count in counts.items() if count >= least]
        return frozenset(kept)

    @cached_property
    def usual(self) -> "Sound":
        return Sound(self, self.in_tones(self.usual_tones), frozenset(self.usual_tones))

    def to_row(self) -> str:
        readings = " ".join(f"{r}:{n}" if n else f"{r}" for r, n in sorted(self.readings.items()))
        tallies = "{} {}".format(*self.tallies) if any(self.tallies) else ""
        return "\t".join([self.character, readings, tallies, self.sources]).rstrip("\t")

    @classmethod
    def from_row(cls, row: str) -> "Entry":
        character, readings, tallies, sources, *_ = [*row.split("\t"), "", ""]
        pairs = (reading.partition(":") for reading in readings.split())
        ping, ze = map(int, tallies.split() or "00")
        counts = {Reading.parse(reading): int(count or 0) for reading, _, count in pairs}
        return cls(character, counts, (ping, ze), sources)


class Sound(NamedTuple):
    """The ways that a character can be read where it stands."""

    entry: Entry
    readings: frozenset[Reading]
    tones: frozenset[int]
    word: str = ""  # the word that settled them, or that added a rare one

    @property
    def likeliest_tone(self) -> int:
        return max(self.tones, key=self.entry.tallies.__getitem__)
