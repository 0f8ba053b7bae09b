"""A beam search on two cores, in two groups of beams.

Most of a small model's step, and all of the sampling, runs on one thread. So each core takes half
of the beams through the whole poem, and samples while the other is inside the network.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from queue import SimpleQueue
from typing import TypeVar

import numpy as np

from charlm.model.load import Model
from charlm.model.network import Network, State
from charlm.model.vocab import Floats, Ids

Result = TypeVar("Result")
# Holds an item while the turn is free. A Semaphore is slower, and a Lock would raise its own error
# when a group that was stopped in mid-step gives the turn back.
Turn = SimpleQueue[None]

_FEWEST = 8  # in a group; with fewer, a step is mostly its fixed cost, and the search too narrow


class _InTurns:
    """A network that hands the turn to the other group while it steps.

    Two groups that sample at once pass the interpreter's lock to and fro at every numpy call. Taking
    turns is a tenth faster.
    """

    def __init__(self, network: Network, turn: Turn) -> None:
        self._network, self._turn = network, turn
        self.memory, self.start, self.score = network.memory, network.start, network.score

    def step(self, tokens: Ids, state: State) -> tuple[Floats, State]:
        self._turn.put(None)
        stepped = self._network.step(tokens, state)
        self._turn.get()
        return stepped


def in_beam_groups(
    grow: Callable[[Model, int, np.random.Generator], Result],
    model: Model,
    count: int,
    rng: np.random.Generator,
) -> list[Result]:
    """`grow` is told its share of the beams. The shares are the same on any number of cores."""
    if count < 2 * _FEWEST:
        return [grow(model, count, rng)]
    turn = Turn()
    turn.put(None)
    shared = replace(model, network=_InTurns(model.network, turn))

    def group(rows: int, rng: np.random.Generator) -> Result:
        turn.get()
        try:
            return grow(shared, rows, rng)
        finally:
            turn.put(None)

    first, second = rng.spawn(2)
    with ThreadPoolExecutor(1) as pool:
        other = pool.submit(group, count // 2, second)
        return [group(count - count // 2, first), other.result()]
