"""`look_up_rhyme` and `describe_form`: the rhyme books and the forms, to read."""

from dataclasses import asdict, dataclass, field
from functools import cache
from typing import Any

from charlm.prosody.books import BOOKS, DATA, RhymeBook, chosen_book, read_table
from charlm.prosody.entries import TONE_NAMES, Entry
from charlm.prosody.forms import FORMS, LONG_FORMS, Form, form_name, unknown_form
from charlm.prosody.meters import CI, COUPLET, OLD_QUATRAIN, OLD_STYLE, REGULATED, ZE_RHYMED
from charlm.prosody.rules import LINE_TYPES
from charlm.prosody.scansion import scheme_name
from charlm.prosody.tunes import Variant, tunes
from charlm.text.errors import CharlmError, check_text, shown
from charlm.text.said import Said
from charlm.text.script import is_han

_CHARACTERS, _WORDS = 60, 40
_SCHEMES = ("ABCD", "DBCD", "CDAB", "BDAB")
_FREE_PLACES = {"A": (0,), "B": (2,), "C": (0,), "D": (0,)}  # of a line's last five
_OTHER_KINDS = {
    COUPLET: Said(
        "Two lines with the same clauses. The first ends in 仄 and the second in 平, "
        "and their stressed places alternate and oppose.",
        "上下联断句相同，上联仄收，下联平收，节奏点上的平仄句中交替、上下相对。",
    ),
    ZE_RHYMED: Said("Regulated lines that rhyme in one 仄 group.", "用律句，押仄声韵。"),
    OLD_QUATRAIN: Said(
        "Four lines with free tones, of which the even ones rhyme.", "四句，不拘平仄，偶句押韵。"
    ),
    OLD_STYLE: Said(
        "Eight lines or more with free tones, of which the even ones rhyme.",
        "八句以上，不拘平仄，偶句押韵。",
    ),
}


@dataclass(frozen=True)
class Rhyme:
    """One group of one book, in one tone."""

    rhyme_book: str
    group: str
    tone: str
    rare: bool = False  # for the character that was looked up
    characters: list[str] = field(default_factory=list)  # for a group: its commonest rhymes
    words: list[str] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def look_up_rhyme(name: str, *, rhyme_book: str | None = None) -> list[Rhyme]:
    """A character's readings, or a group's commonest rhymes. Without a book, in each that has it."""
    name, asked = check_text(Said("The rhyme", "韵"), name, 200).strip(), chosen_book(rhyme_book)
    found = []
    for book in [asked] if asked else BOOKS.values():
        if is_han(name):
            found += _readings(book, entry) if (entry := book.look_up(name)) else []
        elif (group := book.group_named(name)) is not None and not found:
            found = _members(book, group)
    if not found:
        raise CharlmError(
            f"{shown(name)} is not a character or a group (such as 一东 or 第一部) of the rhyme books.",
            f"韵书里没有 {shown(name)} 这个字或韵部（如一东、第一部）。",
        )
    return found


def _readings(book: RhymeBook, entry: Entry) -> list[Rhyme]:
    usual = entry.usual.readings
    readings = sorted(entry.readings, key=lambda r: (r not in usual, -entry.readings[r], r))
    return [
        Rhyme(book.name, book.groups[r.group], TONE_NAMES[r.tone], r not in usual) for r in readings
    ]


@cache
def _endings() -> dict[str, str]:
    """How often a character ends a line, commonest first, and the words in which it does."""
    return read_table(DATA / "endings.tsv")


def _members(book: RhymeBook, group: int) -> list[Rhyme]:
    found = []
    for tone, tone_name in enumerate(TONE_NAMES):
        entries = filter(None, map(book.look_up, _endings()))
        members = [
            e.character
            for e in entries
            if (group, tone) in e.usual.readings and tone in (e.safe_tones or e.tones)
        ]
        counted = [word.split(":") for member in members for word in _endings()[member].split()[1:]]
        words = [word for word, _ in sorted(counted, key=lambda pair: -int(pair[1]))]
        if members:
            found.append(
                Rhyme(
                    book.name,
                    book.groups[group],
                    tone_name,
                    False,
                    members[:_CHARACTERS],
                    words[:_WORDS],
                )
            )
    return found


@dataclass(frozen=True)
class FormPattern:
    form: str
    kind: str
    name: str = ""  # of the scheme or the variant
    aliases: list[str] = field(default_factory=list)
    size: int | None = None
    stanzas: list[str] = field(default_factory=list)  # 中 is either tone, and 。 follows a rhyme
    rules: str = ""

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def describe_form(name: str = "") -> list[FormPattern]:
    """A form's schemes or a tune's variants, the commonest first. With no name, every form."""
    name = form_name(check_text(Said("The form", "体裁"), name, 200))
    shapes = FORMS | {long: Form(long, 12, length) for length, long in LONG_FORMS.items()}
    if not name:
        return [
            *(
                FormPattern(form, REGULATED, size=FORMS[form].size if form in FORMS else None)
                for form in shapes
            ),
            *(FormPattern(kind, kind) for kind in _OTHER_KINDS),
            *(
                FormPattern(v.tune, CI, "", v.aliases.split(), v.size)
                for v, *_ in tunes().by_tune.values()
            ),
        ]
    if name in _OTHER_KINDS:
        return [FormPattern(name, name, rules=_OTHER_KINDS[name])]
    if forms := [
        form
        for form in shapes.values()
        if form.name == name or (name == "排律" and name in form.name)
    ]:
        return [_scheme(form, scheme) for form in forms for scheme in _SCHEMES]
    if variants := tunes().named(name):
        return list(map(_variant, variants))
    raise unknown_form(name)


def _scheme(form: Form, scheme: str) -> FormPattern:
    types, lines = (scheme + ("ABCD" if scheme[1] == "B" else "CDAB") * 2)[: form.lines], []
    for name in types:
        tones = [
            "中" if i in _FREE_PLACES[name] else TONE_NAMES[t]
            for i, t in enumerate(LINE_TYPES[name])
        ]
        lead = "中" + TONE_NAMES[1 - LINE_TYPES[name][1]]
        lines.append(lead[: form.length - 5] + "".join(tones) + ("。" if name in "BD" else "，"))
    couplets = ["".join(lines[i : i + 2]) for i in range(0, form.lines, 2)]
    return FormPattern(
        form.name, REGULATED, scheme_name(scheme, form.length, 0), [], form.size, couplets
    )


def _variant(variant: Variant) -> FormPattern:
    text, slot = "", "A"
    for clause in variant.pattern.clauses:
        changes = clause.rhymes and clause.mark != slot and "。" in text
        slot = clause.mark if clause.rhymes else slot
        text += clause.tones + "（叠）" * clause.repeats + "（换韵）" * changes + clause.punctuation
        text += "\n" * clause.ends_stanza
    name = Said(f"variant {variant.number}", f"第 {variant.number} 体")
    return FormPattern(variant.tune, CI, name, variant.aliases.split(), variant.size, text.split())
