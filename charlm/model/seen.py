"""What a model was trained on, as Bloom filters: they answer "was this there?" and hold no text.

A filter never misses a text that it was given, and claims a few that it was not.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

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
    # The floor makes false claims all but impossible for a small corpus.
    bits = np.zeros(max(len(prints) * bits_each // 8, min(len(prints) * 8 + 8, 100_000)), np.uint8)
    unpacked = np.zeros(8 * len(bits), dtype=bool)
    for probe in _PROBES:
        unpacked[_probe(prints, probe, bits)] = True
    return np.packbits(unpacked, bitorder="little")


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
    words: list[Bits] = field(default_factory=list)  # two-character words of the poems

    def has_lines(self, prints: Prints) -> Mask:
        return _holds(self.lines, prints)

    def has_words(self, words: Sequence[str]) -> Mask:
        return _holds(self.words, fingerprints(words))

    def __add__(self, other: "Seen") -> "Seen":
        return Seen(self.lines + other.lines, self.words + other.words)

    def to_arrays(self) -> dict[str, Bits]:
        sorts = {"lines": self.lines, "words": self.words}
        return {f"{sort}.{i}": bits for sort in sorts for i, bits in enumerate(sorts[sort])}

    @classmethod
    def from_arrays(cls, arrays: dict[str, Bits]) -> "Seen":
        if any(a.dtype != np.uint8 or a.ndim != 1 or not a.size for a in arrays.values()):
            raise ValueError("a filter is not a row of bytes")
        lines, words = (
            [arrays[name] for name in sorted(arrays) if name.startswith(sort)]
            for sort in ("lines.", "words.")
        )
        return cls(lines, words)
