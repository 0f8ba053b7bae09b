"""The rhyme books, as values. `python -m training rhyme-book` makes their tables under data/."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from charlm.prosody.entries import PING, TONE_NAMES, Entry, Reading, Sound
from charlm.text.errors import CharlmError, check_choice, check_text, shown
from charlm.text.said import Said
from charlm.text.script import BLANK, to_simplified

DATA = Path(__file__).with_name("data")
LINE_END = "$"  # in a table of words, a neighbour like any other
_NUMERALS = [
    tens + one for tens in ("", "十", "二十", "三十") for one in ("", *"一二三四五六七八九")
]


def read_table(path: Path) -> dict[str, str]:
    """The rest of each row, by its first cell."""
    rows = (row.split("\t", 1) for row in path.read_text("utf-8").splitlines() if row[0] != "#")
    return dict(rows)


def word_key(word: str, index: int) -> str:
    """A word of two characters, with a dot after the one that is meant."""
    return f"{word[: index + 1]}.{word[index + 1 :]}"


@dataclass(frozen=True, eq=False)
class RhymeBook:
    name: str
    file: str
    words_file: (
        str  # polyphones in words: "=" before the readings that a word settles, "+" if it adds them
    )
    groups: Sequence[str]
    ping_groups: int  # how many have 平 readings; they come first
    near: Sequence[Sequence[int]] = ()  # sets of neighbouring groups
    folder: Path = DATA
    _entries: dict[str, Entry | None] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def rows(self) -> dict[str, str]:
        return read_table(self.folder / self.file)

    @cached_property
    def words(self) -> dict[str, str]:
        return read_table(self.folder / self.words_file)

    @cached_property
    def neighbours(self) -> NDArray[np.bool_]:
        matrix = np.zeros((len(self.groups),) * 2, dtype=bool)
        for groups in self.near:
            matrix[np.ix_(groups, groups)] = True
        return matrix & ~np.eye(len(matrix), dtype=bool)

    def look_up(self, character: str) -> Entry | None:
        if character not in self._entries:
            glyph = character if character in self.rows else to_simplified(character)
            row = self.rows.get(glyph)
            self._entries[character] = Entry.from_row(f"{glyph}\t{row}") if row else None
        return self._entries[character]

    def read(self, lines: Sequence[str]) -> list[Sound | None]:
        """Each character by the word that it stands in. None for a blank or an unknown one."""
        sounds: list[Sound | None] = []
        plain = f"{LINE_END}{to_simplified(LINE_END.join(lines))}{LINE_END}"
        for at, character in enumerate(LINE_END.join(lines), 1):
            if character != LINE_END:
                entry = None if character == BLANK else self.look_up(character)
                sounds.append(self._in_word(entry, plain[at - 1 : at + 2]) if entry else None)
        return sounds

    def _in_word(self, entry: Entry, around: str) -> Sound:
        if len(entry.readings) == 1:
            return entry.usual
        pairs = (around[:2], word_key(around[:2], 1)), (around[1:], word_key(around[1:], 0))
        rows = [(word, self.words[key]) for word, key in pairs if key in self.words]
        found = [(word, row[0], own) for word, row in rows if (own := self.readings_in(entry, row))]
        if not found:
            return entry.usual
        readings = frozenset().union(*(own for _, _, own in found))
        if all(sign == "+" for _, sign, _ in found):
            readings |= entry.usual.readings
        tones = frozenset(reading.tone for reading in readings)
        return Sound(entry, readings, tones, found[0][0].strip(LINE_END))

    @staticmethod
    def readings_in(entry: Entry, row: str) -> frozenset[Reading]:
        """A row of the table of words names whole readings, or a tone alone."""
        if row[1:] in TONE_NAMES:
            return entry.in_tones({TONE_NAMES.index(row[1:])})
        return frozenset(map(Reading.parse, row[1:].split())) & entry.readings.keys()

    def group_named(self, name: str) -> int | None:
        """By its name (一东, 上平一東, 东韵), or by the character that it is named for."""
        plain = to_simplified("".join(name.split()))
        plain = (
            re.sub(r"^(?:[上下]?平|[上去入])声?(?=.{2})|(?<=.)[韵部]$", "", plain)
            if plain not in self.groups
            else plain
        )
        for spellings in (self.groups, [group.removesuffix("部") for group in self.groups]):
            if plain in spellings:
                return spellings.index(plain)
        heads = [group[-1] for group in self.groups]
        return heads.index(plain) if heads.count(plain) == 1 else None

    def rhyme_group(self, name: str, tone: int) -> int:
        """The group for rhymes in a tone: by its name, or by any character in it."""
        group = self.group_named(name)
        character = name.strip() if book_named(name) else name.strip().removesuffix("韵")
        if group is not None and (tone != PING or group < self.ping_groups):
            return group
        entry = self.look_up(character) if len(character) == 1 else None
        if entry and tone in entry.usual_tones:
            own = (reading for reading in entry.readings if reading.tone == tone)
            return max(own, key=entry.readings.__getitem__).group
        example, has, needs = self.groups[0], TONE_NAMES[1 - tone], TONE_NAMES[tone]
        if entry or group is not None:
            raise CharlmError(
                f"{name} is {has}, and this form rhymes on {needs}, in a group such as {example}.",
                f"{name}是{has}声，此体须押{needs}声韵，如{example}。",
            )
        raise CharlmError(
            f"The rhyme {shown(name)} is not a {self.name} group ({example}) or a character in one.",
            f"{shown(name)} 不是{self.name}的韵部（如{example}），也不是其中的字。",
        )


def _numbered(*volumes: str) -> list[str]:
    return [_NUMERALS[i] + head for volume in volumes for i, head in enumerate(volume, 1)]


_VOLUMES = (
    "东冬江支微鱼虞齐佳灰真文元寒删",
    "先萧肴豪歌麻阳庚青蒸尤侵覃盐咸",
    "董肿讲纸尾语麌荠蟹贿轸吻阮旱潸铣筱巧皓哿马养梗迥有寝感琰豏",
    "送宋绛寘未御遇霁泰卦队震问愿翰谏霰啸效号个祃漾敬径宥沁勘艳陷",
    "屋沃觉质物月曷黠屑药陌锡职缉合叶洽",
)
# The groups of 平水韵 that make up each 部 of 词林正韵. One that is named twice is parted.
CILIN_PARTS = [
    ["".join(_VOLUMES).index(head) for head in heads]
    for heads in (
        *(
            "东冬董肿送宋",
            "江阳讲养绛漾",
            "支微齐灰纸尾荠贿寘未霁泰队",
            "鱼虞语麌御遇",
            "佳灰蟹贿泰卦队",
        ),
        *(
            "真文元轸吻阮震问愿",
            "元寒删先阮旱潸铣愿翰谏霰",
            "萧肴豪筱巧皓啸效号",
            "歌哿个",
            "佳麻蟹马卦祃",
        ),
        *("庚青蒸梗迥敬径", "尤有宥", "侵寝沁", "覃盐咸感琰豏勘艳陷"),
        *("屋沃", "觉药", "质陌锡职缉", "物月曷黠屑叶", "合洽"),
    )
]
_PING_NEIGHBOURS = "东冬 江阳 支微齐灰 鱼虞 佳灰 佳麻 真文元 元寒删先 萧肴豪 庚青蒸 覃盐咸"
_CROSSED = "3+4 3+5 4+9 5+10 6+7 6+11+13 7+14 8+12 15+16 15+17 16+18 17+18 18+19"

PINGSHUI = RhymeBook(
    "平水韵",
    "pingshui.tsv",
    "pingshui-words.tsv",
    [*_numbered(*_VOLUMES), "仄声"],  # the last: for a 仄 reading that only the corpus shows
    ping_groups=30,
    near=[
        *(["".join(_VOLUMES).index(head) for head in heads] for heads in _PING_NEIGHBOURS.split()),
        *([group for group in part if group >= 30] for part in CILIN_PARTS),
    ],
)
CILIN = RhymeBook(
    "词林正韵",
    "cilin.tsv",
    PINGSHUI.words_file,
    [f"第{numeral}部" for numeral in _NUMERALS[1:20]],
    ping_groups=14,
    # The 部 that the 词 of the corpus most often rhyme across; `training tunes` reports the counts.
    near=[[int(part) - 1 for part in parts.split("+")] for parts in _CROSSED.split()],
)
XINYUN = RhymeBook(
    "新韵", "xinyun.tsv", "xinyun-words.tsv", _numbered("麻波皆开微豪尤寒文唐庚齐支姑"), 14
)
TONGYUN = RhymeBook(
    "通韵",
    "tongyun.tsv",
    "tongyun-words.tsv",
    [*_numbered("啊喔鹅衣乌迂哀欸熬欧安恩昂英雍"), "十六儿"],
    16,
)
BOOKS = {book.name: book for book in (PINGSHUI, XINYUN, TONGYUN, CILIN)}
_OTHER_NAMES = {
    "平水": "平水韵",
    "中华新韵": "新韵",
    "中华通韵": "通韵",
    "词林": "词林正韵",
    "词韵": "词林正韵",
}
_RHYME_BOOK = Said("The rhyme book", "韵书")


def book_named(name: str) -> RhymeBook | None:
    plain = to_simplified(name.strip("《》 "))
    return BOOKS.get(_OTHER_NAMES.get(plain, plain))


def chosen_book(name: object) -> RhymeBook | None:
    """None if the user left it open."""
    text = check_text(_RHYME_BOOK, name, 200)
    return book_named(text) or BOOKS[check_choice(_RHYME_BOOK, text, BOOKS)] if text else None
