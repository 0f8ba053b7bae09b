"""What the checker says of a poem, and how it is put into words."""

from dataclasses import asdict, dataclass, field
from itertools import cycle
from typing import Any

from charlm.prosody.books import RhymeBook
from charlm.prosody.entries import TONE_NAMES, Sound
from charlm.prosody.meters import CI, COUPLET, REGULATED
from charlm.prosody.rules import Found, Rule
from charlm.text.said import Said, chinese

_LINKS = (Rule.NOT_OPPOSED, Rule.NOT_JOINED)
_ANSWERS = {
    True: Said("regulated", "合律"),
    False: Said("not regulated", "不合律"),
    None: Said("cannot tell", "无法判断"),
}


@dataclass(frozen=True)
class Finding:
    kind: str  # the rule's Chinese name
    line: int  # from 1
    position: int  # in its line, from 1
    character: str
    message: str
    needs: str = ""  # a tone, a rhyme group or a line's opening
    whole_lines: list[int] = field(
        default_factory=list
    )  # if it is about these, and no one character


@dataclass(frozen=True)
class Polyphone:
    """A character that the verdict needs in one of its two tones."""

    line: int
    position: int
    character: str
    tone: str
    rare: bool  # poets seldom use this tone, and it is taken only because of `word`
    word: str = ""

    @property
    def message(self) -> Said:
        here = f"{self.character} (line {self.line}, character {self.position})"
        there = f"第 {self.line} 句第 {self.position} 字“{self.character}”"
        if self.rare:
            return Said(
                f"{here} is read as {self.tone}, which is rare, but usual in {self.word}.",
                f"{there}读{self.tone}声较少见，但在“{self.word}”中如此。",
            )
        return Said(
            f"{here} has two tones; the verdict holds if it is meant in its {self.tone} sense.",
            f"{there}是多音字；须取其{self.tone}声的字义，以上判断才成立。",
        )


@dataclass(frozen=True)
class Verdict:
    form: str | None
    regulated: bool | None  # None: no fault, but a character is not in the rhyme book
    lines: list[str]
    heading: str = ""
    kind: str | None = None  # 近体诗, 仄韵, 古绝, 古体, 词 or 对联; None if its shape is wrong
    passes: bool | None = False  # by the rules of its kind. 仄韵, 古绝 and 古体 are never regulated
    rhyme_book: str | None = None
    variant: int | None = None  # of a tune, by its number in the 钦定词谱
    scheme: str | None = None  # the type of each line
    scheme_name: str | None = None
    rhyme: str | None = None
    marks: str = ""  # after each line
    tones: list[str] = field(default_factory=list)
    rhyming_lines: list[int] = field(default_factory=list)
    faults: list[Finding] = field(default_factory=list)
    notes: list[Finding] = field(default_factory=list)
    polyphones: list[Polyphone] = field(default_factory=list)
    passes_in: list[str] = field(default_factory=list)  # the other books, if it fails in its own

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @property
    def text(self) -> str:
        """The verse alone, with the marks of its form."""
        return "".join(
            line + mark for line, mark in zip(self.lines, self.marks or cycle("，。"), strict=False)
        )

    @property
    def summary(self) -> Said:
        answer, kind = _ANSWERS[self.regulated], self.kind
        if kind in (None, REGULATED, CI, COUPLET):
            kind = None
        elif self.passes:
            answer = Said(
                f"keeps the rules of {kind}, which is not regulated verse",
                f"合{kind}之法，不属平韵近体",
            )
        variant = Said(f"variant {self.variant}", f"第 {self.variant} 体") if self.variant else None
        book = self.rhyme_book if self.rhyme_book != "平水韵" else None
        facts = [
            f for f in (self.form, kind, variant, self.scheme_name, book, self.rhyme, answer) if f
        ]
        return Said(" · ".join(facts), " · ".join(map(chinese, facts)))

    @property
    def remarks(self) -> list[str]:
        """All that is said besides the faults."""
        books = "、".join(self.passes_in)
        elsewhere = [Said(f"It passes in {books}.", f"若依{books}，则合律。")] * bool(books)
        return [*(n.message for n in self.notes), *(p.message for p in self.polyphones), *elsewhere]

    def explain(self) -> list[str]:
        """The verdict as lines of plain text."""
        told: list[str] = [self.summary]
        told += [f"{line}  {tones}" for line, tones in zip(self.lines, self.tones, strict=False)]
        told += [Said(f"Fault: {f.message}", f"出律：{chinese(f.message)}") for f in self.faults]
        return told + [Said(f"Note: {said}", f"提示：{chinese(said)}") for said in self.remarks]


def describe(found: Found, lines: list[str], sound: Sound | None, book: RhymeBook) -> Finding:
    line, at = locate(found.place, lines)
    rule, character = found.rule, lines[line - 1][at - 1]
    if rule in _LINKS:
        return _describe_link(found, line, at, character)
    needs, more = _needs(found, character, sound, book)
    message = Said(
        f"{character} (line {line}, character {at}) {rule.label}: {rule.explanation}{more}.",
        f"第 {line} 句第 {at} 字“{character}”{rule.label}：{rule.explanation.chinese}{chinese(more)}。",
    )
    return Finding(rule.label, line, at, character, message, needs)


def locate(place: int, lines: list[str]) -> tuple[int, int]:
    """Its line and position, from 1."""
    line = 0
    while place >= len(lines[line]):
        place, line = place - len(lines[line]), line + 1
    return line + 1, place + 1


def _describe_link(found: Found, line: int, at: int, character: str) -> Finding:
    rule, opening = found.rule, f"{TONE_NAMES[found.tone or 0]}起"
    first = line - (rule is Rule.NOT_OPPOSED)
    message = Said(
        f"Lines {first} and {first + 1} {rule.label}: {rule.explanation}, so line {line} needs to be {opening}.",
        f"第 {first}、{first + 1} 句{rule.label}：{rule.explanation.chinese}，第 {line} 句应作{opening}。",
    )
    return Finding(rule.label, line, at, character, message, opening, [first, first + 1])


def _needs(found: Found, character: str, sound: Sound | None, book: RhymeBook) -> tuple[str, str]:
    tone = "" if found.tone is None else TONE_NAMES[found.tone]
    if found.group is not None and sound and found.rule is not Rule.SAME_RHYME:
        group = book.groups[found.group]
        own = "、".join(sorted({book.groups[reading.group] for reading in sound.readings}))
        if tone and found.tone not in sound.tones:  # so its group alone is not the trouble
            own, group = f"{own} ({TONE_NAMES[1 - TONE_NAMES.index(tone)]})", f"{group} ({tone})"
        return group, Said(
            f"; {character} is in {own}, and the rhyme here is {group}",
            f"；“{character}”属{own}，此处应押{group}",
        )
    if tone and sound and found.tone in sound.entry.tones:
        return tone, Said(
            f"; it needs {tone} here, and {character} is {tone} only in other words or senses",
            f"；此处应{tone}，“{character}”只在别的词义里读{tone}声",
        )
    return tone, Said(f"; it needs {tone} here", f"；此处应{tone}") if tone else ""
