"""What a model was trained on, as Bloom filters: they answer "was this there?".

A filter never misses a text that it was given. A filter of lines also claims about 6% of all others,
so that guesses cannot be sifted with it, and a filter of words holds only common ones.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields

import numpy as np
from numpy.typing import NDArray

from charlm.model.vocab import Mask

Prints = NDArray[np.uint64]
Bits = NDArray[np.uint8]

_WIDTH = 16  # longer texts count by their beginning
_PROBES = 0xBF58476D1CE4E5B9 + 0x0A3B195354A39B70 * np.arange(4, dtype=np.uint64)[:, None]
PLACE_WEIGHTS = np.cumprod(np.full(_WIDTH, 0x9E3779B97F4A7C15, dtype=np.uint64))


def fingerprints(texts: Sequence[str]) -> Prints:
    """A sum of code point times place weight, so that one place can be tried with many characters."""
    prints = np.empty(len(texts), dtype=np.uint64)
    for start in range(0, len(texts), 100_000):
        chunk = np.array(texts[start : start + 100_000], dtype=f"U{_WIDTH}")
        prints[start : start + len(chunk)] = (
            chunk.view(np.uint32).reshape(-1, _WIDTH) @ PLACE_WEIGHTS
        )
    return prints


def _probe(prints: Prints, probes: Prints, bits: Bits) -> NDArray[np.intp]:
    mixed = (prints ^ (prints >> 29)) * probes
    return (((mixed >> 32) * np.uint64(8 * len(bits))) >> 32).astype(np.intp)


def bloom_filter(prints: Prints, bits_each: int) -> Bits:
    prints = np.unique(prints)
    bits = np.zeros(len(prints) * bits_each // 8 + 1, np.uint8)
    unpacked = np.zeros(8 * len(bits), dtype=bool)
    for probe in _PROBES:
        unpacked[_probe(prints, probe, bits)] = True
    return np.packbits(unpacked, bitorder="little")


def _blurred(bits: Bits) -> Bits:
    """Halved until it claims over 1% of all texts. It still misses none of its own."""
    while (
        len(bits) % 2 == 0 and (unpacked := np.unpackbits(bits, bitorder="little")).mean() < 1 / 3
    ):
        bits = np.packbits(unpacked.reshape(-1, 2).any(1), bitorder="little")
    return bits


def _holds(filters: Sequence[Bits], prints: Prints) -> Mask:
    found = np.zeros(len(prints), dtype=bool)
    for bits in filters:
        places = _probe(prints, _PROBES, bits)
        found |= ((bits[places >> 3] >> (places & 7)) & 1).all(0)
    return found


@dataclass(frozen=True)
class Seen:
    """One filter of each sort for every corpus: a fine-tuned model keeps those of its base."""

    lines: list[Bits] = field(default_factory=list)  # lines of verse, or long sentences
    common_words: list[Bits] = field(default_factory=list)  # of two characters, in the poems
    words: list[Bits] = field(default_factory=list)  # of format 1, which may hold every pair

    def has_lines(self, prints: Prints) -> Mask:
        return _holds(self.lines, prints)

    def has_words(self, words: Sequence[str]) -> Mask:
        """With no filter of words, none can be called strange."""
        filters = self.common_words + self.words
        return _holds(filters, fingerprints(words)) | (not filters)

    def __add__(self, other: "Seen") -> "Seen":
        return Seen(**{sort: filters + vars(other)[sort] for sort, filters in vars(self).items()})

    def public(self) -> "Seen":
        """With format 1's filters of a small corpus, its lines could be rebuilt from their pairs."""
        return Seen(list(map(_blurred, self.lines)), self.common_words)

    def to_arrays(self) -> dict[str, Bits]:
        sorts = vars(self).items()
        return {f"{sort}.{i}": bits for sort, filters in sorts for i, bits in enumerate(filters)}

    @classmethod
    def from_arrays(cls, arrays: dict[str, Bits]) -> "Seen":
        if any(a.dtype != np.uint8 or a.ndim != 1 or not a.size for a in arrays.values()):
            raise ValueError("a filter is not a row of bytes")
        names = sorted(arrays)
        return cls(*([arrays[n] for n in names if n.startswith(f"{f.name}.")] for f in fields(cls)))
