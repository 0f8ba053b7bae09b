"""A module with its optimisers: one step of learning, and the state that resuming needs."""

import logging
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from charlm.model.vocab import Ids
from charlm.nn.module import LanguageModule
from training.batches.rows import LEARNT, START, Roles
from training.loop.machine import Machine
from training.recipe import Recipe

log = logging.getLogger(__name__)

# AdamW's rates beside Muon, as multiples of the recipe's rate.
_EMBEDDING_RATE, _HEAD_RATE, _SMALL_RATE = 10.0, 0.4, 0.5
_VALUE_RATE, _PAIR_RATE, _GATE_RATE = 5.0, 2.5, 0.1


class _Loss(nn.Module):
    """The summed loss. A module, so that compiling and DDP take in the head and the softmax."""

    def __init__(self, module: LanguageModule) -> None:
        super().__init__()
        self.module = module

    def forward(self, tokens: Tensor, starts: Tensor, targets: Tensor, learnt: Tensor) -> Tensor:
        return (self.module(tokens, starts, targets) * learnt).sum()


class Learner:
    def __init__(self, module: LanguageModule, recipe: Recipe, machine: Machine) -> None:
        self.module = module.to(machine.device)
        self.recipe, self.machine = recipe, machine
        self.optimizers = _optimizers(module, recipe)
        self._loss: nn.Module = _Loss(module)
        if machine.processes > 1:
            self._loss = DistributedDataParallel(self._loss, broadcast_buffers=False)
        self._forward: Callable[..., Tensor] = self._loss

    def precision(self) -> torch.autocast:
        enabled = self.recipe.precision == "bfloat16"
        return torch.autocast(self.machine.device.type, torch.bfloat16, enabled)

    def compile(self, tokens: Ids, roles: Roles) -> None:
        """Compile on a sample batch. Without a working C++ compiler, carry on uncompiled."""
        self._forward = torch.compile(self._loss, dynamic=False)
        try:
            self._gradients(tokens, roles)
        except torch._dynamo.exc.TorchDynamoException as error:
            log.warning("Training without torch.compile: %s", str(error).partition("\n")[0][:120])
            self._forward = self._loss

    def step(self, tokens: Ids, roles: Roles, rate_share: float) -> float:
        """Learn from the whole batch and give its mean loss. NaN leaves the weights as they were."""
        loss = self._gradients(tokens, roles)
        norm = nn.utils.clip_grad_norm_(self.module.parameters(), self.recipe.clip or torch.inf)
        if not torch.isfinite(norm):
            return float("nan")
        for optimizer in self.optimizers:
            for group in optimizer.param_groups:
                group["lr"] = group["peak"] * rate_share
            optimizer.step()
        return loss

    def _gradients(self, tokens: Ids, roles: Roles) -> float:
        machine = self.machine
        learnt = roles[:, 1:] == LEARNT
        count = max(int(learnt.sum()), 1)
        arrays = (tokens[:, :-1], roles[:, :-1] == START, tokens[:, 1:], learnt)
        own = np.arange(machine.rank, len(tokens), machine.processes)
        parts = np.array_split(own, self.recipe.accumulate)

        self.module.train()
        self.module.zero_grad()
        total = 0.0
        for part in parts:
            waits = isinstance(self._loss, DistributedDataParallel) and part is not parts[-1]
            with self._loss.no_sync() if waits else nullcontext():  # type: ignore[operator]
                with self.precision():
                    loss = self._forward(
                        *(torch.from_numpy(a[part]).to(machine.device) for a in arrays)
                    )
                (loss * (machine.processes / count)).backward()  # DDP averages; we want the sum
            total += loss.item()
        return machine.total(total)[0] / count

    def state(self) -> dict[str, Tensor]:
        tensors = {f"weights/{name}": p.detach() for name, p in self.module.named_parameters()}
        for i, optimizer in enumerate(self.optimizers):
            for number, entries in optimizer.state_dict()["state"].items():
                tensors |= {f"{i}/{number}/{key}": value for key, value in entries.items()}
        return {name: tensor.cpu().contiguous() for name, tensor in tensors.items()}

    @torch.no_grad()
    def restore(self, tensors: dict[str, Tensor]) -> None:
        for name, parameter in self.module.named_parameters():
            parameter.copy_(tensors[f"weights/{name}"])
        for i, optimizer in enumerate(self.optimizers):
            saved = optimizer.state_dict()
            for name, tensor in tensors.items():
                if name.startswith(f"{i}/"):
                    _, number, key = name.split("/")
                    saved["state"].setdefault(int(number), {})[key] = tensor
            optimizer.load_state_dict(saved)


def _optimizers(module: LanguageModule, recipe: Recipe) -> list[torch.optim.Optimizer]:
    rate, decay = recipe.rate, recipe.weight_decay
    if recipe.optimizer == "adam":
        everything = {"params": list(module.parameters()), "peak": rate}
        return [torch.optim.Adam([everything], weight_decay=decay, fused=True)]
    embedding, head = module.embedding.weight, module.head.weight
    body = {n: p for n, p in module.named_parameters() if p is not embedding and p is not head}

    def taken(ending: str) -> list[nn.Parameter]:
        return [body.pop(name) for name in list(body) if name.endswith(ending)]

    lookups = [
        ([] if embedding is head else [embedding], _EMBEDDING_RATE),
        (taken("values.weight"), _VALUE_RATE),
        (taken("pairs.table.weight"), _PAIR_RATE),
    ]
    gates = taken("gate.weight")
    groups: list[dict[str, Any]] = [
        {"params": [head], "peak": rate * _HEAD_RATE, "weight_decay": decay},
        {"params": [p for p in body.values() if p.ndim == 1], "peak": rate * _SMALL_RATE},
        *(
            {"params": table, "peak": rate * share, "weight_decay": recipe.table_decay / share}
            for table, share in lookups
        ),
        {"params": gates, "peak": rate * _GATE_RATE},
    ]
    groups = [group for group in groups if group["params"]]
    matrices = {"params": [p for p in body.values() if p.ndim == 2], "peak": rate}
    return [
        torch.optim.Muon([matrices], weight_decay=decay),
        torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.0, fused=True),
    ]
