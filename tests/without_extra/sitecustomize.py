"""On PYTHONPATH, makes a process run as if the train extra were not installed."""

import sys

sys.modules.update(dict.fromkeys(("torch", "onnx", "matplotlib", "tenacity", "bs4", "protego")))
