"""training.json: how a checkpoint was made. It is published, so it holds no text and no path."""

from pathlib import Path

from pydantic import BaseModel, ValidationError

from charlm.model.config import first_problem
from charlm.text.errors import CharlmError
from charlm.text.files import write_whole
from training.recipe import Settings

RECORD = "training.json"
LOCAL_BASE = "a local checkpoint"


class Measurement(BaseModel):
    """One validation. A line of metrics.jsonl."""

    step: int
    epoch: float
    minutes: float
    tokens: int  # learnt from so far
    training_loss: float | None  # since the last measurement, punctuation included
    validation_loss: float | None


class Score(BaseModel):
    """Held-out loss on a test file."""

    nll: float
    unknown: float


class Comparison(BaseModel):
    """Losses on the held-back text, over the tokens that both models know."""

    base: float
    tuned: float


class Record(BaseModel):
    data: str = ""  # the maintainer's description of the corpus and its licences
    license: str = "unknown"
    base: str | None = None  # a bundled model, a revision on the Hub, or LOCAL_BASE
    styles: list[str] = []  # its own, and those of its base that a maintainer named
    documents: int = 0
    characters: int = 0
    settings: Settings = {}
    seed: int = 0
    hardware: str = ""
    history: list[Measurement] = []
    score: Score | None = None
    comparison: Comparison | None = None
    samples: list[str] = []  # none of which recites the corpus

    @property
    def best(self) -> Measurement | None:
        """The measurement of the weights that were kept."""
        scored = [m for m in self.history if m.validation_loss is not None]
        return min(scored, key=lambda m: m.validation_loss or 0.0, default=None)

    def to_json(self) -> bytes:
        return self.model_dump_json(indent=1).encode() + b"\n"

    def save(self, folder: Path) -> None:
        write_whole(folder / RECORD, self.to_json())

    @classmethod
    def read(cls, folder: Path) -> "Record":
        """Empty for a checkpoint that came without one."""
        if not (folder / RECORD).exists():
            return cls()
        try:
            return cls.model_validate_json((folder / RECORD).read_bytes())
        except ValidationError as error:
            raise CharlmError(
                f"The model's {RECORD} is not valid ({first_problem(error)})."
            ) from None
