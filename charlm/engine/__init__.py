"""The fast form of a Transformer: exported from its torch module, cached, and run."""

import os

ONE, MANY = "one token", "many tokens"  # the graphs, by how much they read in a call

# Unless it finds this when imported, ONNX Runtime stores a device id and reports usage to its maker.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
