"""Novels, learnt in windows on whole books."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import ClassVar

import numpy as np

from charlm.model import prefix
from charlm.model.load import Model
from charlm.model.vocab import UNKNOWN_ID, Mask, Vocab
from training.batches.rows import Epoch
from training.batches.sequences import Sequence, Tokens, as_tokens
from training.batches.windows import book_epoch
from training.corpus.documents import Document
from training.corpus.files import TextFile
from training.corpus.novels import read_novel
from training.corpus.split import Split, split_books
from training.kinds.base import TextKind, digest, prose_sample
from training.recipe import Recipe

_SENTENCE = re.compile(r"[^。！？!?\n“”]{14,}")


class Novels(TextKind):
    name = "novel"
    noun = "chapters"
    suffixes: ClassVar = {".txt"}
    defaults: ClassVar = {"context": 256, "order": 4}

    does = "continues Chinese prose"
    limits = (
        "It writes sentences in the manner of its books, but follows no plot and keeps no "
        "facts: even where it keeps a name, it loses track of who said or did what. It may repeat the "
        "prejudices of its books."
    )

    def read_file(self, file: TextFile, dropped: Counter[str]) -> tuple[str, list[Document]]:
        return read_novel(file, dropped)

    def details(self, documents: list[Document]) -> dict[str, dict[str, int]]:
        return {"books": dict(Counter(chapter.book for chapter in documents))}

    def split(self, documents: list[Document]) -> Split:
        return split_books(documents)

    def passages(self, document: Document) -> list[str]:
        """Long sentences."""
        return list(map(digest, _SENTENCE.findall(document.text)))

    def symbols(self, documents: list[Document]) -> list[str]:
        books = dict.fromkeys(chapter.book for chapter in documents if chapter.book)
        return [*super().symbols(documents), *map(prefix.book_symbol, books)]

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

    def sample(self, model: Model, seed: int) -> str:
        return prose_sample(model, "话说", seed)
