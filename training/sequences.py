"""Documents as the token sequences that a model reads, for training and for scoring alike."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from charlm import prefix
from charlm.config import Kind
from charlm.poem.forms import Form, form_of
from charlm.vocab import Vocab
from training.corpus.documents import Document
from training.corpus.poems import verse_lines

Tokens = NDArray[np.int32]


@dataclass(slots=True, frozen=True)
class Sequence:
    """A poem, a line with its end symbol, or a whole book."""

    tokens: Tokens
    source: Document  # for a book, its first chapter
    form: Form | None = None

    def plain_prefix(self, vocab: Vocab, kind: Kind) -> list[int]:
        """With no theme or book."""
        if kind == "poem":
            return prefix.poem_prefix(vocab, self.form)
        return prefix.novel_prefix(vocab) if kind == "novel" else prefix.line_prefix(vocab)


def chapter_text(chapter: Document) -> str:
    return "".join(part + prefix.PARAGRAPH for part in (chapter.title, chapter.text) if part)


def sequences(documents: list[Document], kind: Kind, vocab: Vocab) -> Iterator[Sequence]:
    def encode(text: str, before: list[int], after: list[int]) -> Tokens:
        return np.array(before + vocab.encode(text) + after, dtype=np.int32)

    if kind == "novel":
        mark = [vocab.symbol_ids[prefix.CHAPTER]]
        for _, group in groupby(documents, key=lambda chapter: chapter.book):
            book = list(group)
            parts = [encode(chapter_text(c), mark if c.title else [], []) for c in book]
            yield Sequence(np.concatenate(parts), book[0])
    elif kind == "poem":
        for poem in documents:
            yield Sequence(encode(poem.text, [], []), poem, form_of(verse_lines(poem.text)))
    else:
        for line in documents:
            yield Sequence(encode(line.text, [], prefix.line_prefix(vocab)), line)


_COUNT = "[一二三四五六七八九十百〇○两]+"
_NOT_THE_SUBJECT = re.compile(
    rf"其{_COUNT}|(?<=\s){_COUNT}$|{_COUNT}(?:首|绝句?|絕句?|韵|韻|章|咏|詠)|并序|並序|^\S+歌[辞辭]\s"
    r"|^(?:再|又|奉)?(?:次[韵韻]|和[韵韻]?(?=.{3}))|[韵韻]$"
)
_NO_SUBJECT = re.compile("|句|诗|詩|又|绝句|絕句|无题|無題|.*[偈颂頌].*|次.*")


def theme_of(title: str) -> str:
    """What a title says the poem is about; empty if it says nothing, or too much."""
    parts = _NOT_THE_SUBJECT.sub("", title.strip()).split()
    theme = parts[-1] if parts else ""
    return "" if len(theme) > prefix.MAX_THEME or _NO_SUBJECT.fullmatch(theme) else theme
