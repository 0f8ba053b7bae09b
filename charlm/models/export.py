"""The Transformer's own torch code, traced into an ONNX graph with int8 weights."""

import io
import logging
import tempfile
import warnings
from pathlib import Path

import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from torch import Tensor, nn

from charlm.models.module import LanguageModule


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


def _quantised(graph: onnx.ModelProto) -> bytes:
    disabled = logging.root.manager.disable
    logging.disable(logging.WARNING)  # the quantiser gives advice through the root logger
    try:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "step.onnx"
            quantize_dynamic(
                graph,
                path,
                op_types_to_quantize=["MatMul"],
                weight_type=QuantType.QInt8,
                per_channel=True,
                # Seven bits: without VNNI, sums of eight-bit products saturate at 16 bits.
                reduce_range=True,
            )
            return path.read_bytes()
    finally:
        logging.disable(disabled)
