"""The Transformer's own torch code, traced into an ONNX graph with int8 weights."""

import io
import math
import warnings

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn

from charlm.models.module import LanguageModule

_BLOCK, _SMALLEST_BLOCK = 128, 32
_RUNTIME_OPS = "com.microsoft"


class _Step(nn.Module):
    def __init__(self, module: LanguageModule) -> None:
        super().__init__()
        self.module = module

    def forward(self, tokens: Tensor, scored: Tensor, *state: Tensor) -> tuple[Tensor, ...]:
        """The head is the largest matrix, so only the places in `scored` go through it."""
        x, after = self.module.read(tokens, list(state))
        return self.module.head(x.index_select(1, scored)), *after


def export(module: LanguageModule) -> bytes:
    tokens = torch.zeros(2, 3, dtype=torch.int64)
    with torch.no_grad():  # trace with a state that is not empty, so that no size looks fixed
        state = module.read(tokens, [part[[0, 0]] for part in module.start()])[1]
    before, after = ([f"{when}{i}" for i in range(len(state))] for when in ("before", "after"))
    axes = {"tokens": {0: "rows", 1: "n"}, "scored": {0: "scored"}} | {
        name: {0: "rows", 2: "past"} if part.ndim == 4 else {0: "rows"}
        for name, part in zip(before, state, strict=True)
    }
    graph = io.BytesIO()
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        torch.onnx.export(
            _Step(module).eval(),
            (tokens, torch.tensor([1, 2]), *state),
            graph,  # type: ignore[arg-type]
            input_names=["tokens", "scored", *before],
            output_names=["logits", *after],
            dynamic_axes=axes,
            dynamo=False,  # the tracer takes a second and needs no onnxscript
        )
    return _quantised(onnx.load_from_string(graph.getvalue()))


def _quantised(model: onnx.ModelProto) -> bytes:
    """Each block of a row gets its own scale, in the weights and in the activations.

    ONNX Runtime's `quantize_dynamic` scales a whole batch at once. That is a fifth faster on 16
    rows, but more than doubles the error and makes each row depend on the others.
    """
    stored = {tensor.name: tensor for tensor in model.graph.initializer}
    for node in model.graph.node:
        if node.op_type != "MatMul" or node.input[1] not in stored:
            continue
        name = node.input[1]
        weight = numpy_helper.to_array(stored[name]).T
        outputs, inputs = weight.shape
        if (block := math.gcd(inputs, _BLOCK)) < _SMALLEST_BLOCK:
            continue
        blocks = weight.reshape(outputs, -1, block)
        scales = np.maximum(np.abs(blocks).max(2) / 127, np.float32(1e-12))
        levels = (np.round(blocks / scales[..., None]) + 128).astype(np.uint8)
        names = [f"{node.name}.levels", f"{node.name}.scales"]
        model.graph.initializer.extend(map(numpy_helper.from_array, (levels, scales), names))
        node.CopyFrom(
            helper.make_node(
                "MatMulNBits",
                [node.input[0], *names],
                node.output,
                domain=_RUNTIME_OPS,
                K=inputs,
                N=outputs,
                bits=8,
                block_size=block,
                accuracy_level=4,  # int8 activations
            )
        )
    used = {name for node in model.graph.node for name in node.input}
    for name in stored.keys() - used:
        model.graph.initializer.remove(stored[name])
    model.opset_import.append(helper.make_opsetid(_RUNTIME_OPS, 1))
    return model.SerializeToString()
