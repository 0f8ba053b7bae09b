"""A training step of the `default` preset against its matrix products alone, by corpus size.

python -m benchmarks.step
"""

from typing import Any

import numpy as np
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from benchmarks.timing import seconds
from charlm.model.config import Architecture
from charlm.nn.weights import new_module
from training.batches.rows import LEARNT
from training.kinds import KINDS
from training.loop.learner import Learner
from training.loop.machine import Machine, settled, this_machine
from training.recipe import checked, completed, read_preset

CORPORA = {100_000: 2500, 1_000_000: 4000, 15_000_000: 6200}  # characters: a typical vocabulary
PRODUCTS = {torch.ops.aten.mm, torch.ops.aten.bmm, torch.ops.aten.addmm}


class Products(TorchDispatchMode):
    """Records every product, forward, backward and in the optimiser, to run them again alone."""

    def __init__(self) -> None:
        super().__init__()
        self.calls: list[Any] = []

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func.overloadpacket in PRODUCTS:
            self.calls.append((func, args, kwargs or {}))
        return func(*args, **kwargs or {})

    @torch.no_grad()
    def replay(self, _: int) -> None:
        for func, args, kwargs in self.calls:
            func(*args, **kwargs)


def measure(characters: int, vocab_size: int, machine: Machine) -> None:
    settings = completed(
        KINDS["novel"].defaults, characters, read_preset("default"), fine_tuning=False
    )
    recipe = settled(checked(settings), characters, machine)
    architecture = Architecture.of_family("transformer", recipe.model_dump(), vocab_size)
    learner = Learner(new_module(architecture, recipe.dropout), recipe, machine)
    tokens = np.random.default_rng(0).integers(vocab_size, size=(recipe.batch, recipe.context + 1))
    roles = np.full(tokens.shape, LEARNT, dtype=np.int8)
    with Products() as products:
        learner.step(tokens, roles, 1.0)
    if recipe.compile == "on":
        learner.compile(tokens, roles)
    step, alone = seconds(lambda _: learner.step(tokens, roles, 0.1)), seconds(products.replay)
    print(
        f"{characters:,} characters, {recipe.width} x {recipe.layers}, compile {recipe.compile}: "
        f"{step * 1e3:.0f} ms a step, {alone * 1e3:.0f} for its products ({step / alone:.2f}x)"
    )


if __name__ == "__main__":
    with this_machine() as here:
        for corpus in CORPORA.items():
            measure(*corpus, here)
