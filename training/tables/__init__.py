"""`rhyme-book`: makes the package data under charlm/prosody/data from rhyme tables and poems."""

import logging
from pathlib import Path

from safetensors.numpy import save

from charlm.text.files import write_whole
from training.kinds import KINDS
from training.tables.book import build_book, coverage
from training.tables.usage import measure_usage

log = logging.getLogger(__name__)

_HEADER = """\
# 平水韵. Made by `python -m training rhyme-book`; see SOURCES.md for credits and licences.
# character, groups (1-106; 107 is any 仄) each with its count as a rhyme, 平 and 仄 counts, sources
"""


def write_package_data(paths: list[Path], out: Path) -> None:
    poems = KINDS["poem"].distinct(KINDS["poem"].read(paths).documents)
    texts = [poem.text for poem in poems]
    book = build_book(texts)
    out.mkdir(parents=True, exist_ok=True)
    rows = "".join(book[character].to_row() + "\n" for character in sorted(book))
    write_whole(out / "rhyme_book.tsv", _HEADER + rows)
    write_whole(out / "usage.safetensors", save(measure_usage(texts)))
    log.info(
        "%s characters, covering %.3f%% of the poems as they are and %.3f%% once simplified.",
        f"{len(book):,}",
        *(100 * share for share in coverage(book, texts)),
    )
