"""A Transformer served by ONNX Runtime. Torch is not even imported."""

import os
import sys

import numpy as np
from onnxruntime import ExecutionOrder, InferenceSession, OrtValue, SessionOptions

from charlm.config import Config
from charlm.engine import MANY, ONE
from charlm.engine.graphs import graphs_of
from charlm.models import State, Weights
from charlm.sampler import log_probs_of
from charlm.vocab import Floats, Ids

_LAST = np.array([-1])
_PIECE = 128  # tokens in one call; its attention costs their square


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _session(graph: bytes, weights: dict[str, OrtValue], threads: int) -> InferenceSession:
    options = SessionOptions()
    options.intra_op_num_threads = min(threads, _cores())
    options.add_session_config_entry("session.intra_op.spin_duration_us", "500")
    # In the order of the source, with memory laid out by lifetime alone: a few percent faster.
    options.execution_order, options.enable_mem_reuse = ExecutionOrder.PRIORITY_BASED, False
    # Lanes that share an arena get buffers from each other's caches, which costs up to a tenth.
    options.enable_cpu_mem_arena = threads > 1
    options.log_severity_level = 3
    options.add_external_initializers(list(weights), list(weights.values()))
    for name, value in weights.items():  # or each session would keep a copy
        options.add_initializer(name, value)
    return InferenceSession(graph, options, ["CPUExecutionProvider"])


class Engine:
    def __init__(self, config: Config, weights: Weights) -> None:
        arrays = graphs_of(config, weights)
        self.memory = sum(array.nbytes for array in arrays.values())
        graphs = {name: arrays.pop(name).tobytes() for name in (ONE, MANY) if name in arrays}
        # The sessions use these in place, so they must live as long.
        self._weights = {name: OrtValue.ortvalue_from_numpy(a) for name, a in arrays.items()}
        threads = 1 if config.many_rows else 2  # a poem's lanes already have a core each
        sessions = {name: _session(graph, self._weights, threads) for name, graph in graphs.items()}
        self._one, self._many = sessions.get(ONE, sessions[MANY]), sessions[MANY]
        inputs = self._many.get_inputs()
        self._names = [entry.name for entry in inputs]
        self._outputs = [entry.name for entry in self._many.get_outputs()]
        self._shapes = [[0 if isinstance(n, str) else n for n in i.shape[1:]] for i in inputs[2:]]
        self._window, self._caches = config.window, 2 * config.layers

    def start(self, rows: int = 1) -> State:
        return [np.zeros((rows, *shape), dtype=np.float32) for shape in self._shapes]

    def _run(self, tokens: Ids, scored: Ids, state: State) -> tuple[Floats, State]:
        inputs = dict(zip(self._names, (tokens, scored, *state), strict=True))
        session = self._one if tokens.shape[1] == 1 else self._many
        logits, *after = session.run(self._outputs, inputs)
        # The blocks never look further back, and a lone token has no mask to stop it.
        if self._window and after[0].shape[2] > self._window:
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
