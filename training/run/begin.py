"""A new run: from nothing, or from a base model."""

import logging
from itertools import groupby

from pydantic import ValidationError

from charlm import __version__
from charlm.decode.sampler import MAX_SEED
from charlm.model import prefix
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
from charlm.model.load import Opened, open_model
from charlm.model.vocab import Vocab
from charlm.nn.export import export_graphs
from charlm.text.errors import CharlmError, check_whole
from charlm.text.script import Script
from training.corpus.documents import Document, count_characters, styles_of
from training.corpus.novels.titles import is_title
from training.evaluation.held_back import HeldBack
from training.kinds import KINDS
from training.loop.folder import RunFolder, RunState
from training.loop.machine import Machine, settled
from training.loop.start import common_pairs, deepened, grown_weights, new_weights
from training.recipe import (
    SHAPE,
    Recipe,
    Settings,
    checked,
    completed,
)
from training.record import LOCAL_BASE, Record
from training.run.job import Job, Run
from training.run.text import read_text, split_text

log = logging.getLogger(__name__)

MAX_PARAMETERS, MAX_NGRAMS = 1_000_000_000, 400_000_000


def begin(job: Job, folder: RunFolder, machine: Machine) -> Run:
    folder.require_free()
    base = _open_base(job, job.base) if job.base else None
    chosen = job.settings() | (_shape(base.checkpoint, job) if base else {})
    kind, early = KINDS[job.kind], checked(chosen)
    if early.unit == "word" and kind.chinese:
        raise CharlmError("--unit word needs --kind lines.")
    script = early.script if kind.chinese else None
    documents = read_text(job, early, script)
    data, characters = split_text(job, early, script, documents), count_characters(documents)
    _tell_styles(documents)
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
        old = base.checkpoint
        vocab, seen = old.vocab.merged(vocab), old.seen + seen
        log.info(
            "Added %s new tokens to the base model's.", len(vocab.counts) - len(old.vocab.counts)
        )
        config = _config(recipe, job.kind, script, len(vocab))
        weights = deepened(
            grown_weights(old, vocab, seed), old.config.architecture.layers, recipe.layers
        )
    else:
        pairs = common_pairs(data.training, kind, vocab, recipe.pairs)
        config = _config(
            recipe.model_copy(update={"pairs": len(pairs)}), job.kind, script, len(vocab)
        )
        counted = recipe.family == "ngram"
        weights = {} if counted else new_weights(config.architecture, vocab, pairs, seed)
    start = Checkpoint(config, vocab, weights, seen, export_graphs(config))
    size = f" of {start.parameters:,} parameters" if weights else ""
    log.info(
        "Model: %s%s, %s tokens, on %s.", recipe.family, size, f"{len(vocab):,}", machine.describe()
    )

    record = Record(
        base=(LOCAL_BASE if base.source.origin == "folder" else base.source.name) if base else None,
        styles=(_named_styles(base) if base else []) + styles_of(documents),
        documents=len(documents),
        characters=characters,
        settings=recipe.model_dump(exclude_none=True),
        seed=seed,
        hardware=machine.describe(),
    )
    styles = [next(book).style for _, book in groupby(documents, key=lambda d: d.book)]
    state = RunState(charlm=__version__, corpus=data.digest(), styles=styles, record=record)
    held_back = HeldBack.of(kind.to_validate(data.validation, recipe), base.model if base else None)
    return Run(start, data, state, held_back, resumed=False)


def _tell_styles(documents: list[Document]) -> None:
    if styles := styles_of(documents):
        log.info("Styles, which anyone who has the model can see: %s.", "、".join(styles))
    if untitled := dict.fromkeys(d.book for d in documents if d.book and not d.style):
        log.info("No title, and so no style (--style NAME gives one): %s.", ", ".join(untitled))


def _named_styles(base: Opened) -> list[str]:
    """Those that are not titles, and may be published all the same."""
    local = base.source.origin == "folder"
    styles = Record.read(base.source.folder).styles if local else prefix.books(base.model.vocab)
    return [style for style in styles if not is_title(style)]


def _open_base(job: Job, name: str) -> Opened:
    base = open_model(name)
    base.model.require(job.kind)
    if base.model.config.architecture.family == "ngram":
        raise CharlmError("An n-gram cannot be fine-tuned: count both texts together.")
    return base


def _shape(base: Checkpoint, job: Job) -> Settings:
    """The base's. Flags may give a Transformer more layers, or another size for its window."""
    architecture = base.config.architecture
    every = architecture.model_dump(include=set(SHAPE)) | {"script": base.config.script}
    shape: Settings = {name: value for name, value in every.items() if value or name in OPTIONS}
    shape["unit"] = base.vocab.unit
    for name, value in shape.items():
        asked = job.flags.get(name, value)
        deeper = name == "layers" and architecture.family == "transformer" and asked > value
        if asked != value and not (deeper or (name == "window" and asked and value)):
            raise CharlmError(f"{job.base} has {name} {value}, and fine-tuning cannot change that.")
        shape[name] = asked
    return shape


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
