"""The rules of verse, for the checker and the generator both.

Places are counted from 0. In a regulated line of seven, the last five characters carry the pattern.
"""

from enum import Enum
from typing import NamedTuple

from charlm.prosody.entries import PING, ZE
from charlm.text.said import Said

Tones = tuple[int, ...]

LINE_TYPES: dict[str, Tones] = {
    "A": (ZE, ZE, PING, PING, ZE),
    "B": (PING, PING, ZE, ZE, PING),
    "C": (PING, PING, PING, ZE, ZE),
    "D": (ZE, ZE, ZE, PING, PING),
}


class Weight(Enum):
    FAULT = "fault"
    LICENCE = "licence"  # legal, but a generator takes it only where typed characters demand it
    REMARK = "remark"


class Rule(Enum):
    """What can be said of a place in a poem: its name, its weight and a plain explanation."""

    SHAPE = "句式", Weight.FAULT, "the lines do not have the lengths of the form", "句数或字数不合"
    WRONG_TONE = (
        "失替",
        Weight.FAULT,
        "the even places of a line must alternate between 平 and 仄",
        "句中第二、四、六字须平仄交替",
    )
    LONE_PING = (
        "孤平",
        Weight.FAULT,
        "仄平仄仄平 strands its 平: this character or the next but one must be 平",
        "仄平仄仄平只剩一个平声，此字或其后第二字须用平声",
    )
    THREE_PING = (
        "三平尾",
        Weight.FAULT,
        "the line ends in three 平, so this character must be 仄",
        "句末连用三个平声，此字须用仄声",
    )
    UNRESCUED = (
        "拗而未救",
        Weight.FAULT,
        "this 仄 needs a 平 third from the end of the next line",
        "此处用仄，下句倒数第三字须用平声相救",
    )
    NOT_OPPOSED = (
        "失对",
        Weight.FAULT,
        "the two lines of a couplet must have opposite patterns",
        "一联的两句须平仄相对",
    )
    NOT_JOINED = (
        "失粘",
        Weight.FAULT,
        "a couplet must begin in the pattern that the one before ends in",
        "后一联的出句须与前一联的对句平仄相粘",
    )
    PING_ENDING = (
        "出句平收",
        Weight.FAULT,
        "a line that does not rhyme must end in 仄",
        "不押韵的句子须以仄声收尾",
    )
    OFF_RHYME = "出韵", Weight.FAULT, "it does not rhyme", "此字不合韵"
    FIRST_OFF_RHYME = (
        "首句出韵",
        Weight.FAULT,
        "a first line that ends in the tone of the rhyme must be in its group or a neighbouring one",
        "首句入韵，须押本韵或邻韵",
    )
    SAME_RHYME = "重韵", Weight.FAULT, "it is already one of the poem's rhymes", "此字已作过韵脚"
    OFF_PATTERN = "平仄", Weight.FAULT, "the tune has the other tone here", "此处不合词谱"
    NOT_REPEATED = "叠句", Weight.FAULT, "the tune repeats the phrase before here", "此处须叠用前句"
    COUPLET_TONE = (
        "平仄",
        Weight.FAULT,
        "stressed places must alternate along a line, and be opposite in the two lines",
        "节奏点上的平仄须句中交替、上下相对",
    )
    COUPLET_ENDING = (
        "联尾",
        Weight.FAULT,
        "the first line must end in 仄 and the second in 平",
        "上联须仄收，下联须平收",
    )
    IN_BOTH_LINES = "同字", Weight.FAULT, "the first line has it too", "上联已用此字"
    UNANSWERED_REPEAT = (
        "重字不对",
        Weight.FAULT,
        "the other line repeats no character at these places",
        "另一联的相同位置没有重字",
    )

    MAJOR_TWIST = (
        "大拗",
        Weight.LICENCE,
        "this 仄 is rescued by a 平 in the next line",
        "此处用仄，已由下句的平声相救",
    )
    LOOSE_SWAP = (
        "特拗",
        Weight.LICENCE,
        "仄平仄平仄 is a tolerated form of 平平仄平仄",
        "仄平仄平仄是平平仄平仄的变体，尚可通融",
    )
    THREE_ZE = (
        "三仄尾",
        Weight.LICENCE,
        "the line ends in three 仄, which is tolerated",
        "句末连用三个仄声，尚可通融",
    )
    BORROWED = (
        "借韵",
        Weight.LICENCE,
        "the first line borrows a rhyme from a neighbouring group",
        "首句借用邻韵",
    )
    NEAR_RHYME = (
        "通押",
        Weight.LICENCE,
        "poets often rhyme across these two groups",
        "这两个韵部前人常通押",
    )
    CUSTOMARY = (
        "变格",
        Weight.LICENCE,
        "this departs from the 词谱, as many 词 do here",
        "此处与词谱不同，但前人常如此",
    )

    MINOR_TWIST = (
        "小拗",
        Weight.REMARK,
        "a 仄 here is accepted, rescued or not",
        "此处用仄，可救可不救",
    )
    RESCUED_PING = (
        "孤平拗救",
        Weight.REMARK,
        "this 平 saves the line from 孤平",
        "此处用平，救了本句的孤平",
    )
    SWAP = (
        "特拗",
        Weight.REMARK,
        "平平仄平仄 is an accepted form of 平平平仄仄",
        "平平仄平仄是平平平仄仄的常见变格",
    )
    NOT_PARALLEL = (
        "对仗",
        Weight.REMARK,
        "the facing words seem unlike in class",
        "相对的词似乎词类不同，对仗欠工",
    )
    REPEATED = "重字", Weight.REMARK, "it occurs earlier in the poem", "此字前面已经用过"
    UNKNOWN = (
        "未收字",
        Weight.REMARK,
        "it is not in the rhyme book, so its tone cannot be told",
        "韵书未收此字，平仄无从判断",
    )

    def __init__(self, label: str, weight: Weight, english: str, chinese: str) -> None:
        self.label, self.weight, self.explanation = label, weight, Said(english, chinese)


class Found(NamedTuple):
    """A rule that applies at a place."""

    place: int
    rule: Rule
    tone: int | None = (
        None  # the one that is needed there; for 对 and 粘, at the line's second place
    )
    group: int | None = None  # the rhyme that is needed there


def key_place(length: int) -> int:
    """The place by which lines oppose (对) and join (粘)."""
    return length - 4


def judge_line(line_type: str, tones: Tones) -> list[tuple[int, Rule]]:
    """What the tones inside one line come to, read as the given type. The ending is rhyme's affair."""
    base, start = LINE_TYPES[line_type], len(tones) - 5
    first, second, third, fourth, _ = tones[start:]
    found = []
    if start and tones[1] == base[1]:
        found.append((1, Rule.WRONG_TONE))
    if second != base[1]:
        found.append((start + 1, Rule.WRONG_TONE))

    if fourth != base[3]:
        if line_type == "A":
            found.append((start + 3, Rule.MAJOR_TWIST))
        elif line_type == "C" and third == ZE:
            found.append((start + 3, Rule.SWAP if first == PING else Rule.LOOSE_SWAP))
        else:
            found.append((start + 3, Rule.WRONG_TONE))
    elif line_type == "B":
        if (first, second) == (ZE, PING):
            found.append((start, Rule.LONE_PING) if third == ZE else (start + 2, Rule.RESCUED_PING))
    elif third != base[2]:
        rule = {"A": Rule.MINOR_TWIST, "C": Rule.THREE_ZE, "D": Rule.THREE_PING}[line_type]
        found.append((start + 2, rule))
    return found


def judge_link(line: int, key_before: int, key: int) -> Rule | None:
    """对 within a couplet, 粘 between couplets."""
    if line % 2:
        return Rule.NOT_OPPOSED if key == key_before else None
    return Rule.NOT_JOINED if line and key != key_before else None


def rescues(tones: Tones) -> bool:
    """Whether this line makes good a 大拗 in the one before."""
    return tones[-3] == PING
