"""`rhyme-book` and `tunes`: they make the package data under charlm/prosody/data."""

import logging
from dataclasses import astuple, replace
from pathlib import Path

from safetensors.numpy import save

from charlm.prosody.books import CILIN, PINGSHUI, TONGYUN, XINYUN, RhymeBook
from charlm.prosody.entries import Entry
from charlm.text.files import write_whole
from charlm.text.script import to_simplified
from training.kinds import KINDS
from training.tables.cilin import build_cilin
from training.tables.cipu import read_variants
from training.tables.customs import read_ci, with_customs
from training.tables.mandarin import build_mandarin
from training.tables.pingshui import build_book, coverage
from training.tables.usage import measure_usage
from training.tables.words import line_endings, poets_glyphs, word_readings

log = logging.getLogger(__name__)

_ENTRIES = "character, readings (group and tone) each with its count, 平 and 仄 counts, sources"
_WORDS = "a word with a dot after its polyphone; = and the readings that it settles, or + and one that it adds"


def _write(path: Path, columns: str, rows: list[str]) -> None:
    header = f"# Made by `python -m training`; SOURCES.md has the credits.\n# {columns}\n"
    write_whole(path, header + "".join(row + "\n" for row in rows))


def _rows(table: dict[str, str]) -> list[str]:
    return [f"{key}\t{value}" for key, value in table.items()]


def _write_book(
    out: Path, book: RhymeBook, entries: dict[str, Entry], words: dict[str, str]
) -> None:
    _write(
        out / book.file, _ENTRIES, [entries[character].to_row() for character in sorted(entries)]
    )
    _write(out / book.words_file, _WORDS, sorted(_rows(words)))


def write_rhyme_books(paths: list[Path], cilin: Path | None, out: Path) -> None:
    texts = [poem.text for poem in KINDS["poem"].distinct(KINDS["poem"].read(paths).documents)]
    simplified = list(map(to_simplified, texts))
    book, tallies = build_book(texts, simplified)
    words = word_readings(book, tallies)
    out.mkdir(parents=True, exist_ok=True)
    _write_book(out, PINGSHUI, book, words)
    if cilin:
        _write_book(out, CILIN, build_cilin(book, cilin), words)
    in_fonts = {chr(point) for point in range(0x4E00, 0xA000)} | set("".join(texts))
    for modern in (XINYUN, TONGYUN):
        _write_book(out, modern, *build_mandarin(modern, in_fonts))
    glyphs = sorted(_rows(poets_glyphs(texts, simplified)))
    _write(
        out / "glyphs.tsv",
        "a character, or a word with a dot after it; its traditional glyph",
        glyphs,
    )
    endings = _rows(line_endings(simplified))
    _write(
        out / "endings.tsv",
        "character, the even lines that end in it, and words with theirs",
        endings,
    )
    write_whole(out / "usage.safetensors", save(measure_usage(texts)))
    log.info(
        "%s characters, covering %.3f%% of the poems as they are and %.3f%% once simplified.",
        f"{len(book):,}",
        *(100 * share for share in coverage(book, texts)),
    )


def write_tunes(cipu: Path, ci: Path, left_out: Path | None, out: Path) -> None:
    """No 词 whose first lines are in `left_out` is counted, so that it can be tested on."""
    book = replace(CILIN, folder=out) if (out / CILIN.file).exists() else CILIN
    read = list(read_variants(cipu, book))
    tested = to_simplified(left_out.read_text("utf-8")) if left_out else ""
    spans = {tested[at : at + 5] for at in range(len(tested))}
    corpus = [
        (tune, lines)
        for tune, lines in read_ci(ci)
        if sum(line[:5] in spans for line in lines if len(line) >= 5) < 2
    ]
    variants = with_customs(list(filter(None, read)), corpus, book)
    columns = "tune, aliases, variant, length, uses, pattern, places free in tone, free endings"
    out.mkdir(parents=True, exist_ok=True)
    _write(out / "tunes.tsv", columns, ["\t".join(map(str, astuple(v))) for v in variants])
    tunes = len({variant.tune for variant in variants})
    log.info(
        "%s tunes in %s variants; %s were garbled.", tunes, f"{len(variants):,}", read.count(None)
    )
