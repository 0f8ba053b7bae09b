"""A Transformer served by ONNX Runtime. Torch is not even imported."""

import os
import sys

import numpy as np
import onnxruntime

from charlm.config import Config
from charlm.engine.graphs import graph_of
from charlm.models import State, Weights
from charlm.sampler import log_probs_of
from charlm.vocab import Floats, Ids

_LAST = np.array([-1])
_PIECE = 128  # tokens in one call; its attention costs their square


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


class Engine:
    def __init__(self, config: Config, weights: Weights) -> None:
        graph = graph_of(config, weights)
        options = onnxruntime.SessionOptions()
        # A second thread saves up to a quarter on a batch; on one row it gains a tenth or loses.
        options.intra_op_num_threads = min(2, _cores()) if config.many_rows else 1
        options.add_session_config_entry("session.intra_op.spin_duration_us", "2000")
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        inputs = self._session.get_inputs()
        self._names = [entry.name for entry in inputs]
        self._outputs = [entry.name for entry in self._session.get_outputs()]
        self._shapes = [[0 if isinstance(n, str) else n for n in i.shape[1:]] for i in inputs[2:]]
        self._window, self._caches = config.window, 2 * config.layers
        self.memory = len(graph)

    def start(self, rows: int = 1) -> State:
        return [np.zeros((rows, *shape), dtype=np.float32) for shape in self._shapes]

    def _run(self, tokens: Ids, scored: Ids, state: State) -> tuple[Floats, State]:
        inputs = dict(zip(self._names, (tokens, scored, *state), strict=True))
        logits, *after = self._session.run(self._outputs, inputs)
        if self._window and after[0].shape[2] > self._window:  # the blocks never look further back
            after[: self._caches] = [part[:, :, -self._window :] for part in after[: self._caches]]
        return logits, after

    def step(self, tokens: Ids, state: State) -> tuple[Floats, State]:
        for at in range(0, tokens.shape[1], _PIECE):
            logits, state = self._run(tokens[:, at : at + _PIECE], _LAST, state)
        return logits[:, 0], state

    def score(self, tokens: Ids) -> Floats:
        state, scores = self.start(len(tokens)), []
        for at in range(0, tokens.shape[1] - 1, _PIECE):
            piece = tokens[:, at : at + _PIECE + 1]
            logits, state = self._run(piece[:, :-1], np.arange(piece.shape[1] - 1), state)
            scores.append(log_probs_of(piece[:, 1:], logits))
        return np.hstack(scores)
