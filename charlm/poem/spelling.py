"""A finished poem in the script that the user wants, with their own characters as they typed them."""

from charlm.model.load import Model
from charlm.poem.rules import Rules
from charlm.prosody.books import PINGSHUI
from charlm.prosody.entries import PING, ZE, Entry, Reading
from charlm.prosody.forms import Shape
from charlm.prosody.glyphs import verse_in_script
from charlm.text.script import BLANK, Script, to_simplified


def spell(
    model: Model, shape: Shape, written: str, typed: str, script: Script | None, rules: Rules | None
) -> str:
    """Converting can change a reading (干 into 幹 turns 平 to 仄).

    Then the next spelling that keeps the reading is taken, and failing that the character stays as
    it was written.
    """
    as_typed = "".join(w if t == BLANK else t for w, t in zip(written, typed, strict=True))
    if script == model.config.script:
        return as_typed
    book, rhymes = (rules.book, rules.read(as_typed).groups) if rules else (PINGSHUI, {})
    converted = verse_in_script("，".join(shape.split(written)), script).replace("，", "")
    characters = []
    for place, (original, new) in enumerate(zip(written, converted, strict=True)):
        if typed[place] != BLANK:
            new = typed[place]
        elif new != original and (entry := book.look_up(original)):
            merged = PINGSHUI.look_up(to_simplified(original)) if script == "traditional" else None
            spellings = new + (merged.sources if merged else "")
            new = next(
                (c for c in spellings if _reads_alike(book.look_up(c), entry, rhymes.get(place))),
                original,
            )
        characters.append(new)
    return "".join(characters)


def _reads_alike(other: Entry | None, entry: Entry, group: int | None) -> bool:
    if other is None:
        return False
    if group is not None and PING in entry.safe_tones and group in entry.attested_groups:
        return group in other.attested_groups
    rhymes = group is None or Reading(group, ZE) in other.usual.readings
    return rhymes and entry.safe_tones <= other.safe_tones
