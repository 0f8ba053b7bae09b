"""What reading a corpus gives."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass(slots=True, frozen=True)
class Document:
    """A poem, a chapter (its paragraphs on lines of their own), or a line."""

    text: str
    title: str = ""
    book: str = ""  # tells books apart. It comes from a path, so it is never published
    style: str = ""  # the book's public name, if it has one


@dataclass
class Corpus:
    noun: str  # what its documents are called
    documents: list[Document] = field(default_factory=list)
    files: Counter[str] = field(default_factory=Counter)  # by encoding and layout
    dropped: Counter[str] = field(default_factory=Counter)  # by reason


def count_characters(documents: list[Document]) -> int:
    return sum(len(document.text) for document in documents)


def styles_of(documents: list[Document]) -> list[str]:
    return list(dict.fromkeys(document.style for document in documents if document.style))
