"""From files as people have them to clean documents."""

from collections.abc import Sequence
from pathlib import Path

from charlm.config import Kind
from charlm.errors import CharlmError
from training.corpus.documents import Corpus, Document, count_characters
from training.corpus.files import TextFile, read_files
from training.corpus.novels import read_novel
from training.corpus.poems import read_poems

MAX_CHARACTERS = 100_000_000


def read_corpus(paths: Sequence[Path], kind: Kind, encoding: str | None = None) -> Corpus:
    corpus, characters = Corpus(kind), 0
    reader = {"poem": read_poems, "novel": read_novel, "lines": _read_lines}[kind]
    for file in read_files(paths, kind, encoding, corpus.dropped):
        layout, documents = reader(file, corpus.dropped)
        corpus.files[f"{file.encoding}, {layout}"] += 1
        corpus.documents += documents
        characters += count_characters(documents)
        if characters > MAX_CHARACTERS:
            raise CharlmError(f"The corpus is over the limit of {MAX_CHARACTERS:,} characters.")
    return corpus


def _read_lines(file: TextFile, _dropped: object) -> tuple[str, list[Document]]:
    lines = (" ".join(line.split()) for line in file.text.split("\n"))
    return "a sentence a line", [Document(line) for line in lines if line]
