"""A sentence a line, in any language."""

from collections import Counter
from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from charlm.model import prefix
from charlm.model.load import Model
from charlm.model.vocab import Vocab
from training.batches.rows import Epoch, cut, packed_epoch
from training.batches.sequences import Sequence, as_tokens
from training.corpus.documents import Document
from training.corpus.files import TextFile
from training.corpus.split import Split, duplicates, split_groups
from training.kinds.base import TextKind, digest, prose_sample
from training.recipe import Recipe


class Lines(TextKind):
    name = "lines"
    noun = "lines"
    suffixes: ClassVar = {".txt"}
    chinese = False

    does = "writes a sentence at a time"
    limits = "It imitates its training text and knows nothing else."

    def read_file(self, file: TextFile, dropped: Counter[str]) -> tuple[str, list[Document]]:
        lines = (" ".join(line.split()) for line in file.text.split("\n"))
        return "a sentence a line", [Document(line) for line in lines if line]

    def distinct(self, documents: list[Document]) -> list[Document]:
        """How often a sentence occurs is part of what is learnt."""
        return documents

    def split(self, documents: list[Document]) -> Split:
        return split_groups(documents, duplicates(documents))

    def passages(self, document: Document) -> list[str]:
        return [digest(document.text)]

    def sequences(self, documents: list[Document], vocab: Vocab) -> Iterator[Sequence]:
        end = prefix.line_prefix(vocab)
        return (Sequence(end, as_tokens(vocab.encode(line.text) + end), line) for line in documents)

    def epoch(
        self,
        texts: list[Sequence],
        vocab: Vocab,
        recipe: Recipe,
        number: int,
        rng: np.random.Generator,
    ) -> Epoch:
        lines = (texts[i] for i in rng.permutation(len(texts)))
        pieces = [
            part for line in lines for part in cut(line.prefix, line.tokens, recipe.row_width, 1)
        ]
        return packed_epoch(pieces, recipe, rng)

    def sample(self, model: Model, seed: int) -> str:
        return prose_sample(model, "", seed)
