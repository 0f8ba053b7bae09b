"""What the 唐 and 宋 poems show of usage: stock words, and characters that go together."""

from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files
from itertools import accumulate, chain
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load

Floats = NDArray[np.float32]


def words_of(lines: Sequence[str]) -> Iterator[str]:
    return (line[i : i + 2] for line in lines for i in range(len(line) - 1))


@cache
def _arrays() -> dict[str, NDArray[Any]]:
    return load(files("charlm.prosody").joinpath("data/usage.safetensors").read_bytes())


@cache
def stock_words() -> dict[str, float]:
    """The commonest words, each with the share of lines that hold it."""
    words = ("".join(map(chr, pair)) for pair in _arrays()["words"].tolist())
    return dict(zip(words, _arrays()["word_rates"].tolist(), strict=True))


@cache
def _table(prefix: str) -> tuple[dict[str, int], Floats]:
    points, vectors = _arrays()[f"{prefix}characters"], _arrays()[f"{prefix}vectors"]
    rows = {chr(point): row for row, point in enumerate(points.tolist())}
    return rows, np.pad(vectors, ((0, 1), (0, 0))) / np.float32(127)  # the last: unknown


def _vectors(prefix: str, text: str) -> Floats:
    rows, vectors = _table(prefix)
    return vectors[[rows.get(character, -1) for character in text]]


def word_classes(text: str) -> Floats:
    """A vector for each character. Those of characters that face each other in couplets are alike."""
    return _vectors("", text)


def parallelism(first: str, second: str) -> float:
    """From about 0 for unrelated lines to 1, by how alike the facing characters are in class."""
    alike = (word_classes(first) * word_classes(second)).sum(1)
    return float(alike[[x != y for x, y in zip(first, second, strict=True)]].sum() / len(first))


def scenes_of(poems: Sequence[Sequence[str]]) -> Floats:
    """What each line speaks of [poems, lines, features]. The poems have one shape."""
    vectors = _vectors("scene_", "".join(chain(*poems)))
    starts = [0, *accumulate(map(len, poems[0][:-1]))]
    return np.add.reduceat(vectors.reshape(len(poems), -1, vectors.shape[1]), starts, axis=1)


def cohesion(scenes: Floats) -> Floats:
    """How much the characters of a poem's different lines belong to one scene: about 0 by chance."""
    return (np.square(scenes.sum(1)).sum(1) - np.square(scenes).sum((1, 2))) / 2


def affinity(theme: str, scenes: Floats) -> Floats:
    """The same, between each poem and the average character of a theme."""
    return scenes.sum(1) @ _vectors("scene_", theme).sum(0) / max(len(theme), 1)
