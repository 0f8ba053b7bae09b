"""The one decode loop. Poems, novels and every interface consume it."""

from collections.abc import Iterator
from typing import Protocol

import numpy as np

from charlm.decode.reader import Reader
from charlm.decode.sampler import Sampling, penalise, sample
from charlm.model.vocab import Floats, Ids, Mask


class Constraint(Protocol):
    """What a batch of beams may write. All of them advance together."""

    rows: int

    @property
    def finished(self) -> bool: ...

    def allowed(self) -> Mask:
        """The tokens [rows or 1, vocabulary] that may come next; at least one in each row."""

    def repeats(self) -> Floats:
        """How hard the penalty bears on each token [rows or 1, vocabulary]; 0 if not recent."""

    def biased(self, logits: Floats) -> Floats:
        """With any logit bias."""
        return logits

    def sampling(self, asked: Sampling) -> Sampling:
        """How the next token is drawn."""
        return asked

    def refuses(self, tokens: Ids) -> list[int]:
        """The rows that must draw again: for a rule too costly to try on every token beforehand."""
        return []

    def advance(self, tokens: Ids) -> Ids:
        """Take each row's token; give what is written for it [rows, n], with any forced mark."""


def decode(
    reader: Reader, constraint: Constraint, sampling: Sampling, rng: np.random.Generator
) -> Iterator[tuple[Ids, Floats]]:
    """Yield each row's next token, and the model's own logits that it was drawn from.

    Between two of them, the caller may `select` other rows, in the reader and the constraint alike.
    """
    reader.select(np.zeros(constraint.rows, dtype=np.int64))
    while not constraint.finished:
        logits = reader.logits
        penalised = penalise(constraint.biased(logits), constraint.repeats(), sampling.penalty)
        written = constraint.advance(_draw(penalised, constraint, sampling, rng))
        if not constraint.finished:
            reader.read(written)
        yield written[:, 0], logits


def _draw(
    logits: Floats, constraint: Constraint, sampling: Sampling, rng: np.random.Generator
) -> Ids:
    allowed, sampling = constraint.allowed(), constraint.sampling(sampling)
    tokens = sample(logits, allowed, sampling, rng)
    while rows := constraint.refuses(tokens):
        allowed = np.broadcast_to(allowed, logits.shape).copy()
        allowed[rows, tokens[rows]] = False
        # Only a toy vocabulary can run out; the text must still end.
        if not (rows := [row for row in rows if allowed[row].any()]):
            break
        tokens[rows] = sample(logits[rows], allowed[rows], sampling, rng)
    return tokens
