"""What `train` was asked to do, and a run that is ready to do it."""

from dataclasses import dataclass
from pathlib import Path

from charlm.model.checkpoint import Checkpoint
from charlm.model.config import (
    Kind,
)
from training.corpus.split import Split
from training.evaluation.held_back import HeldBack
from training.loop.folder import RunState
from training.recipe import (
    Settings,
    checked,
    overridden,
    read_preset,
)


@dataclass(frozen=True)
class Job:
    paths: list[Path]
    kind: Kind
    out: Path
    flags: Settings
    preset: str | None = None
    base: str | None = None
    resume: bool = False
    seed: int | None = None
    encoding: str | None = None
    data: str = ""
    license: str | None = None
    test: Path | None = None
    styles: list[str] | None = None  # one for each path

    def settings(self) -> Settings:
        """What the preset and the flags say."""
        chosen = overridden(read_preset(self.preset) if self.preset else {}, self.flags)
        return checked(chosen).model_dump(include=set(chosen))


@dataclass(frozen=True)
class Run:
    start: Checkpoint
    data: Split
    state: RunState
    held_back: HeldBack
    resumed: bool
