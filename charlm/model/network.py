"""The interface of every model family. A network knows token ids and nothing of text."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from charlm.model.vocab import Floats, Ids

Weights = dict[str, NDArray[Any]]
State = dict[str, NDArray[Any]]  # every array has one row for each sequence
PAIR_KEYS = "pairs.lookup.known"  # among a Transformer's weights: first token * vocabulary + second
# In a pointer model's state: what is added to the pointer's logit for each place of the context.
POINTER_BIAS = "pointer.bias"


class Network(Protocol):
    memory: int  # bytes that its weights take once loaded

    def start(self, rows: int = 1) -> State:
        """The state of sequences that have read nothing."""

    def step(self, tokens: Ids, state: State) -> tuple[Floats, State]:
        """Read tokens [rows, n]; give the logits [rows, vocabulary] of what comes next."""

    def score(self, tokens: Ids) -> Floats:
        """The log-probability [rows, n - 1] of each token after the first, from a new state."""


def check_weights(weights: Weights, shapes: dict[str, tuple[int, ...]]) -> None:
    """Raises ValueError unless they are a trained network's weights of these shapes."""
    if shapes != {name: array.shape for name, array in weights.items()}:
        raise ValueError("the weights do not have the shapes that config.json describes")
    for name, array in weights.items():
        if name == PAIR_KEYS:
            if array.dtype != np.int64 or (np.diff(array) <= 0).any():
                raise ValueError("its pairs are not in order")
        elif array.dtype != np.float16:
            raise ValueError("some weights are not float16")
        # By the bits of the exponent, which is twenty times as fast as isfinite on float16.
        elif (array.view(np.uint16) & 0x7FFF).max(initial=0) >= 0x7C00:
            raise ValueError("some weights are not finite numbers")


def kv_cache(block: int) -> tuple[str, str]:
    """The names, in a Transformer's state, of a block's keys and values [rows, heads, past, size]."""
    return f"blocks.{block}.keys", f"blocks.{block}.values"


def select_rows(state: State, rows: Ids) -> State:
    """A row that is named twice forks."""
    return {name: array[rows] for name, array in state.items()}


def log_softmax(logits: Floats) -> Floats:
    shifted = logits - logits.max(-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(-1, keepdims=True))


def log_probs_of(tokens: Ids, logits: Floats) -> Floats:
    """Of one token for each row of logits [..., vocabulary]."""
    shifted = logits - logits.max(-1, keepdims=True)
    chosen = shifted.reshape(tokens.size, -1)[np.arange(tokens.size), tokens.ravel()]
    return chosen.reshape(tokens.shape) - np.log(np.exp(shifted, out=shifted).sum(-1))
