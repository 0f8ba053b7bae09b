"""Novels, learnt in windows on whole books."""

import logging
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import ClassVar

import numpy as np

from charlm.model import prefix
from charlm.model.load import Model
from charlm.model.vocab import UNKNOWN_ID, Mask, Vocab
from training.batches.rows import Epoch
from training.batches.sequences import Sequence, Tokens, as_tokens
from training.batches.windows import book_epoch
from training.corpus.documents import Corpus, Document, styles_of
from training.corpus.files import TextFile
from training.corpus.novels import read_novel
from training.corpus.novels.explicit import without_explicit
from training.corpus.split import Split, split_books
from training.kinds.base import NOWHERE, TextKind, digest, prose_sample
from training.recipe import Recipe

log = logging.getLogger(__name__)

_OPENING = re.compile(r"(?m)^[^\n□”]{5,24}?[，。！？]")
_SENTENCE = re.compile(r"[^。！？!?\n“”]{14,}")


class Novels(TextKind):
    name = "novel"
    noun = "chapters"
    suffixes: ClassVar = {".txt", ".md", ".json", ".jsonl", ".epub"}
    defaults: ClassVar = {"context": 256, "order": 4}

    does = "continues Chinese prose"
    limits = (
        "It writes sentences in the manner of its books, but follows no plot and keeps no "
        "facts: even where it keeps a name, it loses track of who said or did what. It may repeat the "
        "prejudices of its books."
    )

    def read(self, paths: list[Path], encoding: str | None = None) -> Corpus:
        """A book of many files has its title in one of them at most."""
        corpus = super().read(paths, encoding)
        titles = {
            chapter.book: chapter.style for chapter in corpus.documents[::-1] if chapter.style
        }
        corpus.documents = [replace(c, style=titles.get(c.book, "")) for c in corpus.documents]
        return corpus

    def read_file(self, file: TextFile, dropped: Counter[str]) -> tuple[str, list[Document]]:
        return read_novel(file, dropped)

    def details(self, documents: list[Document]) -> dict[str, dict[str, int]]:
        books = Counter(chapter.book for chapter in documents)
        return {
            "books": dict(books),
            "styles": dict(Counter(c.style for c in documents if c.style)),
        }

    def to_learn(self, documents: list[Document], recipe: Recipe) -> list[Document]:
        if recipe.explicit:
            return documents
        kept, paragraphs = without_explicit(documents)
        log.info("Left out %s sexually explicit paragraphs.", f"{paragraphs:,}")
        return kept

    def split(self, documents: list[Document]) -> Split:
        return split_books(documents)

    def passages(self, document: Document) -> list[str]:
        """Long sentences."""
        return list(map(digest, _SENTENCE.findall(document.text)))

    def symbols(self, documents: list[Document]) -> list[str]:
        return [*super().symbols(documents), *map(prefix.book_symbol, styles_of(documents))]

    def whole_text(self, document: Document) -> str:
        return "".join(part + prefix.PARAGRAPH for part in (document.title, document.text) if part)

    def sequences(self, documents: list[Document], vocab: Vocab) -> Iterator[Sequence]:
        mark = [vocab.symbol_ids[prefix.CHAPTER]]
        for _, group in groupby(documents, key=lambda chapter: chapter.book):
            book = list(group)
            parts = [
                as_tokens(mark * bool(c.title) + vocab.encode(self.whole_text(c))) for c in book
            ]
            yield Sequence(prefix.novel_prefix(vocab), np.concatenate(parts), book[0])

    def epoch(
        self,
        texts: list[Sequence],
        vocab: Vocab,
        recipe: Recipe,
        number: int,
        rng: np.random.Generator,
    ) -> Epoch:
        return book_epoch(texts, vocab, recipe, rng)

    def scored(self, documents: list[Document], tokens: Tokens, vocab: Vocab) -> Mask:
        """Every character and paragraph break."""
        scored: Mask = (tokens == UNKNOWN_ID) | vocab.ordinary[tokens]
        return scored

    def sample(self, model: Model, seed: int, start: Document = NOWHERE) -> str:
        opening = _OPENING.search(start.text)
        return prose_sample(model, opening[0] if opening else "话说", seed, start.style)
