"""A model with all that its folder says about it."""

from dataclasses import dataclass
from pathlib import Path

from charlm.checkpoint import Checkpoint
from charlm.model import Model, locate


@dataclass(frozen=True)
class Opened:
    folder: Path
    checkpoint: Checkpoint
    model: Model


def open_model(name: str | Path) -> Opened:
    folder, exact_name, _ = locate(name)
    checkpoint = Checkpoint.read(folder, exact_name)
    return Opened(folder, checkpoint, Model.of(checkpoint, exact_name))
