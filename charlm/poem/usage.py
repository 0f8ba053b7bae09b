"""What the 唐 and 宋 poems show of usage: stock words, and characters that answer each other."""

from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files

import numpy as np
from safetensors.numpy import load

from charlm.models import Weights
from charlm.vocab import Floats


def words_of(lines: Sequence[str]) -> Iterator[str]:
    return (line[i : i + 2] for line in lines for i in range(len(line) - 1))


def middle_couplets(lines: Sequence[str]) -> list[tuple[str, str]]:
    """The couplets of a 律诗 that should be parallel; a 绝句 has none."""
    return [(lines[i], lines[i + 1]) for i in range(2, len(lines) - 2, 2)]


@cache
def _arrays() -> Weights:
    return load(files("charlm.poem").joinpath("data/usage.safetensors").read_bytes())


@cache
def stock_words() -> dict[str, float]:
    """The commonest words, each with the share of lines that hold it."""
    words = ("".join(map(chr, pair)) for pair in _arrays()["words"].tolist())
    return dict(zip(words, _arrays()["word_rates"].tolist(), strict=True))


@cache
def _vectors() -> tuple[dict[str, int], Floats]:
    rows = {chr(point): row for row, point in enumerate(_arrays()["characters"].tolist())}
    return rows, np.pad(_arrays()["vectors"], ((0, 1), (0, 0))) / np.float32(
        127
    )  # the last: unknown


def parallelism(first: str, second: str) -> float:
    """From about 0 for unrelated lines to 1, by how alike the facing characters are in class."""
    rows, vectors = _vectors()
    a, b = (vectors[[rows.get(character, -1) for character in line]] for line in (first, second))
    return float(
        (a * b).sum(1)[[x != y for x, y in zip(first, second, strict=True)]].sum() / len(first)
    )
