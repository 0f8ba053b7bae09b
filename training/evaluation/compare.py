"""`eval`: several models on one test text, in one table."""

import math
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from charlm.decode.reader import Reader
from charlm.model.checkpoint import stored_files
from charlm.model.config import Kind
from charlm.model.load import Model, Opened
from charlm.model.source import Source
from charlm.text.errors import CharlmError
from training.corpus.documents import Document
from training.evaluation.held_back import HeldBack
from training.evaluation.scoring import mean_loss, token_losses
from training.kinds import KINDS
from training.record import Score

_RUN = 4  # passages in a row that the index must know; it claims single ones by chance
_OVERLAP_SHOWN_FROM = 0.002
_TIMED_STEPS = 100


@dataclass(frozen=True)
class TestText:
    name: str
    documents: list[Document]
    held_back_by: Path | None = None  # a run, whose index has this text although it never learnt it

    @classmethod
    def read(cls, path: Path, kind: Kind, encoding: str | None = None) -> "TestText":
        documents = [d for d in KINDS[kind].read([path], encoding).documents if d.text]
        if not documents:
            raise CharlmError(f"{path} has no {kind} text to test on.")
        return cls(path.resolve().name, documents)

    @classmethod
    def held_back(cls, models: list[Opened]) -> "TestText":
        """That of the last run among the models."""
        for source in (opened.source for opened in reversed(models)):
            if held_back := HeldBack.read(source.folder):
                return cls(
                    f"the held-back text of {source.name}", held_back.documents, source.folder
                )
        raise CharlmError(
            "Give --test FILE: only a run's own folder has its held-back text, and none of these does."
        )


@dataclass(frozen=True)
class Result:
    model: str
    nll: float
    perplexity: float
    unknown: float  # the share of the text that this model does not know
    scored: int  # tokens that every model in the table knows
    overlap: float  # the share of the text that this model was trained on, as far as it can tell
    parameters: int
    size: int  # bytes on disk
    memory: int
    speed: float  # tokens a second, for one text

    def score(self) -> Score:
        return Score(nll=round(self.nll, 4), unknown=round(self.unknown, 5))


def evaluate(models: list[Opened], test: TestText) -> list[Result]:
    first = models[0].model
    losses, overlaps = [], []
    for opened in models:
        model = opened.model
        if (model.config.kind, model.vocab.unit) != (first.config.kind, first.vocab.unit):
            raise CharlmError(
                f"{model.name} and {first.name} differ in kind or unit, so no loss compares them."
            )
        documents = KINDS[model.config.kind].in_script(test.documents, model.config.script)
        losses.append(token_losses(model, documents))
        is_own = opened.source.folder == test.held_back_by
        overlaps.append(0.0 if is_own else _overlap(model, documents))
    shared = ~np.isnan(losses).any(0)
    if not shared.any():
        raise CharlmError(
            f"Nothing in {test.name} is known to every model, so there is nothing to score."
        )

    results = []
    for opened, own, overlap in zip(models, losses, overlaps, strict=True):
        nll = mean_loss(own[shared])
        results.append(
            Result(
                model=opened.model.name,
                nll=nll,
                perplexity=math.exp(min(nll, 700)),
                unknown=float(np.isnan(own).mean()),
                scored=int(shared.sum()),
                overlap=overlap,
                parameters=opened.checkpoint.parameters,
                size=_size(opened.source),
                memory=opened.model.network.memory,
                speed=_speed(opened.model),
            )
        )
    return results


def _size(source: Source) -> int:
    files = stored_files(source.folder, source.name)
    return sum((source.folder / file).stat().st_size for file in files)


def _overlap(model: Model, documents: list[Document]) -> float:
    known = model.seen.has_lines(KINDS[model.config.kind].passage_prints(documents)[0])
    if len(known) < 2:
        return 0.0
    run = min(_RUN, len(known))
    begins_run = sliding_window_view(known, run).all(1)
    return float((np.convolve(begins_run, np.ones(run)) > 0).mean())


def _speed(model: Model) -> float:
    reader = Reader(model, [1], [])
    began = time.perf_counter()
    for _ in range(_TIMED_STEPS):
        reader.read(reader.logits.argmax(1)[:, None])
    return _TIMED_STEPS / (time.perf_counter() - began)


def overlap_notices(results: list[Result], test: TestText) -> list[str]:
    return [
        f"About {r.overlap:.1%} of {test.name} overlaps the training text of {r.model}, "
        "so its loss there is too low to go by."
        for r in results
        if r.overlap >= _OVERLAP_SHOWN_FROM
    ]


def table(results: list[Result]) -> str:
    rows = [
        ["model", "loss", "perplexity", "unknown", "parameters", "size MB", "memory MB", "tokens/s"]
    ]
    rows += [
        [
            r.model + " (overlaps)" * (r.overlap >= _OVERLAP_SHOWN_FROM),
            f"{r.nll:.3f}",
            f"{r.perplexity:,.1f}",
            f"{r.unknown:.2%}",
            f"{r.parameters:,}",
            f"{r.size / 1e6:.1f}",
            f"{r.memory / 1e6:.1f}",
            f"{r.speed:,.0f}",
        ]
        for r in results
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows
    )
