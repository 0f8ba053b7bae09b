"""A finished poem in the script that the user wants, with their own characters as they typed them."""

from charlm.prosody.books import PINGSHUI, RhymeBook
from charlm.prosody.entries import Entry
from charlm.prosody.forms import Form, punctuate
from charlm.prosody.glyphs import verse_in_script
from charlm.text.script import BLANK, Script, to_simplified


def spell(
    form: Form,
    written: str,
    typed: str,
    script: Script | None,
    rhymes: dict[int, int],
    book: RhymeBook,
) -> str:
    """`rhymes` gives the group at each place that rhymes.

    Converting can change a reading (干 into 幹 turns 平 to 仄). Then the next spelling that keeps
    the reading is taken, and failing that the character stays as it was written.
    """
    converted = (
        verse_in_script(punctuate(form.split(written)), script).replace("，", "").replace("。", "")
    )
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
    if group is not None:
        return group in other.attested_groups
    return entry.safe_tones <= other.safe_tones
