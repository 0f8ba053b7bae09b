"""What the user asked for, as a form with some characters already in place."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

from charlm.prosody.forms import FORMS, Form, form_name
from charlm.prosody.pasted import runs_of
from charlm.prosody.tunes import Variant, tunes
from charlm.text.errors import CharlmError, check_text, shown
from charlm.text.said import Said, chinese
from charlm.text.script import BLANK, is_han, to_simplified, usual_glyphs

MAX_TYPED = 200
MAX_HEADS = 8
OPENING, ACROSTIC, TEMPLATE = (
    Said("The opening", "开头"),
    Said("The acrostic", "藏头"),
    Said("The template", "模板"),
)


@dataclass(frozen=True)
class Layout:
    form: Form | Variant
    characters: str  # one for each place, □ where the model is to write
    notices: list[str]


@dataclass(frozen=True)
class _Typed:
    """An opening or a template."""

    name: str
    characters: str
    breaks: list[int]  # how many characters stand before each mark

    @property
    def lengths(self) -> set[int]:
        """The line lengths that its marks agree with; both, if they agree with neither."""
        fitting = {n for n in (5, 7) if not any(place % n for place in self.breaks)}
        at_line_ends = {n for n in (5, 7) if any(place % n == 0 for place in self.breaks)}
        return fitting or at_line_ends or {5, 7}


def lay_out(form: str | None, opening: str, acrostic: str, template: str) -> Layout:
    heads = _read(ACROSTIC, acrostic).characters
    if len(heads) > MAX_HEADS:
        raise CharlmError(
            f"An acrostic takes 1 to {MAX_HEADS} characters, not {len(heads)}.",
            f"藏头最多 {MAX_HEADS} 字，现有 {len(heads)} 字。",
        )
    blanks = _read_template(template)
    texts = [_read(OPENING, opening), blanks]

    # A template of just a form's size means that form.
    forms = sorted(_forms_named(form), key=lambda one: one.size != len(blanks.characters))
    clashes = [_clash(one, texts, heads) for one in forms]
    if None not in clashes:  # tell why the longest form of the typed line length fails
        nearest = max(forms, key=lambda f: (sum(_suits(f, text) for text in texts), f.size))
        raise CharlmError(clashes[forms.index(nearest)] or "")
    chosen = forms[clashes.index(None)]
    shape = chosen.shape

    characters = [BLANK] * shape.size
    placed = [pair for text in texts for pair in enumerate(text.characters)]
    for place, character in placed + list(zip(shape.starts, heads, strict=False)):
        if characters[place] == BLANK:
            characters[place] = character
        elif character != BLANK and to_simplified(character) != to_simplified(characters[place]):
            line, position = shape.places[place]
            raise CharlmError(
                f"Both {characters[place]} and {character} are asked for at line {line + 1}, "
                f"character {position + 1}.",
                f"第 {line + 1} 句第 {position + 1} 字不能既是“{characters[place]}”又是“{character}”。",
            )
    notices: list[str] = [
        Said(
            f"{text.name} has punctuation inside a line, which was left out.",
            f"{chinese(text.name)}的标点落在句中，已略去。",
        )
        for text in texts
        if set(text.breaks) - {*shape.starts, shape.size}
    ]
    for copy, source in chosen.pattern.copies.items() if isinstance(chosen, Variant) else ():
        given = (characters[source] + characters[copy]).strip(BLANK) or BLANK
        characters[source], characters[copy] = given[0], given[-1]
    return Layout(chosen, "".join(characters), notices)


def _forms_named(form: object) -> Sequence[Form | Variant]:
    """In order of preference."""
    name = form_name(check_text(Said("The form", "体裁"), form, MAX_TYPED))
    if not name or name in FORMS:
        return [FORMS[name]] if name else list(FORMS.values())
    if variants := tunes().named(name):
        return variants
    listed = ", ".join(FORMS)
    raise CharlmError(
        f"The form must be {listed} or a tune, not {shown(name)}; `charlm forms` lists the tunes.",
        f"体裁须是{'、'.join(FORMS)}或词牌，不能是 {shown(name)}；词牌可用 charlm forms 查看。",
    )


def _suits(form: Form | Variant, text: _Typed) -> bool:
    return isinstance(form, Variant) or form.length in text.lengths


def _read(name: str, text: str) -> _Typed:
    text = usual_glyphs(unicodedata.normalize("NFC", check_text(name, text, MAX_TYPED)))
    for character in text:
        mark = unicodedata.category(character).startswith(("P", "Cf", "Mn")) or character.isspace()
        if not (mark or character == BLANK or is_han(character)):
            raise CharlmError(
                f"{name} may hold only Chinese characters and punctuation, not {shown(character)}.",
                f"{chinese(name)}只能用汉字和标点，不能有 {shown(character)}。",
            )
    runs = runs_of(text.strip().replace("、", ""))
    ends = accumulate(len(run.text) for run in runs)
    breaks = [end for end, run in zip(ends, runs, strict=True) if run.after]
    return _Typed(name, "".join(run.text for run in runs), breaks)


def typed_lines(name: str, text: str) -> list[str]:
    typed = _read(name, text)
    bounds = sorted({0, *typed.breaks, len(typed.characters)})
    return [typed.characters[start:stop] for start, stop in pairwise(bounds)]


def _read_template(text: str) -> _Typed:
    """? is a blank. So is ？, which Chinese keyboards type for it, unless it ends a whole line."""
    text = check_text(TEMPLATE, text, MAX_TYPED).replace("?", BLANK)
    as_blank, as_mark = _read(TEMPLATE, text.replace("？", BLANK)), _read(TEMPLATE, text)
    sizes = {form.size for form in FORMS.values()}
    whole = len(as_mark.characters) in sizes and len(as_blank.characters) not in sizes
    return as_mark if whole and "？？" not in text else as_blank


def _clash(form: Form | Variant, texts: list[_Typed], heads: str) -> Said | None:
    name, lengths = form.shape.name, form.shape.lengths
    for text in texts:
        length, size = min(text.lengths), len(text.characters)
        if not _suits(form, text):
            return Said(
                f"{text.name} has lines of {length} characters, but {name} has {lengths[0]}.",
                f"{chinese(text.name)}每句 {length} 字，而{name}每句 {lengths[0]} 字。",
            )
        if size > form.size:
            return Said(
                f"{text.name} has {size} characters, but {name} has only {form.size}.",
                f"{chinese(text.name)}有 {size} 字，而{name}只有 {form.size} 字。",
            )
    if len(heads) > len(lengths):
        return Said(
            f"The acrostic has {len(heads)} characters, but {name} has only {len(lengths)} lines.",
            f"藏头有 {len(heads)} 字，而{name}只有 {len(lengths)} 句。",
        )
    return None
