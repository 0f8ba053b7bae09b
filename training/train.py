"""`train`: from files of text to a checkpoint folder."""

import logging
import time
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from charlm.decode.sampler import MAX_SEED
from charlm.model.checkpoint import Checkpoint
from charlm.model.config import (
    FORMAT_VERSION,
    OPTIONS,
    Architecture,
    Config,
    Kind,
    Offers,
    first_problem,
)
from charlm.model.load import Model, open_model
from charlm.model.vocab import Vocab
from charlm.nn.export import export_graphs
from charlm.nn.weights import load_module
from charlm.text.errors import CharlmError, check_whole
from charlm.text.files import write_whole
from charlm.text.script import Script
from training.card import card_files
from training.corpus.documents import Document, count_characters
from training.corpus.report import summary
from training.corpus.split import Split
from training.evaluation.compare import TestText, evaluate, overlap_notices
from training.evaluation.scoring import mean_loss, token_losses
from training.kinds import KINDS
from training.licenses import check_license
from training.loop.display import Display
from training.loop.fit import Fit
from training.loop.folder import RunFolder, RunState
from training.loop.learner import Learner
from training.loop.machine import Machine, settled, this_machine
from training.loop.start import common_pairs, counted_weights, grown_weights, new_weights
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
            logging.getLogger("training").setLevel(logging.ERROR)
        start, data, state = (
            _resume(job, chosen, folder) if job.resume else _begin(job, chosen, folder, machine)
        )
        record, recipe = state.record, checked(state.record.settings)
        record.data, record.score = job.data or record.data, None
        record.license = license or record.license
        if recipe.batch < machine.processes * recipe.accumulate:
            raise CharlmError(
                "--batch must be at least --accumulate times the number of processes."
            )
        machine.total(0)  # every process has looked at the folder before one of them writes to it
        with folder.claimed() if machine.leads else nullcontext():
            if recipe.family != "ngram":
                module = load_module(start.config.architecture, start.weights, recipe.dropout)
                learner = Learner(module, recipe, machine)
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
    kind, early = KINDS[job.kind], checked(chosen)
    if early.unit == "word" and kind.chinese:
        raise CharlmError("--unit word needs --kind lines.")
    script = early.script if kind.chinese else None
    documents, data = _prepare(job, early, script)
    characters = count_characters(documents)
    settings = completed(kind.defaults, characters, chosen, bool(base))
    recipe = settled(checked(settings), characters, machine)

    if recipe.family == "ngram" and recipe.order * characters > MAX_NGRAMS:
        raise CharlmError(f"--order times the corpus's characters may be at most {MAX_NGRAMS:,}.")

    seed = check_whole("seed", job.seed or 0, 0, MAX_SEED)
    texts = map(kind.whole_text, data.training)
    vocab = Vocab.build(texts, kind.symbols(documents), recipe.min_count, recipe.unit)
    if not vocab.counts:
        raise CharlmError(f"No token occurs {recipe.min_count} times: lower --min-count.")
    seen = kind.index(documents)
    if base:
        vocab, seen = base.vocab.merged(vocab), base.seen + seen
        log.info(
            "Added %s new tokens to the base model's.", len(vocab.counts) - len(base.vocab.counts)
        )
    pairs = np.zeros(0, dtype=np.int64)
    if recipe.pairs and not base:
        pairs = common_pairs(data.training, kind, vocab, recipe.pairs)
    sizes = recipe if base else recipe.model_copy(update={"pairs": len(pairs)})
    config = _config(sizes, job.kind, script, len(vocab))
    if base:
        weights = grown_weights(base, vocab, seed)
    else:
        weights = (
            {} if recipe.family == "ngram" else new_weights(config.architecture, vocab, pairs, seed)
        )
    start = Checkpoint(config, vocab, weights, seen, export_graphs(config))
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
    if base.config.architecture.family == "ngram":
        raise CharlmError("An n-gram cannot be fine-tuned: count both texts together.")
    for key, value in _shape(base).items():
        if job.flags.get(key, value) != value:
            raise CharlmError(f"{name} has {key} {value}, and fine-tuning cannot change that.")
    return base, "a local checkpoint" if opened.source.origin == "folder" else name


def _shape(base: Checkpoint) -> Settings:
    every = base.config.architecture.model_dump(include=set(_SHAPE)) | {
        "script": base.config.script
    }
    shape = {name: value for name, value in every.items() if value or name in OPTIONS}
    return shape | {"unit": base.vocab.unit}


def _prepare(job: Job, recipe: Recipe, script: Script | None) -> tuple[list[Document], Split]:
    kind = KINDS[job.kind]
    corpus = kind.read(job.paths, job.encoding)
    documents = kind.distinct(kind.in_script(corpus.documents, script))
    log.info("%s", summary(corpus, repeats=len(corpus.documents) - len(documents)))
    documents = kind.to_learn(documents, recipe)
    characters = count_characters(documents)
    minimum = 1 if recipe.family == "ngram" else MIN_CHARACTERS
    if characters < minimum:
        raise CharlmError(
            f"The corpus has {characters:,} characters of {job.kind} text; the minimum is {minimum:,}."
        )
    data = kind.split(documents) if characters >= MIN_CHARACTERS else Split(documents, [])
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
        return Config(
            format_version=FORMAT_VERSION,
            kind=kind,
            script=script,
            architecture=Architecture.of_family(recipe.family, recipe.model_dump(), vocab_size),
            offers=Offers(examples=recipe.examples, themes=recipe.themes),
        )
    except ValidationError as error:
        raise CharlmError(f"Bad setting: {first_problem(error)}.") from None


def _count(start: Checkpoint, data: Split, state: RunState, folder: RunFolder) -> None:
    began = time.monotonic()
    kind = KINDS[start.config.kind]
    counts = counted_weights(start.config.architecture, start.vocab, kind, data.training)
    checkpoint = replace(start, weights=counts)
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
    Display(shown=True).measured(measurement, False, kind.sample(model, 0))
