"""A run that goes on from its folder."""

import logging
from dataclasses import replace
from itertools import groupby

from charlm import __version__
from charlm.model import prefix
from charlm.model.checkpoint import Checkpoint
from charlm.model.seen import Seen
from charlm.model.vocab import Vocab
from charlm.text.errors import CharlmError
from training.corpus.documents import Document, count_characters
from training.evaluation.held_back import HeldBack
from training.kinds import KINDS
from training.loop.folder import RunFolder, RunState
from training.recipe import (
    BUDGETS,
    SHAPE,
    checked,
    overridden,
)
from training.record import Record
from training.run.job import Job, Run
from training.run.text import read_text, split_text

log = logging.getLogger(__name__)

_FREE = (*BUDGETS, "patience", "eval_every", "accumulate", "compile", "precision", "any_shape")
_SAME_TEXT = 0.8  # the share of passages, and of characters, that two readings have in common


def resume(job: Job, folder: RunFolder) -> Run:
    state, start = folder.read_state(), Checkpoint.read(job.out, str(job.out))
    record, kind, script = state.record, KINDS[job.kind], start.config.script
    # `auto` stays as it was settled when the run began, and so does the shape of a base model.
    fixed = SHAPE if record.base else ()
    chosen = {k: v for k, v in job.settings().items() if v != "auto" and k not in fixed}
    asked = chosen | {"kind": job.kind} | ({} if job.seed is None else {"seed": job.seed})
    begun = checked(record.settings).model_dump() | {"kind": start.config.kind, "seed": record.seed}
    for name, value in asked.items():
        if name not in _FREE and value != begun[name]:
            raise CharlmError(
                f"The run in {job.out} has {name} {begun[name]}, not {value}; "
                "a resumed run keeps its settings, all but the budget."
            )
    record.settings = overridden(record.settings, chosen)

    recipe = checked(record.settings | {"any_shape": True})  # its text was accepted when it began
    documents = _in_its_styles(read_text(job, recipe, script), state, start.vocab)
    data = split_text(job, recipe, script, documents)
    if data.digest() != state.corpus:
        if state.charlm == __version__ or not _is_known(documents, start, record):
            raise CharlmError(
                f"This is not the text that the run in {job.out} began on; "
                "--from trains a model further on new text."
            )
        log.warning(
            "charlm %s read this text a little differently; today's reading is used.", state.charlm
        )
        state.charlm, state.corpus = __version__, data.digest()
    log.info("Resuming at step %s.", f"{state.position.step:,}")
    held_back = HeldBack.read(job.out) or HeldBack.of(
        kind.to_validate(data.validation, recipe), None
    )
    return Run(start, data, state, held_back, resumed=True)


def _in_its_styles(documents: list[Document], state: RunState, vocab: Vocab) -> list[Document]:
    """Those that it began with, wherever the files lie now."""
    styles, known = iter(state.styles or []), prefix.books(vocab)
    named: list[Document] = []
    for book, chapters in groupby(documents, key=lambda document: document.book):
        style = next(styles, book if book in known else "")
        named += (d if d.style == style else replace(d, style=style) for d in chapters)
    return named


def _is_known(documents: list[Document], start: Checkpoint, record: Record) -> bool:
    """By the run's own index, since another version's digest cannot be made again."""
    prints, _ = KINDS[start.config.kind].passage_prints(documents)
    known = Seen(start.seen.lines[-1:]).has_lines(prints).sum()
    sizes = count_characters(documents), record.characters
    return min(sizes) >= _SAME_TEXT * max(sizes) and known >= _SAME_TEXT * len(prints)
