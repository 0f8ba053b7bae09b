"""The text that a run validates on and never learns. It stays in the run's folder, unpublished."""

from pathlib import Path

import numpy as np
from pydantic import BaseModel, ValidationError

from charlm.model.load import Model
from charlm.text.errors import CharlmError
from charlm.text.files import write_whole
from training.corpus.documents import Document
from training.evaluation.scoring import mean_loss, token_losses
from training.record import Comparison

_FILE = Path("run", "held-back.json")


class HeldBack(BaseModel):
    documents: list[Document]
    # For each token, or None where the base does not know it. The base may be gone by the run's end.
    base_losses: list[float | None] = []

    @classmethod
    def of(cls, documents: list[Document], base: Model | None) -> "HeldBack":
        losses = token_losses(base, documents).tolist() if base and documents else []
        known = [round(loss, 4) if np.isfinite(loss) else None for loss in losses]
        return cls(documents=documents, base_losses=known)

    def compare(self, tuned: Model) -> Comparison | None:
        base = np.array(self.base_losses, dtype=np.float32)
        if np.isnan(base).all():
            return None
        own = token_losses(tuned, self.documents)[~np.isnan(base)]
        return Comparison(base=round(mean_loss(base), 4), tuned=round(mean_loss(own), 4))

    def save(self, folder: Path) -> None:
        if self.documents:
            write_whole(folder / _FILE, self.model_dump_json())

    @classmethod
    def read(cls, folder: Path) -> "HeldBack | None":
        if not (folder / _FILE).exists():
            return None
        try:
            return cls.model_validate_json((folder / _FILE).read_bytes())
        except ValidationError:
            raise CharlmError(f"{folder / _FILE} is damaged; delete it, and --resume.") from None
