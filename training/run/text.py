"""A job's text: read, named, checked and split."""

import logging
from dataclasses import replace

from charlm.text.errors import CharlmError, shown
from charlm.text.script import Script
from training.corpus.documents import Corpus, Document, count_characters
from training.corpus.report import summary
from training.corpus.split import Split
from training.kinds import KINDS
from training.recipe import (
    Recipe,
)
from training.run.job import Job

log = logging.getLogger(__name__)

MIN_CHARACTERS = 1000  # an n-gram takes less, and then counts all of it with no validation
_MAX_STYLE = 40


def read_text(job: Job, recipe: Recipe, script: Script | None) -> list[Document]:
    kind = KINDS[job.kind]
    corpus = _read_under_styles(job) if job.styles else kind.read(job.paths, job.encoding)
    documents = kind.distinct(kind.in_script(corpus.documents, script))
    log.info("%s", summary(corpus, repeats=len(corpus.documents) - len(documents)))
    documents = kind.to_learn(documents, recipe)
    characters = count_characters(documents)
    minimum = 1 if recipe.family == "ngram" else MIN_CHARACTERS
    if characters < minimum:
        raise CharlmError(
            f"The corpus has {characters:,} characters of {job.kind} text; the minimum is {minimum:,}."
        )
    return documents


def _read_under_styles(job: Job) -> Corpus:
    kind, styles = KINDS[job.kind], [style.strip("《》 ") for style in job.styles or []]
    if job.kind != "novel" or len(styles) != len(job.paths):
        raise CharlmError("--style names a novel: give it once for each PATH, in their order.")
    whole = Corpus(kind.noun)
    for path, style in zip(job.paths, styles, strict=True):
        if not (0 < len(style) <= _MAX_STYLE and style.isprintable()):
            raise CharlmError(
                f"A style is 1 to {_MAX_STYLE} printable characters, not {shown(style)}."
            )
        corpus = kind.read([path], job.encoding)
        whole.documents += [
            replace(d, book=f"{style}/{d.book}", style=style) for d in corpus.documents
        ]
        whole.files += corpus.files
        whole.dropped += corpus.dropped
    return whole


def split_text(job: Job, recipe: Recipe, script: Script | None, documents: list[Document]) -> Split:
    kind, characters = KINDS[job.kind], count_characters(documents)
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
    return data
