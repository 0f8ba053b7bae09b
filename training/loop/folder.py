"""A run's folder: the best checkpoint at the top, and under run/ what is never published."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save
from torch import Tensor

from charlm.model.checkpoint import FILES
from charlm.text.errors import CharlmError
from charlm.text.files import write_whole
from training.card import CARD, PLOT
from training.record import RECORD, Record

_RUN_FORMAT = 1


class Position(BaseModel):
    """How far a run has come."""

    step: int = 0
    epoch: int = 0
    row: int = 0  # the next one in the epoch
    seconds: float = 0.0
    tokens: int = 0
    loss_sum: float = 0.0  # of the steps since the last measurement
    improved: bool = False  # in this epoch
    flat_epochs: int = 0
    halvings: int = 0


class RunState(BaseModel):
    format_version: int = _RUN_FORMAT
    charlm: str = "0.1.0"  # the version that read the corpus
    corpus: str  # a digest, to refuse resuming on other text
    styles: list[str] | None = None  # of each book in turn; None: they are the books' own names
    record: Record
    position: Position = Position()


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._state = path / "run" / "state.safetensors"
        self._lock = path / "run" / "lock"

    @property
    def never_got_going(self) -> bool:
        """A run was stopped here before its first state was saved, so there is nothing to lose."""
        if self._state.exists() or not self._lock.exists() or (self.path / CARD).exists():
            return False
        return not any(measurement.step for measurement in Record.read(self.path).history)

    def require_free(self) -> None:
        if self._state.exists():
            raise CharlmError(
                f"{self.path} already holds a run: add --resume to go on with it, "
                "or choose another --out."
            )
        for name in () if self.never_got_going else (*FILES, RECORD, CARD, PLOT):
            if (self.path / name).exists():
                raise CharlmError(f"{self.path} already holds a {name}: choose another --out.")

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """So that two runs never write to one folder."""
        self._state.parent.mkdir(parents=True, exist_ok=True)
        try:
            held = FileLock(self._lock).acquire(timeout=0)
        except Timeout:
            raise CharlmError(f"Another run is writing to {self.path}.") from None
        with held:
            for left_by_a_kill in [
                *self.path.glob(".*.partial"),
                *self.path.glob("run/.*.partial"),
            ]:
                left_by_a_kill.unlink()
            yield

    def save_state(self, state: RunState, tensors: dict[str, Tensor]) -> None:
        write_whole(self._state, save(tensors, {"run": state.model_dump_json()}))
        lines = (measurement.model_dump_json() + "\n" for measurement in state.record.history)
        write_whole(self._state.with_name("metrics.jsonl"), "".join(lines))

    def read_state(self) -> RunState:
        if not self._state.exists():
            raise CharlmError(f"There is no run to resume in {self.path}.")
        try:
            with safe_open(self._state, "pt") as file:
                state = RunState.model_validate_json((file.metadata() or {}).get("run", ""))
        except (SafetensorError, ValidationError):
            raise CharlmError(
                f"{self._state} is damaged; --from {self.path} starts a new run from its weights."
            ) from None
        if state.format_version > _RUN_FORMAT:
            raise CharlmError(f"The run in {self.path} is from a newer charlm, so upgrade charlm.")
        return state

    def read_tensors(self) -> dict[str, Tensor]:
        return load_file(self._state)
