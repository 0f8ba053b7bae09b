"""From files as people have them to clean documents."""

from collections.abc import Sequence
from pathlib import Path

from charlm.config import Kind
from training.corpus.documents import Corpus, Document
from training.corpus.files import TextFile, read_files
from training.corpus.novels import read_novel
from training.corpus.poems import read_poems


def read_corpus(paths: Sequence[Path], kind: Kind, encoding: str | None = None) -> Corpus:
    corpus = Corpus(kind)
    reader = {"poem": read_poems, "novel": read_novel, "lines": _read_lines}[kind]
    for file in read_files(paths, kind, encoding, corpus.dropped):
        layout, documents = reader(file, corpus.dropped)
        corpus.files[f"{file.encoding}, {layout}"] += 1
        corpus.documents += documents
    return corpus


def _read_lines(file: TextFile, _dropped: object) -> tuple[str, list[Document]]:
    lines = (" ".join(line.split()) for line in file.text.split("\n"))
    return "a sentence a line", [Document(line) for line in lines if line]
