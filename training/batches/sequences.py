"""A document as the tokens that a model reads, for training and for scoring alike."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from charlm.prosody.forms import Form
from training.corpus.documents import Document

Tokens = NDArray[np.int32]


@dataclass(slots=True, frozen=True)
class Sequence:
    """A poem, a line with its end symbol, or a whole book."""

    prefix: list[int]  # with no theme or style
    tokens: Tokens
    source: Document  # for a book, its first chapter
    form: Form | None = None


def as_tokens(ids: list[int]) -> Tokens:
    return np.array(ids, dtype=np.int32)
