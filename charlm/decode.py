"""The one decode loop. Poems, novels and every interface consume it."""

from collections.abc import Iterator, Sequence
from typing import Protocol

import numpy as np

from charlm.model import Model
from charlm.models import favouring, pick
from charlm.sampler import Sampling, penalise, sample
from charlm.vocab import Floats, Ids, Mask


class Constraint(Protocol):
    """What a batch of candidates may write. All of them advance together."""

    rows: int

    @property
    def finished(self) -> bool: ...

    def allowed(self) -> Mask:
        """The tokens [rows or 1, vocabulary] that may come next; at least one in each row."""

    def repeats(self) -> Floats:
        """How hard the penalty bears on each token [rows or 1, vocabulary]; 0 if not recent."""

    def sampling(self, asked: Sampling) -> Sampling:
        """How the next token is drawn."""
        return asked

    def refuses(self, tokens: Ids) -> list[int]:
        """The rows that must draw again: for a rule too costly to try on every token beforehand."""
        return []

    def advance(self, tokens: Ids) -> Ids:
        """Take each row's token; give what is written for it [rows, n], with any forced mark."""


def carried(context: int) -> int:
    """How much text a full context takes along when it starts again."""
    return context // 2


class Reader:
    """A network's state over a prefix and a text of any length.

    When the context is full, the prefix and the end of the text are read again. The model thus
    sees only what it saw in training, and the cost per character stays flat.

    `favour` tells a model with a pointer how much to heed each token of the prefix and the text.
    Its last value holds for all that follows.
    """

    def __init__(
        self, model: Model, prefix: Sequence[int], text: Sequence[int], favour: Sequence[float] = ()
    ) -> None:
        self._favour = list(favour) if model.config.window else []
        self._network, self._context = model.network, model.config.context
        self._prefix = np.array([prefix], dtype=np.int64)
        self._restart(np.array([text], dtype=np.int64))

    def _restart(self, text: Ids) -> None:
        room = self._context - self._prefix.shape[1]
        if self._context and text.shape[1] > room:
            dropped = text.shape[1] - carried(room)
            text, first = text[:, dropped:], self._prefix.shape[1]
            del self._favour[first : min(first + dropped, len(self._favour) - 1)]
        tokens = np.hstack([self._prefix.repeat(len(text), 0), text])
        self._text = text
        state = self._network.start(len(text))
        if self._favour:
            favour = np.pad(np.array(self._favour, dtype=np.float32), (0, room), "edge")
            state = favouring(state, favour[: self._context])
        self.logits, self.state = self._network.step(tokens, state)

    def keep(self, rows: Ids) -> None:
        """Go on with these rows. One that is named twice forks."""
        self.logits, self._text = self.logits[rows], self._text[rows]
        self.state = pick(self.state, rows)

    def read(self, tokens: Ids) -> None:
        if self._context:
            self._text = np.concatenate([self._text, tokens], axis=1)
            if self._prefix.shape[1] + self._text.shape[1] > self._context:
                return self._restart(self._text)
        self.logits, self.state = self._network.step(tokens, self.state)


def decode(
    reader: Reader, constraint: Constraint, sampling: Sampling, rng: np.random.Generator
) -> Iterator[tuple[Ids, Floats]]:
    """Yield each row's next token, and the model's own logits that it was drawn from.

    Between two of them, the caller may `keep` other rows, in the reader and the constraint alike.
    """
    reader.keep(np.zeros(constraint.rows, dtype=np.int64))
    while not constraint.finished:
        logits = reader.logits
        penalised = penalise(logits, constraint.repeats(), sampling.penalty)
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
