"""A run from its beginning to its end."""

import logging
import time
from contextlib import nullcontext
from dataclasses import replace

from charlm.model.checkpoint import Checkpoint
from charlm.model.load import Model
from charlm.nn.weights import load_module
from charlm.text.errors import CharlmError
from training.corpus.split import Split
from training.evaluation.compare import TestText
from training.evaluation.scoring import mean_loss, token_losses
from training.kinds import KINDS
from training.licenses import check_license
from training.loop.display import Display
from training.loop.fit import Fit
from training.loop.folder import RunFolder, RunState
from training.loop.learner import Learner
from training.loop.machine import this_machine
from training.loop.start import counted_weights
from training.recipe import (
    checked,
)
from training.record import Measurement
from training.run.begin import begin
from training.run.finish import finish
from training.run.job import Job
from training.run.resume import resume

log = logging.getLogger(__name__)


def train(job: Job) -> bool:
    """True in the process that wrote the folder."""
    folder = RunFolder(job.out)
    license = check_license(job.license) if job.license else None
    test = TestText.read(job.test, job.kind) if job.test else None
    with this_machine() as machine:
        if not machine.leads:
            logging.getLogger("training").setLevel(logging.ERROR)
        if anew := folder.never_got_going:
            log.info(
                "The run in %s was stopped before it learnt anything, so it starts anew.", job.out
            )
        run = resume(job, folder) if job.resume and not anew else begin(job, folder, machine)
        record, recipe = run.state.record, checked(run.state.record.settings)
        record.data, record.license = job.data or record.data, license or record.license
        record.score = record.comparison = None
        if recipe.batch < machine.processes * recipe.accumulate:
            raise CharlmError(
                "--batch must be at least --accumulate times the number of processes."
            )
        machine.total(0)  # every process has looked at the folder before one of them writes to it
        with folder.claimed() if machine.leads else nullcontext():
            if machine.leads:
                run.held_back.save(job.out)
            if recipe.family != "ngram":
                module = load_module(
                    run.start.config.architecture, run.start.weights, recipe.dropout
                )
                learner = Learner(module, recipe, machine)
                if run.resumed:
                    learner.restore(folder.read_tensors())
                Fit(run.start, learner, run.data, run.state, folder).run()
            elif machine.leads and not run.resumed:
                _count(run.start, run.data, run.state, folder)
            if machine.leads:
                finish(job.out, run, test)
    return machine.leads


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
