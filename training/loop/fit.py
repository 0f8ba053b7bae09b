"""The training loop."""

import math
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from threading import Event

import numpy as np
import torch

from charlm.model.checkpoint import Checkpoint
from charlm.model.load import Model
from charlm.nn.network import TorchNetwork
from charlm.nn.weights import load_module, stored_weights
from charlm.text.errors import CharlmError
from training.batches.rows import LEARNT, Epoch
from training.corpus.split import Split
from training.evaluation.scoring import mean_loss, token_losses
from training.kinds import KINDS
from training.loop.display import Display
from training.loop.folder import RunFolder, RunState
from training.loop.learner import Learner
from training.record import Measurement

_WARMUP_STEPS = 20
_FALLING_SHARE = 0.7  # of the budget
_SAVE_SECONDS = 120  # the most that a kill can cost


class Fit:
    def __init__(
        self, start: Checkpoint, learner: Learner, data: Split, state: RunState, folder: RunFolder
    ) -> None:
        self.checkpoint, self.learner = start, learner
        self.state, self.folder = state, folder
        self.at, self.record, self.recipe = state.position, state.record, learner.recipe
        self.machine = learner.machine
        self.display = Display(shown=self.machine.leads)
        self.kind = KINDS[start.config.kind]
        self.texts = list(self.kind.sequences(data.training, start.vocab))
        self.epoch = self._make_epoch()
        self.validation = self.kind.to_validate(data.validation, self.recipe)

    def run(self) -> None:
        if not self.record.history:
            self._measure()
            self._save_state()
        if self.recipe.compile == "on" and not self._done():
            self.display.say("Compiling, which takes about a minute the first time…")
            self.learner.compile(*self.epoch.rows(np.arange(self.recipe.batch)))

        with self.display.bar, _stop_requests() as stop:
            clock = time.monotonic() - self.at.seconds
            saved = self.at.seconds
            while not self._done():
                tenths = int(self._progress() * 10)
                self._step()
                own_seconds = (time.monotonic() - clock) * self.machine.leads
                self.at.seconds, stopping = self.machine.total(own_seconds, stop.is_set())

                epoch_over = self.at.row >= len(self.epoch.offsets)
                every = self.recipe.eval_every
                due = self.at.step % every == 0 if every else int(self._progress() * 10) > tenths
                due = due or epoch_over or self._done()
                if due:
                    self._measure()
                if epoch_over:
                    self._next_epoch()
                if due or stopping or self.at.seconds - saved > _SAVE_SECONDS:
                    self._save_state()
                    saved = self.at.seconds
                if stopping:
                    self.display.say(
                        f"Stopped at step {self.at.step:,}; --resume goes on from here."
                    )
                    raise KeyboardInterrupt
        if self._progress() < 1:
            self.display.say(f"Stopped early: no gain in {self.at.flat_epochs} epochs.")

    def _epochs(self) -> float:
        return self.at.epoch + min(self.at.row / len(self.epoch.offsets), 1)

    def _progress(self) -> float:
        return self.recipe.progress(self.at.step, self._epochs(), self.at.seconds / 60)

    def _done(self) -> bool:
        return self._progress() >= 1 or 0 < self.recipe.patience <= self.at.flat_epochs

    def _rate_share(self) -> float:
        if self.recipe.schedule != "linear":
            return 0.5**self.at.halvings
        falling = max((1 - self._progress()) / _FALLING_SHARE, 0.02)
        return min(1, (self.at.step + 1) / _WARMUP_STEPS, falling)

    def _step(self) -> None:
        at = self.at
        tokens, roles = self.epoch.rows(at.row + np.arange(self.recipe.batch))
        # Dropout depends on the step alone, so a resumed run needs no saved generator.
        entropy = np.random.SeedSequence([self.record.seed, at.step, self.machine.rank])
        torch.manual_seed(int(entropy.generate_state(1)[0]))
        try:
            loss = self.learner.step(tokens, roles, self._rate_share())
        except RuntimeError as error:
            if "memory" not in str(error):
                raise
            raise CharlmError("A step does not fit in memory: raise --accumulate.") from None
        self._require_finite(loss)
        at.step += 1
        at.row += self.recipe.batch
        at.tokens += int((roles == LEARNT).sum())
        at.loss_sum += loss
        self.display.stepped(self._progress(), at.step, loss, at.tokens / max(at.seconds, 1))

    def _require_finite(self, loss: float) -> None:
        if not math.isfinite(loss):
            raise CharlmError(
                f"The loss became NaN or infinite at step {self.at.step + 1:,}, most likely because "
                f"the learning rate (--rate {self.recipe.rate:g}) is too high; "
                f"{self.folder.path} keeps the last good weights."
            )

    def _make_epoch(self) -> Epoch:
        """It depends on the seed and the epoch's number alone."""
        number, vocab = self.at.epoch, self.checkpoint.vocab
        rng = np.random.default_rng([self.record.seed, number])
        return self.kind.epoch(self.texts, vocab, self.recipe, number, rng)

    def _next_epoch(self) -> None:
        at = self.at
        at.flat_epochs = 0 if at.improved else at.flat_epochs + 1
        if self.recipe.schedule == "halving" and at.flat_epochs and at.flat_epochs % 2 == 0:
            at.halvings += 1
        at.epoch, at.row, at.improved = at.epoch + 1, 0, False
        if not self._done():
            self.epoch = self._make_epoch()

    def _measure(self) -> None:
        """Validate, and keep the weights if they are the best so far."""
        at, record = self.at, self.record
        checkpoint = replace(self.checkpoint, weights=stored_weights(self.learner.module))
        config, vocab, seen = checkpoint.config, checkpoint.vocab, checkpoint.seen
        self._require_finite(sum(float(abs(w).max()) for w in checkpoint.weights.values()))
        loss = 0.0
        if self.machine.leads:
            live = Model("", config, vocab, TorchNetwork(self.learner.module.eval()), seen)
            with self.learner.precision():
                loss = mean_loss(token_losses(live, self.validation))
        (loss,) = self.machine.total(loss)
        self._require_finite(loss)

        steps = at.step - (record.history[-1].step if record.history else 0)
        measurement = Measurement(
            step=at.step,
            epoch=self._epochs(),
            minutes=at.seconds / 60,
            tokens=at.tokens,
            training_loss=at.loss_sum / steps if steps else None,
            validation_loss=loss,
        )
        record.history.append(measurement)
        best = record.best is measurement
        at.loss_sum, at.improved = 0.0, at.improved or (best and at.step > 0)
        if self.machine.leads:
            if best:
                checkpoint.save(self.folder.path)
            record.save(self.folder.path)
            on_cpu = TorchNetwork(load_module(config.architecture, checkpoint.weights))
            sample = (
                self.kind.sample(Model("", config, vocab, on_cpu, seen), 0, self.validation[0])
                if at.step
                else ""
            )
            self.display.measured(measurement, best, sample)

    def _save_state(self) -> None:
        if self.machine.leads:
            self.folder.save_state(self.state, self.learner.state())


@contextmanager
def _stop_requests() -> Iterator[Event]:
    """Ctrl-C and a polite kill wait for the step to end, so that its state can be saved."""
    stop = Event()
    before = {s: signal.signal(s, lambda *_: stop.set()) for s in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
