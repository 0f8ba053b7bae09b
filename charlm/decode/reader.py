"""A network's state over a prefix and a text of any length."""

from collections.abc import Sequence

import numpy as np

from charlm.model.load import Model
from charlm.model.network import POINTER_BIAS, select_rows
from charlm.model.vocab import Ids


def carried(context: int) -> int:
    """How much text a full context takes along when it starts again."""
    return context // 2


class Reader:
    """When the context is full, the prefix and the end of the text are read again.

    The model thus sees only what it saw in training, and the cost per character stays flat.

    `pointer_bias` is a logit bias for a model with a pointer: a value for each token of the prefix
    and the text. Its last value holds for all that follows.
    """

    def __init__(
        self,
        model: Model,
        prefix: Sequence[int],
        text: Sequence[int],
        pointer_bias: Sequence[float] = (),
    ) -> None:
        architecture = model.config.architecture
        self._bias = list(pointer_bias) if architecture.window else []
        self._network, self._context = model.network, architecture.context
        self._prefix = np.array([prefix], dtype=np.int64)
        self._prefill(np.array([text], dtype=np.int64))

    def _prefill(self, text: Ids) -> None:
        room = self._context - self._prefix.shape[1]
        if self._context and text.shape[1] > room:
            dropped = text.shape[1] - carried(room)
            text, first = text[:, dropped:], self._prefix.shape[1]
            del self._bias[first : min(first + dropped, len(self._bias) - 1)]
        tokens = np.hstack([self._prefix.repeat(len(text), 0), text])
        self._text = text
        state = self._network.start(len(text))
        if self._bias:
            bias = np.pad(np.array(self._bias, dtype=np.float32), (0, room), "edge")
            state[POINTER_BIAS] += bias[: self._context]
        self.logits, self.state = self._network.step(tokens, state)

    def select(self, rows: Ids) -> None:
        """Go on with these rows. One that is named twice forks."""
        self.logits, self._text = self.logits[rows], self._text[rows]
        self.state = select_rows(self.state, rows)

    def read(self, tokens: Ids) -> None:
        if self._context:
            self._text = np.concatenate([self._text, tokens], axis=1)
            if self._prefix.shape[1] + self._text.shape[1] > self._context:
                return self._prefill(self._text)
        self.logits, self.state = self._network.step(tokens, self.state)
