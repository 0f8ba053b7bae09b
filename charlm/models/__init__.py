"""The model families, behind one interface. A network knows token ids and nothing of text."""

from typing import Any, Protocol

from numpy.typing import NDArray

from charlm.config import Config
from charlm.vocab import Floats, Ids

Weights = dict[str, NDArray[Any]]
State = list[NDArray[Any]]  # every array has one row for each sequence
PAIR_KEYS = "pairs.lookup.known"  # among a Transformer's weights: first token * vocabulary + second


class Network(Protocol):
    memory: int  # bytes that its weights take once loaded

    def start(self, rows: int = 1) -> State:
        """The state of sequences that have read nothing."""

    def step(self, tokens: Ids, state: State) -> tuple[Floats, State]:
        """Read tokens [rows, n]; give the logits [rows, vocabulary] of what comes next."""

    def score(self, tokens: Ids) -> Floats:
        """The log-probability [rows, n - 1] of each token after the first, from a new state."""


def pick(state: State, rows: Ids) -> State:
    """The state of the given rows. A row that is named twice forks."""
    return [array[rows] for array in state]


def favouring(state: State, favour: Floats) -> State:
    """Has a pointer model heed each place of the context e ** favour times as much as it learnt to."""
    return [*state[:-1], state[-1] + favour]


def build_network(config: Config, weights: Weights) -> Network:
    """Raises ValueError if the weights are not those of this config."""
    if config.family == "ngram":
        from charlm.models.ngram import Ngram

        return Ngram(config, weights)
    if config.family == "transformer":
        from charlm.engine.runtime import Engine

        return Engine(config, weights)
    from charlm.models.neural import TorchNetwork, load_module

    return TorchNetwork(load_module(config, weights))
