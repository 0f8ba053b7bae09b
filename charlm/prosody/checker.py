"""`check_poem`: whether a poem is regulated, and why not. It needs no model."""

from collections import Counter
from dataclasses import asdict, dataclass, field
from typing import Any

from charlm.prosody.forms import Form
from charlm.prosody.pasted import read_pasted
from charlm.prosody.rhymes import ANY_ZE, GROUPS, PING, PING_GROUPS, TONE_NAMES, ZE, Entry
from charlm.prosody.rules import Rule, Weight
from charlm.prosody.scansion import Reading, Scansion
from charlm.text.errors import CharlmError, check_text
from charlm.text.said import Said, chinese

MAX_PASTED = 2000
UNKNOWN_TONE = "？"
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


@dataclass(frozen=True)
class Polyphone:
    """A character that the verdict needs in one of its two tones."""

    line: int
    position: int
    character: str
    tone: str
    rare: bool  # the rhyme book lists this tone, but poets seldom use it

    @property
    def message(self) -> Said:
        return Said(
            f"{self.character} (line {self.line}, character {self.position}) is read as {self.tone}"
            + (", which poets seldom do." if self.rare else "."),
            f"第 {self.line} 句第 {self.position} 字“{self.character}”是多音字，此处读{self.tone}声"
            + ("（少见）。" if self.rare else "。"),
        )


@dataclass(frozen=True)
class Verdict:
    form: str | None
    regulated: bool | None  # None: no fault, but a character is not in the rhyme book
    lines: list[str]
    heading: str = ""
    scheme: str | None = None
    rhyme: str | None = None
    tones: list[str] = field(default_factory=list)
    faults: list[Finding] = field(default_factory=list)
    notes: list[Finding] = field(default_factory=list)
    polyphones: list[Polyphone] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @property
    def summary(self) -> Said:
        answer = _ANSWERS[self.regulated]
        facts = "".join(f"{fact} · " for fact in (self.form, self.scheme, self.rhyme) if fact)
        return Said(facts + answer, facts + chinese(answer))

    def explain(self) -> list[str]:
        """The verdict as lines of plain text."""
        told: list[str] = [self.summary]
        told += [f"{line}  {tones}" for line, tones in zip(self.lines, self.tones, strict=False)]
        told += [f"Fault: {fault.message}" for fault in self.faults]
        told += [f"Note: {note.message}" for note in self.notes]
        told += [f"Polyphone: {polyphone.message}" for polyphone in self.polyphones]
        return told


def check_poem(text: str) -> Verdict:
    """Check a poem against the rules of 近体诗 and 平水韵."""
    pasted = read_pasted(check_text(Said("The poem", "诗"), text, MAX_PASTED))
    form, lines = pasted.form, pasted.lines
    if not lines:
        raise CharlmError(
            "There is no poem to check: the text has no Chinese characters.",
            "没有可检查的诗：文中没有汉字。",
        )
    if form is None:
        return Verdict(None, False, lines, pasted.heading, faults=[_shape_fault(lines)])

    scansion = Scansion(form, "".join(lines))
    entries, reading = scansion.entries, scansion.reading()
    rhymes = entries[2 * form.length - 1 :: 2 * form.length]
    scheme, rhyme, polyphones = None, None, []
    if (ze_group := _ze_rhyme(rhymes)) is not None:
        tones = [_usual_tone(entry) for entry in entries]
        tones[2 * form.length - 1 :: 2 * form.length] = [ZE] * len(rhymes)
        found = [(2 * form.length - 1, Rule.ZE_RHYME)]
        rhyme = GROUPS[ze_group] if ze_group != ANY_ZE else None
    else:
        scheme, tones, found = reading.scheme, reading.tones, reading.findings
        if any(entry and reading.group in entry.groups for entry in rhymes):
            rhyme = GROUPS[reading.group]
        polyphones = _deciding_polyphones(scansion, reading)

    findings = [
        (describe(form, scansion.characters, p, r), r) for p, r in found + _remarks(scansion)
    ]
    faults = [finding for finding, rule in findings if rule.weight is Weight.FAULT]
    marks = "".join(
        TONE_NAMES[t] if e else UNKNOWN_TONE for t, e in zip(tones, entries, strict=True)
    )
    return Verdict(
        form=form.name,
        regulated=False if faults else all(entries) or None,
        lines=lines,
        heading=pasted.heading,
        scheme=scheme,
        rhyme=rhyme,
        tones=form.split(marks),
        faults=faults,
        notes=[finding for finding, rule in findings if rule.weight is not Weight.FAULT],
        polyphones=polyphones,
    )


def describe(form: Form, characters: str, place: int, rule: Rule) -> Finding:
    line, position = (number + 1 for number in divmod(place, form.length))
    message = Said(
        f"{characters[place]} (line {line}, character {position}) {rule.label}: {rule.explanation}.",
        f"第 {line} 句第 {position} 字“{characters[place]}”{rule.label}：{rule.explanation.chinese}。",
    )
    return Finding(rule.label, line, position, characters[place], message)


def _shape_fault(lines: list[str]) -> Finding:
    lengths = [len(line) for line in lines]
    usual = Counter(lengths).most_common(1)[0][0]
    odd = next((i for i, length in enumerate(lengths) if length != usual), None)
    if odd is None:
        found = Said(f"this has {len(lines)} of {usual}", f"此诗 {len(lines)} 句，每句 {usual} 字")
    else:
        found = Said(
            f"line {odd + 1} has {lengths[odd]} characters", f"第 {odd + 1} 句有 {lengths[odd]} 字"
        )
    label, rule = Rule.SHAPE.label, Rule.SHAPE.explanation
    message = Said(f"{label}: {rule}; {found}.", f"{label}：{rule.chinese}；{found.chinese}。")
    return Finding(Rule.SHAPE.label, (odd or 0) + 1, 1, lines[odd or 0][0], message)


def _usual_tone(entry: Entry | None) -> int:
    return max(entry.tones, key=entry.tallies.__getitem__) if entry else PING


def _ze_rhyme(rhymes: list[Entry | None]) -> int | None:
    """The poem's group, if it rhymes on 仄."""
    known = [entry for entry in rhymes if entry]
    counts = Counter(group for entry in known for group in entry.groups)
    shared = [group for group, count in counts.items() if count == len(known)]
    if len(known) < 2 or any(group < PING_GROUPS for group in shared):
        return None
    if shared or all(_usual_tone(entry) == ZE for entry in known):
        return max((group for group in counts if group >= PING_GROUPS), key=counts.__getitem__)
    return None


def _remarks(scansion: Scansion) -> list[tuple[int, Rule]]:
    text, length = scansion.characters, scansion.form.length
    found = []
    for place, character in enumerate(text):
        doubled = place % length > 0 and text[place - 1] == character  # 叠字 is no repeat
        if scansion.entries[place] is None:
            found.append((place, Rule.UNKNOWN))
        elif character in text[: place - doubled]:
            found.append((place, Rule.REPEATED))
    return found


def _deciding_polyphones(scansion: Scansion, reading: Reading) -> list[Polyphone]:
    form, found = scansion.form, []
    for place, (entry, tone) in enumerate(zip(scansion.entries, reading.tones, strict=True)):
        if entry is None or len(entry.tones) < 2 or entry.attested_tones == {tone}:
            continue  # no reader would think of the other tone
        if Scansion(form, scansion.characters, barred=(place, tone)).faults > scansion.faults:
            line, position = divmod(place, form.length)
            rare = bool(entry.attested_tones) and tone not in entry.attested_tones
            found.append(
                Polyphone(
                    line + 1, position + 1, scansion.characters[place], TONE_NAMES[tone], rare
                )
            )
    return found
