"""The end of a run: its scores, its card, and what it came to."""

import logging
from itertools import islice
from pathlib import Path

from charlm.model.load import open_model
from charlm.text.files import write_whole
from training.card import card_files
from training.corpus.documents import Document, styles_of
from training.evaluation.compare import TestText, evaluate, overlap_notices
from training.evaluation.verdict import verdict
from training.kinds import KINDS
from training.run.job import Run

log = logging.getLogger(__name__)

_SAMPLES = 3


def finish(out: Path, run: Run, test: TestText | None) -> None:
    opened, record = open_model(out), run.state.record
    model, kind = opened.model, KINDS[opened.model.config.kind]
    record.comparison = run.held_back.compare(model)
    if test:
        results = evaluate([opened], test)
        record.score = results[0].score()
        log.info("Loss on %s: %.3f.", test.name, results[0].nll)
        for notice in overlap_notices(results, test):
            log.warning("%s", notice)

    # The card's samples are public, so they take the text's style and none of its words.
    documents = run.data.training + run.data.validation
    style = documents[0].style if len(styles_of(documents)) == 1 else ""
    samples = (kind.sample(model, seed, Document("", style=style)) for seed in range(4 * _SAMPLES))
    record.samples = list(islice((s for s in samples if not kind.recites(s, documents)), _SAMPLES))
    record.save(out)
    for name, content in card_files(opened.checkpoint, record).items():
        write_whole(out / name, content)

    start = (run.data.validation or documents)[0]
    log.info(
        "The finished model writes:\n  %s\n  %s", *(kind.sample(model, s, start) for s in (1, 2))
    )
    for sentence in verdict(record):
        log.info("%s", sentence)
