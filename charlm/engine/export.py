"""The Transformer's own torch code, traced into ONNX graphs that share their int8 weights.

One reads any number of tokens. Prose has a second for a single token, which needs no mask and no
shifted copies, and is a tenth faster. A poem would lose more than that: it reads two tokens at each
line's end, and changing graphs is slow, since each has its own packed matrices.
"""

import hashlib
import io
import warnings

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from onnx.external_data_helper import set_external_data
from torch import Tensor, nn

from charlm.engine import MANY, ONE
from charlm.engine.fused import NEWER_OPS, OPSETS, fuse
from charlm.engine.quantise import halve_tables, quantise
from charlm.models import Weights
from charlm.models.module import LanguageModule

_SHARED_BYTES = 4096  # smaller constants stay in each graph, whose shapes may depend on them


class _Step(nn.Module):
    def __init__(self, module: LanguageModule) -> None:
        super().__init__()
        self.module = module

    def forward(self, tokens: Tensor, scored: Tensor, *state: Tensor) -> tuple[Tensor, ...]:
        logits, after = self.module.step(tokens, scored, list(state))
        return logits, *after


def export(module: LanguageModule, many_rows: bool) -> Weights:
    """The bytes of each graph, and their weights. The module serves nothing else afterwards."""
    tokens, scored = torch.zeros(2, 3, dtype=torch.int64), torch.tensor([0, 0])
    with torch.no_grad():  # trace with a state that is not empty, so that no size looks fixed
        state = module.step(tokens, scored, module.start(2))[1]
    fuse(module)
    arrays: Weights = {}
    for name in [MANY] if many_rows else [MANY, ONE]:
        model = _trace(module, tokens if name == MANY else tokens[:, :1], scored, state)
        quantise(model.graph, many_rows)
        halve_tables(model.graph)
        arrays |= _take_weights(model.graph)
        arrays[name] = np.frombuffer(model.SerializeToString(), dtype=np.uint8)
    return arrays


def _trace(
    module: LanguageModule, tokens: Tensor, scored: Tensor, state: list[Tensor]
) -> onnx.ModelProto:
    before, after = ([f"{when}{i}" for i in range(len(state))] for when in ("before", "after"))
    axes = {"tokens": {0: "rows", 1: "n"}, "scored": {0: "scored"}} | {
        name: {0: "rows", 2: f"{name}_past"} if part.ndim == 4 else {0: "rows"}
        for name, part in zip(before, state, strict=True)
    }
    graph = io.BytesIO()
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        torch.onnx.export(
            _Step(module).eval(),
            (tokens, scored, *state),
            graph,  # type: ignore[arg-type]
            input_names=["tokens", "scored", *before],
            output_names=["logits", *after],
            dynamic_axes=axes,
            autograd_inlining=False,
            dynamo=False,  # the tracer takes a second and needs no onnxscript
        )
    model = onnx.load_from_string(graph.getvalue())
    for node in model.graph.node:
        if node.domain == NEWER_OPS:
            node.domain = ""
    del model.opset_import[:], model.graph.value_info[:]
    model.opset_import.extend(helper.make_opsetid(*entry) for entry in OPSETS.items())
    return model


def _take_weights(graph: onnx.GraphProto) -> Weights:
    """Those in use, named by their content, since the tracer's names differ from graph to graph."""
    used = {name for node in graph.node for name in node.input}
    tensors = [tensor for tensor in graph.initializer if tensor.name in used]
    weights, names = {}, {}
    for tensor in tensors:
        if len(tensor.raw_data) >= _SHARED_BYTES:
            array = numpy_helper.to_array(tensor)
            name = f"{array.dtype}{array.shape}{hashlib.sha256(tensor.raw_data).hexdigest()}"
            weights[name], names[tensor.name], tensor.name = array, name, name
            set_external_data(tensor, "given-in-memory")
            tensor.ClearField("raw_data")
    del graph.initializer[:]
    graph.initializer.extend({tensor.name: tensor for tensor in tensors}.values())
    for node in graph.node:
        node.input[:] = [names.get(name, name) for name in node.input]
    return weights
