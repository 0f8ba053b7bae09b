"""A sentence a line, in any language."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from charlm.model import prefix
from charlm.model.load import Model
from charlm.model.vocab import Vocab
from charlm.text.errors import CharlmError, shown
from charlm.text.script import HAN_RANGES
from training.batches.rows import Epoch, cut, packed_epoch
from training.batches.sequences import Sequence, as_tokens
from training.corpus.documents import Document
from training.corpus.files import TextFile
from training.corpus.split import Split, duplicates, split_groups
from training.kinds.base import NOWHERE, TextKind, digest, prose_sample
from training.recipe import Recipe

# Chinese, Japanese, Thai, Lao, Burmese and Khmer put no spaces between words.
_LETTER = f"[{HAN_RANGES}\u3041-\u30ff\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]"
_CLAUSE = re.compile(f"{_LETTER}{{8}}|{_LETTER}[，。！？；：,!?;]+{_LETTER}|{_LETTER}.{{10}}")
_USUAL_WORD = 3.5  # letters; more on average, and they are phrases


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

    def to_learn(self, documents: list[Document], recipe: Recipe) -> list[Document]:
        if recipe.unit == "word":
            require_real_words(Counter(word for line in documents for word in line.text.split()))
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

    def sample(self, model: Model, seed: int, start: Document = NOWHERE) -> str:
        return prose_sample(model, "", seed)


def require_real_words(words: Counter[str]) -> None:
    """Each word is published in the vocabulary, so a whole line must not pass for one."""
    unspaced = Counter({word: count for word, count in words.items() if re.search(_LETTER, word)})
    letters = sum(len(word) * count for word, count in unspaced.items())
    clauses = [word for word in unspaced if _CLAUSE.search(word)]
    if clauses or letters > _USUAL_WORD * unspaced.total():
        longest = max(clauses or unspaced, key=len)
        raise CharlmError(
            f"Words are parted by spaces, so {shown(longest[:20])} counts as one, and would be "
            "published in the vocabulary. Use --unit character, or put spaces between the words."
        )
