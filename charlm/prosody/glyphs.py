"""Verse in traditional characters. A general converter writes 鬆梢 and 夕鍾; poets did not."""

from functools import cache

from charlm.prosody.books import DATA, read_table, word_key
from charlm.text.script import Script, to_script, to_traditional


@cache
def _glyphs() -> dict[str, str]:
    """The poets' usual glyph for a character, and for it in the words where they wrote another."""
    return read_table(DATA / "glyphs.tsv")


def verse_in_script(text: str, script: Script | None) -> str:
    if script != "traditional":
        return to_script(text, script)
    table, padded = _glyphs(), f" {text} "
    return "".join(
        table.get(word_key(padded[at : at + 2], 1))
        or table.get(word_key(padded[at + 1 : at + 3], 0))
        or table.get(character, converted)
        for at, (character, converted) in enumerate(zip(text, to_traditional(text), strict=True))
    )
