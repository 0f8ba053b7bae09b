"""A Transformer's ONNX graphs, always made on this machine from checked weights, and cached."""

import hashlib
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import onnxruntime
import safetensors.numpy
from platformdirs import user_cache_path

from charlm.config import LISTS, Config
from charlm.files import write_whole
from charlm.models import Weights

_SOURCES = (
    *(f"models/{name}.py" for name in ("module", "transformer", "pointer", "operators", "dropout")),
    *(f"engine/{name}.py" for name in ("__init__", "fused", "quantise", "export")),
)
_DIGEST = 32
_KEPT_GRAPHS = 12


def graphs_of(config: Config, weights: Weights) -> Weights:
    """From the cache, which is named by all that goes into them; a damaged entry is made anew."""
    key = hashlib.sha256(f"{config.to_json()}{onnxruntime.__version__}".encode())
    for source in _SOURCES:
        key.update((Path(__file__).parents[1] / source).read_bytes())
    for name in sorted(weights):
        key.update(f"{name}{weights[name].dtype}{weights[name].shape}".encode())
        key.update(np.ascontiguousarray(weights[name]).data)
    folder = Path(os.environ.get("CHARLM_CACHE") or user_cache_path("charlm"))
    path = folder / f"{key.hexdigest()}.graph"
    with suppress(OSError):
        with path.open("rb") as file:
            digest, exported = file.read(_DIGEST), file.read()
        if hashlib.sha256(exported).digest() == digest:
            return safetensors.numpy.load(exported)

    exported = (_export_here if "torch" in sys.modules else _export_apart)(config, weights)
    with suppress(OSError):  # a read-only cache costs only the export at each start
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_whole(path, hashlib.sha256(exported).digest() + exported)
        for old in sorted(folder.glob("*.graph"), key=os.path.getmtime)[:-_KEPT_GRAPHS]:
            old.unlink()
    return safetensors.numpy.load(exported)


def _export_here(config: Config, weights: Weights) -> bytes:
    from charlm.engine.export import export
    from charlm.models.neural import load_module

    return safetensors.numpy.save(export(load_module(config, weights), config.many_rows))


def _export_apart(config: Config, weights: Weights) -> bytes:
    """In a process of its own, since torch and its tracer would hold 350 MB for good."""
    done = subprocess.run(
        [sys.executable, "-P", "-m", __name__, config.model_dump_json(exclude=set(LISTS))],
        input=safetensors.numpy.save(weights),
        capture_output=True,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
    )
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise ValueError(said.removeprefix("ValueError: ") or "its export was killed")
    return done.stdout


if __name__ == "__main__":
    given = Config.model_validate_json(sys.argv[1]), safetensors.numpy.load(sys.stdin.buffer.read())
    sys.stdout.buffer.write(_export_here(*given))
