"""A Transformer served by ONNX Runtime. Once its graph is cached, torch is not even imported.

The graph is always made here, from checked weights. No downloaded graph is ever run.
"""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

import numpy as np
import onnxruntime
from platformdirs import user_cache_path

from charlm.config import Config
from charlm.files import write_whole
from charlm.models import State, Weights, pick
from charlm.sampler import log_softmax
from charlm.vocab import Floats, Ids

_DIGEST = 32
_KEPT_GRAPHS = 12
_LAST = np.array([-1])


class Engine:
    def __init__(self, config: Config, weights: Weights) -> None:
        graph = _graph(config, weights)
        options = onnxruntime.SessionOptions()
        # A step is too small to share out, and requests then run side by side on their own cores.
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        inputs = self._session.get_inputs()
        self._names = [entry.name for entry in inputs]
        self._shapes = [
            [{"rows": 1, "past": 0}.get(n, n) for n in entry.shape] for entry in inputs[2:]
        ]
        self.memory = len(graph)

    def start(self) -> State:
        return [np.zeros(shape, dtype=np.float32) for shape in self._shapes]

    def _run(self, tokens: Ids, scored: Ids, state: State) -> State:
        return self._session.run(
            None, dict(zip(self._names, (tokens, scored, *state), strict=True))
        )

    def step(self, tokens: Ids, state: State) -> tuple[Floats, State]:
        logits, *after = self._run(tokens, _LAST, state)
        return logits[:, 0], after

    def score(self, tokens: Ids) -> Floats:
        state = pick(self.start(), np.zeros(len(tokens), dtype=np.int64))
        logits = self._run(tokens[:, :-1], np.arange(tokens.shape[1] - 1), state)[0]
        return np.take_along_axis(log_softmax(logits), tokens[:, 1:, None], 2)[..., 0]


def _graph(config: Config, weights: Weights) -> bytes:
    """From the cache, which is named by all that goes into a graph; a damaged entry is made anew."""
    key = hashlib.sha256(f"{config.to_json()}{onnxruntime.__version__}".encode())
    for source in ("transformer.py", "export.py"):
        key.update(Path(__file__).with_name(source).read_bytes())
    for name in sorted(weights):
        key.update(f"{name}{weights[name].dtype}{weights[name].shape}".encode())
        key.update(weights[name].tobytes())
    folder = Path(os.environ.get("CHARLM_CACHE") or user_cache_path("charlm"))
    path = folder / f"{key.hexdigest()}.graph"
    with suppress(OSError):
        cached = path.read_bytes()
        if hashlib.sha256(graph := cached[_DIGEST:]).digest() == cached[:_DIGEST]:
            return graph

    from charlm.models.export import export
    from charlm.models.neural import load_module

    graph = export(load_module(config, weights))
    with suppress(OSError):  # a read-only cache costs only the export at each start
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_whole(path, hashlib.sha256(graph).digest() + graph)
        for old in sorted(folder.glob("*.graph"), key=os.path.getmtime)[:-_KEPT_GRAPHS]:
            old.unlink()
    return graph
