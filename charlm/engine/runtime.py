"""A Transformer served by ONNX Runtime. Torch is not even imported."""

import numpy as np
import onnxruntime

from charlm.config import Config
from charlm.engine.graphs import graph_of
from charlm.models import State, Weights
from charlm.sampler import log_probs_of
from charlm.vocab import Floats, Ids

_LAST = np.array([-1])


class Engine:
    def __init__(self, config: Config, weights: Weights) -> None:
        graph = graph_of(config, weights)
        options = onnxruntime.SessionOptions()
        # A second thread gains a tenth at best and often loses. Requests run side by side instead.
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        inputs = self._session.get_inputs()
        self._names = [entry.name for entry in inputs]
        self._outputs = [entry.name for entry in self._session.get_outputs()]
        self._shapes = [[0 if n == "past" else n for n in entry.shape[1:]] for entry in inputs[2:]]
        self.memory = len(graph)

    def start(self, rows: int = 1) -> State:
        return [np.zeros((rows, *shape), dtype=np.float32) for shape in self._shapes]

    def _run(self, tokens: Ids, scored: Ids, state: State) -> State:
        inputs = dict(zip(self._names, (tokens, scored, *state), strict=True))
        return self._session.run(self._outputs, inputs)

    def step(self, tokens: Ids, state: State) -> tuple[Floats, State]:
        logits, *after = self._run(tokens, _LAST, state)
        return logits[:, 0], after

    def score(self, tokens: Ids) -> Floats:
        every = np.arange(tokens.shape[1] - 1)
        logits = self._run(tokens[:, :-1], every, self.start(len(tokens)))[0]
        return log_probs_of(tokens[:, 1:], logits)
