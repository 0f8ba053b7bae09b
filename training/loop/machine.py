"""Where a run computes: the device, its precision, and the other processes under torchrun."""

import ctypes
import math
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
import torch.distributed as dist

from training.recipe import Recipe, Settings


@dataclass(frozen=True)
class Machine:
    device: torch.device
    rank: int = 0
    processes: int = 1

    @property
    def leads(self) -> bool:
        """Only one process writes files and reports."""
        return self.rank == 0

    def has_fast_bfloat16(self) -> bool:
        if self.device.type == "cuda":
            return bool(torch.cuda.is_bf16_supported(including_emulation=False))
        features = torch.cpu.get_capabilities()
        return self.device.type == "cpu" and bool(
            features.get("avx512_bf16") or features.get("amx_bf16")
        )

    def describe(self) -> str:
        if self.device.type == "cuda":
            name = torch.cuda.get_device_name(self.device)
        elif self.device.type == "mps":
            name = "Apple MPS"
        else:
            cpu = torch.cpu.get_capabilities().get("cpu_name") or platform.machine()
            name = f"{(n := torch.get_num_threads())} CPU thread{'s' * (n > 1)} ({cpu})"
        return name if self.processes == 1 else f"{self.processes} × {name}"

    def total(self, *values: float) -> list[float]:
        """Each value summed over the processes, so that all of them decide alike."""
        if self.processes == 1:
            return list(values)
        sums = torch.tensor(values, dtype=torch.float64, device=self.device)
        dist.all_reduce(sums)
        return [float(value) for value in sums]


def settled(recipe: Recipe, characters: int, machine: Machine) -> Recipe:
    """With every `auto` decided, so that a resumed run computes as it did before."""
    tokens = min(
        (recipe.steps or math.inf) * recipe.batch * recipe.context,
        (recipe.epochs or math.inf) * characters,
        (recipe.minutes or math.inf) * 600_000,
    )
    # Compiling takes a minute and halves a Transformer's step; it cannot see into torch's RNNs.
    pays = recipe.family == "transformer" and tokens > 1_500_000 and machine.device.type != "mps"
    decided = {
        "compile": "on" if pays else "off",
        "precision": "bfloat16" if machine.has_fast_bfloat16() else "float32",
    }
    update: Settings = {k: v for k, v in decided.items() if getattr(recipe, k) == "auto"}
    return recipe.model_copy(update=update | {"heads": recipe.heads or max(1, recipe.width // 64)})


@contextmanager
def this_machine() -> Iterator[Machine]:
    _keep_freed_memory()
    processes = int(os.environ.get("WORLD_SIZE", 1))
    if torch.cuda.is_available():
        device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
        torch.cuda.set_device(device)
    else:
        device = torch.device("mps" if torch.mps.is_available() and processes == 1 else "cpu")
    if processes == 1:
        yield Machine(device)
        return
    dist.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield Machine(device, dist.get_rank(), processes)
    finally:
        dist.destroy_process_group()


def _keep_freed_memory() -> None:
    """glibc hands large blocks back at once, and every step then faults its tensors in anew."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        for option in (trim_threshold, mmap_threshold):
            ctypes.CDLL(None).mallopt(option, 2**30)
