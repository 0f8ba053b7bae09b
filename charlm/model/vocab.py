"""The tokens that a model knows: special symbols first, then characters (or words) by frequency."""

import hashlib
import json
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from charlm.text.script import BLANK, is_han

Unit = Literal["character", "word"]
Ids = NDArray[np.int64]
Mask = NDArray[np.bool_]
Floats = NDArray[np.float32]

UNKNOWN = "<unknown>"
UNKNOWN_ID = 0


def split_tokens(text: str, unit: Unit) -> Sequence[str]:
    return text.split() if unit == "word" else text


class Vocab:
    def __init__(
        self, symbols: Sequence[str], counts: dict[str, int], unit: Unit = "character"
    ) -> None:
        """`counts` gives each ordinary token, in order, with its count in the training text."""
        if list(symbols[:1]) != [UNKNOWN]:
            raise ValueError(f"the first symbol must be {UNKNOWN}")
        self.symbols = list(symbols)
        self.counts = counts
        self.unit: Unit = unit
        self.tokens = [*symbols, *counts]
        # Two tables, so that a user who types "<end>" has typed a word and no symbol.
        self.symbol_ids = {symbol: i for i, symbol in enumerate(symbols)}
        self.ids = {token: i for i, token in enumerate(counts, len(symbols))}

    @classmethod
    def build(
        cls, texts: Iterable[str], symbols: Sequence[str], min_count: int, unit: Unit = "character"
    ) -> "Vocab":
        counts: Counter[str] = Counter()
        for text in texts:
            counts.update(split_tokens(text, unit))
        del counts[BLANK]
        ranked = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
        return cls([UNKNOWN, *symbols], {t: n for t, n in ranked if n >= min_count}, unit)

    def merged(self, other: "Vocab") -> "Vocab":
        """This vocabulary, then what only the other has."""
        counts = Counter(self.counts)
        counts.update(other.counts)
        return Vocab(list(dict.fromkeys(self.symbols + other.symbols)), dict(counts), self.unit)

    def __len__(self) -> int:
        return len(self.tokens)

    def encode(self, text: str) -> list[int]:
        return [self.ids.get(token, UNKNOWN_ID) for token in split_tokens(text, self.unit)]

    def mask(self, tokens: Iterable[str]) -> Mask:
        mask = np.zeros(len(self), dtype=bool)
        mask[[self.ids[token] for token in tokens if token in self.ids]] = True
        return mask

    @cached_property
    def ordinary(self) -> Mask:
        return self.mask(self.counts)

    @cached_property
    def han(self) -> Mask:
        return self.mask(filter(is_han, self.counts))

    @cached_property
    def punctuation(self) -> Mask:
        """Marks, spaces and the paragraph break."""
        return self.mask(
            token
            for token in self.counts
            if all(unicodedata.category(c)[0] in "PZC" for c in token)
        )

    @cached_property
    def log_frequencies(self) -> Floats:
        counts = np.array([0] * len(self.symbols) + list(self.counts.values())) + 1.0
        return np.log(counts / counts.sum()).astype(np.float32)

    @cached_property
    def digest(self) -> str:
        """Stored with the weights, to tell apart vocabularies of the same size."""
        return hashlib.sha256(json.dumps(self.tokens).encode()).hexdigest()

    def to_json(self) -> str:
        record = {
            "unit": self.unit,
            "symbols": self.symbols,
            "tokens": list(self.counts),
            "counts": list(self.counts.values()),
        }
        return json.dumps(record, ensure_ascii=False) + "\n"
