"""`charlm install-train`: the `train` extra, without CUDA where nothing could use it."""

import shutil
import subprocess
import sys
from importlib.metadata import PackageNotFoundError, distribution

from charlm.text.errors import CharlmError

_DISTRIBUTION = "charlm-zh"
_CPU_WHEELS = "https://download.pytorch.org/whl/cpu"


def install_train_extra() -> None:
    try:
        listed = distribution(_DISTRIBUTION).requires or []
    except PackageNotFoundError:
        raise CharlmError("charlm itself is not installed: run `pip install -e .` first.") from None
    # By their own names, so that pip never looks for charlm's on an index.
    wanted = [line.partition(";")[0] for line in listed if line.endswith('extra == "train"')]
    if sys.platform == "linux" and not shutil.which("nvidia-smi"):
        # PyPI's torch for Linux brings 2.6 GB of CUDA. Nothing else is taken from the other index.
        torch = [name for name in wanted if name.startswith("torch")]
        _pip_install(*torch, "--no-deps", "--extra-index-url", _CPU_WHEELS)
    _pip_install(*wanted)


def _pip_install(*arguments: str) -> None:
    if subprocess.run([sys.executable, "-m", "pip", "install", *arguments]).returncode:
        raise CharlmError("pip could not install the train extra; it says why above.")
