"""`train`: from files of text to a checkpoint folder."""

import logging
import time
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from charlm import prefix
from charlm.checkpoint import Checkpoint
from charlm.config import OPTIONS, Config, Kind, first_problem
from charlm.errors import CharlmError, check_whole
from charlm.files import write_whole
from charlm.model import BUNDLED, Model, hub_name_of
from charlm.models.neural import load_module
from charlm.sampler import MAX_SEED
from charlm.script import Script
from charlm.vocab import Vocab
from training.card import card_files, check_license
from training.corpus import read_corpus
from training.corpus.documents import Document, count_characters
from training.corpus.prepare import Split, couplets_joined, distinct, in_script, index, split
from training.corpus.report import summary
from training.evaluate import TestText, evaluate, overlap_notices
from training.loop.display import Display
from training.loop.fit import Fit
from training.loop.folder import RunFolder, RunState
from training.loop.learner import Learner
from training.loop.machine import Machine, settled, this_machine
from training.loop.start import common_pairs, counted_weights, grown_weights, new_weights
from training.opened import open_model
from training.recipe import (
    BUDGETS,
    Recipe,
    Settings,
    checked,
    completed,
    overridden,
    read_preset,
)
from training.record import Measurement, Record
from training.samples import sample_text
from training.scoring import mean_loss, token_losses
from training.sequences import chapter_text

log = logging.getLogger(__name__)

MIN_CHARACTERS = 1000  # an n-gram takes less, and then counts all of it with no validation
MAX_PARAMETERS, MAX_NGRAMS = 1_000_000_000, 400_000_000
_SHAPE = ("family", "width", "layers", "heads", "embedding", "context", "script", *OPTIONS)
_FREE_ON_RESUME = (*BUDGETS, "patience", "eval_every", "accumulate", "compile", "precision")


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

    def settings(self) -> Settings:
        """What the preset and the flags say."""
        chosen = overridden(read_preset(self.preset) if self.preset else {}, self.flags)
        return checked(chosen).model_dump(include=set(chosen))


def train(job: Job) -> bool:
    """True in the process that wrote the folder."""
    folder, chosen = RunFolder(job.out), job.settings()
    license = check_license(job.license) if job.license else None
    test = TestText.read(job.test, job.kind) if job.test else None
    with this_machine() as machine:
        if not machine.leads:
            log.setLevel(logging.ERROR)
        start, data, state = (
            _resume(job, chosen, folder) if job.resume else _begin(job, chosen, folder, machine)
        )
        record, recipe = state.record, checked(state.record.settings)
        record.data, record.license, record.score = (
            job.data or record.data,
            license or record.license,
            None,
        )
        if recipe.batch < machine.processes * recipe.accumulate:
            raise CharlmError(
                "--batch must be at least --accumulate times the number of processes."
            )
        machine.total(0)  # every process has looked at the folder before one of them writes to it
        with folder.claimed() if machine.leads else nullcontext():
            if recipe.family != "ngram":
                learner = Learner(
                    load_module(start.config, start.weights, recipe.dropout), recipe, machine
                )
                if job.resume:
                    learner.restore(folder.read_tensors())
                Fit(start, learner, data, state, folder).run()
            elif machine.leads and not job.resume:
                _count(start, data, state, folder)
            if machine.leads:
                _finish(job.out, record, test)
    return machine.leads


def _finish(out: Path, record: Record, test: TestText | None) -> None:
    opened = open_model(out)
    if record.best:
        log.info(
            "Kept step %s, with validation loss %.3f.",
            f"{record.best.step:,}",
            record.best.validation_loss,
        )
    if test:
        results = evaluate([opened], test)
        record.score = results[0].score(test)
        log.info("Loss on %s: %.3f.", test.name, results[0].nll)
        for notice in overlap_notices(results, test):
            log.warning("%s", notice)
    record.save(out)
    for name, content in card_files(opened, record).items():
        write_whole(out / name, content)


def _begin(
    job: Job, chosen: Settings, folder: RunFolder, machine: Machine
) -> tuple[Checkpoint, Split, RunState]:
    folder.require_free()
    base, base_name = _read_base(job) if job.base else (None, None)
    if base:
        chosen = chosen | _shape(base)
    early = checked(chosen)
    if early.unit == "word" and job.kind != "lines":
        raise CharlmError("--unit word needs --kind lines.")
    script = None if job.kind == "lines" else early.script
    documents, data = _prepare(job, early, script)
    characters = count_characters(documents)
    settings = completed(job.kind, characters, chosen, bool(base))
    recipe = settled(checked(settings), characters, machine)

    if recipe.family == "ngram" and recipe.order * characters > MAX_NGRAMS:
        raise CharlmError(f"--order times the corpus's characters may be at most {MAX_NGRAMS:,}.")

    seed = check_whole("seed", job.seed or 0, 0, MAX_SEED)
    books = dict.fromkeys(document.book for document in documents if document.book)
    texts = (chapter_text(d) if job.kind == "novel" else d.text for d in data.training)
    vocab = Vocab.build(texts, prefix.symbols(job.kind, books), recipe.min_count, recipe.unit)
    if not vocab.counts:
        raise CharlmError(f"No token occurs {recipe.min_count} times: lower --min-count.")
    seen = index(documents, job.kind)
    if base:
        vocab, seen = base.vocab.merged(vocab), base.seen + seen
        log.info(
            "Added %s new tokens to the base model's.", len(vocab.counts) - len(base.vocab.counts)
        )
    pairs = np.zeros(0, dtype=np.int64)
    if recipe.pairs and not base:
        pairs = common_pairs(data.training, job.kind, vocab, recipe.pairs)
    sizes = recipe if base else recipe.model_copy(update={"pairs": len(pairs)})
    config = _config(sizes, job.kind, script, len(vocab))
    if base:
        weights = grown_weights(base, vocab, seed)
    else:
        weights = {} if recipe.family == "ngram" else new_weights(config, vocab, pairs, seed)
    start = Checkpoint(config, vocab, weights, seen)
    size = f" of {start.parameters:,} parameters" if weights else ""
    log.info(
        "Model: %s%s, %s tokens, on %s.", recipe.family, size, f"{len(vocab):,}", machine.describe()
    )

    record = Record(
        base=base_name,
        documents=len(documents),
        characters=characters,
        settings=recipe.model_dump(exclude_none=True),
        seed=seed,
        hardware=machine.describe(),
    )
    return start, data, RunState(corpus=data.digest(), record=record)


def _resume(job: Job, chosen: Settings, folder: RunFolder) -> tuple[Checkpoint, Split, RunState]:
    state = folder.read_state()
    start = Checkpoint.read(job.out, str(job.out))
    record = state.record
    # `auto` stays as it was settled when the run began, and so does the shape of a base model.
    fixed = _SHAPE if record.base else ()
    chosen = {k: v for k, v in chosen.items() if v != "auto" and k not in fixed}
    asked = chosen | {"kind": job.kind} | ({} if job.seed is None else {"seed": job.seed})
    begun = record.settings | {"kind": start.config.kind, "seed": record.seed}
    for name, value in asked.items():
        if name not in _FREE_ON_RESUME and value != begun.get(name):
            raise CharlmError(
                f"The run in {job.out} has {name} {begun.get(name)}, not {value}; "
                "a resumed run keeps its settings, all but the budget."
            )
    record.settings = overridden(record.settings, chosen)
    _, data = _prepare(job, checked(record.settings), start.config.script)
    if data.digest() != state.corpus:
        raise CharlmError(
            f"This is not the text that the run in {job.out} began on; "
            "--from trains a model further on new text."
        )
    log.info("Resuming at step %s.", f"{state.position.step:,}")
    return start, data, state


def _read_base(job: Job) -> tuple[Checkpoint, str]:
    assert job.base
    opened = open_model(job.base)
    opened.model.require(job.kind)
    base, name = opened.checkpoint, opened.model.name
    if base.config.family == "ngram":
        raise CharlmError("An n-gram cannot be fine-tuned: count both texts together.")
    for key, value in _shape(base).items():
        if job.flags.get(key, value) != value:
            raise CharlmError(f"{name} has {key} {value}, and fine-tuning cannot change that.")
    public = name in BUNDLED or hub_name_of(name)
    return base, name if public else "a local checkpoint"


def _shape(base: Checkpoint) -> Settings:
    config = base.config.model_dump(include=set(_SHAPE))
    shape = {name: value for name, value in config.items() if value or name in OPTIONS}
    return shape | {"unit": base.vocab.unit}


def _prepare(job: Job, recipe: Recipe, script: Script | None) -> tuple[list[Document], Split]:
    corpus = read_corpus(job.paths, job.kind, job.encoding)
    documents = distinct(in_script(corpus.documents, job.kind, script), job.kind)
    log.info("%s", summary(corpus, repeats=len(corpus.documents) - len(documents)))
    if job.kind == "poem" and len(joined := couplets_joined(documents)) < len(documents):
        log.info("Joined runs of couplets into poems of four and eight lines.")
        documents = joined
    characters = count_characters(documents)
    minimum = 1 if recipe.family == "ngram" else MIN_CHARACTERS
    if characters < minimum:
        raise CharlmError(
            f"The corpus has {characters:,} characters of {job.kind} text; the minimum is {minimum:,}."
        )
    data = split(documents, job.kind) if characters >= MIN_CHARACTERS else Split(documents, [])
    if not data.validation and recipe.family != "ngram":
        raise CharlmError(
            "The corpus has too few different documents to hold some out for validation; "
            "the minimum is 4 of like size (prose needs --kind novel)."
        )
    log.info(
        "Training on %s characters%s, validating on %s.",
        f"{count_characters(data.training):,}",
        f" in {script} script" if script else "",
        f"{count_characters(data.validation):,}",
    )
    return documents, data


def _config(recipe: Recipe, kind: Kind, script: Script | None, vocab_size: int) -> Config:
    block = (4 + 2 * recipe.expansion) * recipe.width**2
    tables = vocab_size * recipe.width * (1 + recipe.layers * recipe.shortcuts)
    if recipe.layers * block + tables > MAX_PARAMETERS:
        raise CharlmError(f"That model is over the limit of {MAX_PARAMETERS:,} parameters.")
    try:
        return Config.of_family(
            recipe.family, recipe.model_dump(), kind=kind, script=script, vocab_size=vocab_size
        )
    except ValidationError as error:
        raise CharlmError(f"Bad setting: {first_problem(error)}.") from None


def _count(start: Checkpoint, data: Split, state: RunState, folder: RunFolder) -> None:
    began = time.monotonic()
    checkpoint = replace(start, weights=counted_weights(start.config, start.vocab, data.training))
    model = Model.of(checkpoint, str(folder.path))
    measurement = Measurement(
        step=0,
        epoch=1,
        minutes=(time.monotonic() - began) / 60,
        tokens=sum(start.vocab.counts.values()),
        training_loss=None,
        validation_loss=mean_loss(token_losses(model, data.validation))
        if data.validation
        else None,
    )
    state.record.history.append(measurement)
    checkpoint.save(folder.path)
    state.record.save(folder.path)
    folder.save_state(state, {})
    Display(shown=True).measured(measurement, False, sample_text(model))
