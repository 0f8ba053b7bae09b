"""平水韵: the 106 groups, and each character's readings with how often poets used them.

`python -m training rhyme-book` makes data/rhyme_book.tsv; docs/prosody.md credits its sources.
"""

import re
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files

from charlm.text.errors import CharlmError, shown
from charlm.text.script import to_simplified

PING, ZE = 0, 1
TONE_NAMES = "平仄"

_VOLUMES = (
    "东冬江支微鱼虞齐佳灰真文元寒删",
    "先萧肴豪歌麻阳庚青蒸尤侵覃盐咸",
    "董肿讲纸尾语麌荠蟹贿轸吻阮旱潸铣筱巧皓哿马养梗迥有寝感琰豏",
    "送宋绛寘未御遇霁泰卦队震问愿翰谏霰啸效号个祃漾敬径宥沁勘艳陷",
    "屋沃觉质物月曷黠屑药陌锡职缉合叶洽",
)
_NUMERALS = [
    tens + one for tens in ("", "十", "二十", "三十") for one in ("", *"一二三四五六七八九")
]
GROUPS = [_NUMERALS[i] + head for volume in _VOLUMES for i, head in enumerate(volume, 1)]
PING_GROUPS = 30  # they come first
ANY_ZE = len(GROUPS)  # a 仄 reading that only the corpus shows, and so has no group

_HEADS = "".join(_VOLUMES)[:PING_GROUPS]
_NEIGHBOURS = [
    "东冬",
    "江阳",
    "支微齐灰",
    "鱼虞",
    "佳灰",
    "佳麻",
    "真文元",
    "元寒删先",
    "萧肴豪",
    "庚青蒸",
    "覃盐咸",
]
NEIGHBOURS = [
    [a != b and any(a in near and b in near for near in _NEIGHBOURS) for b in _HEADS]
    for a in _HEADS
]

_SAME_SENSE = "看过過望听聽忘醒"  # in either tone


def tone_of(group: int) -> int:
    return PING if group < PING_GROUPS else ZE


def attested(count: int, total: int) -> bool:
    return count >= 5 and count >= 0.05 * total


@dataclass(frozen=True)
class Entry:
    character: str
    groups: dict[int, int]  # every listed reading, with the times that it was a rhyme
    tallies: tuple[int, int]  # times at a place that must be 平, and 仄
    sources: str  # the traditional characters that a simplified one stands for, commonest first

    @cached_property
    def tones(self) -> set[int]:
        return set(map(tone_of, self.groups))

    @cached_property
    def attested_tones(self) -> set[int]:
        return {tone for tone in self.tones if attested(self.tallies[tone], sum(self.tallies))}

    @cached_property
    def safe_tones(self) -> set[int]:
        """What a generator may rely on. Counts cannot tell 长 "long" from 长 "to grow"."""
        if len(self.attested_tones) < 2 or self.character in _SAME_SENSE:
            return self.attested_tones
        return {PING if self.tallies[PING] > self.tallies[ZE] else ZE}

    @cached_property
    def attested_groups(self) -> list[int]:
        """The 平 groups that it is seen to rhyme in, commonest first."""
        total = sum(self.groups.values())
        found = [group for group, count in self.groups.items() if attested(count, total)]
        return sorted(found, key=lambda group: -self.groups[group])

    def to_row(self) -> str:
        readings = " ".join(
            f"{g + 1}:{n}" if n else f"{g + 1}" for g, n in sorted(self.groups.items())
        )
        tallies = "{} {}".format(*self.tallies) if any(self.tallies) else ""
        return "\t".join([self.character, readings, tallies, self.sources]).rstrip("\t")

    @classmethod
    def from_row(cls, row: str) -> "Entry":
        character, readings, tallies, sources, *_ = [*row.split("\t"), "", ""]
        pairs = (reading.partition(":") for reading in readings.split())
        ping, ze = map(int, tallies.split() or "00")
        return cls(character, {int(g) - 1: int(n or 0) for g, _, n in pairs}, (ping, ze), sources)


@cache
def _rows() -> dict[str, str]:
    text = files("charlm.prosody").joinpath("data/rhyme_book.tsv").read_text("utf-8")
    return {row[0]: row for row in text.splitlines() if not row.startswith("#")}


@cache
def _entry(character: str) -> Entry:
    return Entry.from_row(_rows()[character])


def look_up(character: str) -> Entry | None:
    if character not in _rows():
        character = to_simplified(character)
    return _entry(character) if character in _rows() else None


def find_group(name: str) -> int:
    """A 平 group by its name (一东, 上平一東, 东韵) or by any character in it."""
    plain = re.sub(r"^[上下]?平声?(?=.{2})|(?<=.)[韵部]$", "", to_simplified("".join(name.split())))
    if plain in GROUPS[:PING_GROUPS]:
        return GROUPS.index(plain)
    if len(plain) == 1 and plain in _HEADS:
        return _HEADS.index(plain)
    entry = look_up(name.strip() if len(name.strip()) == 1 else plain) if len(plain) == 1 else None
    if entry and PING in (entry.attested_tones or entry.tones):
        return max((g for g in entry.groups if g < PING_GROUPS), key=entry.groups.__getitem__)
    if entry or plain in GROUPS:
        raise CharlmError(
            f"{name} is 仄, and regulated verse rhymes in a 平 group such as 一东.",
            f"{name}是仄声，近体诗须押平声韵，如一东。",
        )
    raise CharlmError(
        f"The rhyme {shown(name)} is not a 平水韵 group (一东) or a character in one.",
        f"{shown(name)} 不是平水韵的韵部（如一东），也不是其中的字。",
    )
