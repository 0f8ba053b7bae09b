"""Serving a checkpoint's graph with ONNX Runtime: check it, bind its weights, run it."""

import os

# Unless it finds this when imported, ONNX Runtime stores a device id and reports usage to its maker.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
