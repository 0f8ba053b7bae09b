"""The Transformer's own torch code, traced into an ONNX graph with int8 weights."""

import io
import math
import warnings
from itertools import starmap

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn

from charlm.engine.fused import NEWER_OPS, OPSETS, RUNTIME_OPS, fuse
from charlm.models.module import LanguageModule
from charlm.vocab import Floats

# Without VNNI, x86 adds two products of a byte and a weight in 16 bits, and saturates past this.
_UNSATURATED = 64
_BLOCK = 128
_SMALLEST = 32  # a narrower matrix is faster as it is


class _Step(nn.Module):
    def __init__(self, module: LanguageModule) -> None:
        super().__init__()
        self.module = module

    def forward(self, tokens: Tensor, scored: Tensor, *state: Tensor) -> tuple[Tensor, ...]:
        logits, after = self.module.step(tokens, scored, list(state))
        return logits, *after


def export(module: LanguageModule, many_rows: bool) -> bytes:
    """The module is changed, and serves nothing else afterwards."""
    tokens, scored = torch.zeros(2, 3, dtype=torch.int64), torch.tensor([1, 2])
    with torch.no_grad():  # trace with a state that is not empty, so that no size looks fixed
        state = module.step(tokens, scored, module.start(2))[1]
    before, after = ([f"{when}{i}" for i in range(len(state))] for when in ("before", "after"))
    axes = {"tokens": {0: "rows", 1: "n"}, "scored": {0: "scored"}} | {
        name: {0: "rows", 2: f"{name}_past"} if part.ndim == 4 else {0: "rows"}
        for name, part in zip(before, state, strict=True)
    }
    fuse(module)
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
    _quantise(model.graph, many_rows)
    _halve_tables(model.graph)
    return model.SerializeToString()


def _rounded(weights: Floats, top: int) -> tuple[Floats, Floats]:
    """Whole numbers from -top to top, and a scale for each run along the last axis."""
    scales = np.maximum(np.abs(weights).max(-1) / top, np.float32(1e-12))
    return np.round(weights / scales[..., None]), scales


def _quantise(graph: onnx.GraphProto, many_rows: bool) -> None:
    """Of ONNX Runtime's two int8 products, one is twice as fast on 16 rows, the other on one."""
    stored = {tensor.name: tensor for tensor in graph.initializer}
    for node in graph.node:
        if node.op_type != "MatMul" or node.input[1] not in stored:
            continue
        weight = numpy_helper.to_array(stored[node.input[1]])
        if min(weight.shape) < _SMALLEST:
            continue
        block = math.gcd(len(weight), _BLOCK)
        if many_rows or block < _SMALLEST:
            node.op_type = "DynamicQuantizeMatMul"
            levels, scales = _rounded(weight.T, _UNSATURATED)
            levels = levels.T.astype(np.int8)
        else:
            node.op_type = "MatMulNBits"
            levels, scales = _rounded(weight.T.reshape(-1, len(weight) // block, block), 127)
            levels = (levels + 128).astype(np.uint8)
            sizes = dict(zip("KN", weight.shape, strict=True), bits=8, block_size=block)
            sizes["accuracy_level"] = 4  # int8 inputs too
            node.attribute.extend(starmap(helper.make_attribute, sizes.items()))
        names = [f"{node.name}.levels", f"{node.name}.scales"]
        graph.initializer.extend(map(numpy_helper.from_array, (levels, scales), names))
        node.domain, node.input[1:] = RUNTIME_OPS, names
    used = {name for node in graph.node for name in node.input}
    for name in stored.keys() - used:
        graph.initializer.remove(stored[name])


def _halve_tables(graph: onnx.GraphProto) -> None:
    """Embeddings go back to the float16 that they were stored in, which loses nothing."""
    tables = {
        tensor.name: tensor for tensor in graph.initializer if tensor.name.endswith(".weight")
    }
    for i, node in reversed(list(enumerate(graph.node))):
        if node.op_type == "Gather" and (table := tables.get(node.input[0])):
            halved = numpy_helper.to_array(table).astype(np.float16)
            table.CopyFrom(numpy_helper.from_array(halved, table.name))
            found, node.output[0] = node.output[0], f"{node.name}.halved"
            cast = helper.make_node("Cast", node.output, [found], to=onnx.TensorProto.FLOAT)
            graph.node.insert(i + 1, cast)
