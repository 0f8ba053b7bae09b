"""A trained network, served by ONNX Runtime."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from onnxruntime import ExecutionOrder, InferenceSession, OrtValue, SessionOptions

from charlm.model.checkpoint import GRAPH, ONE_TOKEN_GRAPH, Checkpoint
from charlm.model.engine.binding import Binder
from charlm.model.engine.graph import (
    LOGITS,
    NEXT,
    SCORED,
    TOKENS,
    checked_graph,
    state_shapes,
    weight_shapes,
)
from charlm.model.network import POINTER_BIAS, State, check_weights, kv_cache, log_probs_of
from charlm.model.vocab import Floats, Ids
from charlm.text.errors import CharlmError

_LAST = np.array([-1])
_PREFILL_CHUNK = 128  # tokens in one call; its attention costs their square


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _session(graph: bytes, weights: dict[str, OrtValue], threads: int) -> InferenceSession:
    options = SessionOptions()
    options.intra_op_num_threads = min(threads, _cores())
    options.add_session_config_entry("session.intra_op.spin_duration_us", "500")
    # In the order of the source, with memory laid out by lifetime alone: a few percent faster.
    options.execution_order, options.enable_mem_reuse = ExecutionOrder.PRIORITY_BASED, False
    # Beam groups that share an arena get buffers from each other's caches, which costs up to a tenth.
    options.enable_cpu_mem_arena = threads > 1
    options.log_severity_level = 4  # its errors are raised as well
    options.add_external_initializers(list(weights), list(weights.values()))
    for name, value in weights.items():  # or each session would keep a copy
        options.add_initializer(name, value)
    return InferenceSession(graph, options, ["CPUExecutionProvider"], enable_fallback=False)


def _failure(error: Exception) -> str:
    return f"graph does not run ({' '.join(str(error).split())[-150:]})"


@contextmanager
def _untrusted() -> Iterator[None]:
    """A graph of allowed operators can still be nonsense, in more ways than one could list."""
    try:
        yield
    except Exception as error:
        raise ValueError(f"its {_failure(error)}") from None


class Engine:
    def __init__(self, checkpoint: Checkpoint) -> None:
        """Raises ValueError if the graphs are not allowed, or do not fit the weights."""
        config, architecture = checkpoint.config, checkpoint.config.architecture
        graphs = {}
        for name, content in checkpoint.graphs.items():
            try:
                graphs[name] = checked_graph(content, architecture)
            except ValueError as error:
                raise ValueError(f"{name} {error}") from None
        check_weights(checkpoint.weights, weight_shapes(graphs[GRAPH].graph))

        self._shapes = state_shapes(graphs[GRAPH].graph)
        self._outputs = [LOGITS, *(NEXT + name for name in self._shapes)]
        self._window, self._vocab_size = architecture.window, architecture.vocab_size
        blocks = range(architecture.layers if self._window else 0)
        self._windowed = [name for block in blocks for name in kv_cache(block)]
        with _untrusted():
            binder = Binder(checkpoint.weights, config.batched)
            bound = {name: binder.bind(graph) for name, graph in graphs.items()}
            self.memory = sum(array.nbytes for array in binder.arrays.values())
            # The sessions use these in place, so they must live as long.
            self._weights = {n: OrtValue.ortvalue_from_numpy(a) for n, a in binder.arrays.items()}
            threads = 1 if config.batched else 2  # a poem's beam groups already have a core each
            sessions = {n: _session(graph, self._weights, threads) for n, graph in bound.items()}
            self._many, self._one = sessions[GRAPH], sessions.get(ONE_TOKEN_GRAPH, sessions[GRAPH])
            self._try_out(architecture.context)

    def _try_out(self, context: int) -> None:
        state = self.start()
        if self._window and self._shapes[POINTER_BIAS] != (1, context):
            raise ValueError("its pointer does not span the context")
        for length in (2, 1):
            logits, state = self._run(np.ones((1, length), dtype=np.int64), _LAST, state)
            if not np.isfinite(logits).all():
                raise ValueError("its logits are not finite numbers")

    def start(self, rows: int = 1) -> State:
        return {n: np.zeros((rows, *shape), dtype=np.float32) for n, shape in self._shapes.items()}

    def _run(self, tokens: Ids, scored: Ids, state: State) -> tuple[Floats, State]:
        session = self._one if tokens.shape[1] == 1 else self._many
        try:
            logits, *arrays = session.run(self._outputs, {TOKENS: tokens, SCORED: scored, **state})
            logits = logits.reshape(len(tokens), len(scored), self._vocab_size)
        except Exception as error:
            raise CharlmError(f"The model's {_failure(error)}.") from None
        state = dict(zip(self._shapes, arrays, strict=True))
        # The blocks never look further back, and a lone token has no mask to stop it.
        for name in self._windowed:
            state[name] = state[name][:, :, -self._window :]
        return logits, state

    def step(self, tokens: Ids, state: State) -> tuple[Floats, State]:
        for at in range(0, tokens.shape[1], _PREFILL_CHUNK):
            logits, state = self._run(tokens[:, at : at + _PREFILL_CHUNK], _LAST, state)
        return logits[:, 0], state

    def score(self, tokens: Ids) -> Floats:
        state, scores = self.start(len(tokens)), []
        for at in range(0, tokens.shape[1] - 1, _PREFILL_CHUNK):
            chunk = tokens[:, at : at + _PREFILL_CHUNK + 1]
            logits, state = self._run(chunk[:, :-1], np.arange(chunk.shape[1] - 1), state)
            scores.append(log_probs_of(chunk[:, 1:], logits))
        return np.hstack(scores)
