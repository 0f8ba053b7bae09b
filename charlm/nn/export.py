"""A module's own torch code, traced into the graphs that its checkpoint carries.

A graph holds no weights, so it depends on the architecture alone.
"""

import io
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache

import onnx
import torch
from onnx import helper
from torch import Tensor, nn

from charlm.model.checkpoint import ONE_TOKEN_GRAPH, graph_files
from charlm.model.config import Architecture, Config
from charlm.model.engine.graph import ARCHITECTURE, LOGITS, NEXT, OPSETS, SCORED, TOKENS
from charlm.nn.fused import NEWER_OPS, fuse
from charlm.nn.module import LanguageModule
from charlm.nn.weights import new_module


class _Step(nn.Module):
    """The tracer wants tensors in a row."""

    def __init__(self, module: LanguageModule) -> None:
        super().__init__()
        self.module, self.names = module, list(module.start(1))

    def forward(self, tokens: Tensor, scored: Tensor, *state: Tensor) -> tuple[Tensor, ...]:
        logits, after = self.module.step(tokens, scored, dict(zip(self.names, state, strict=True)))
        return logits, *(after[name] for name in self.names)


def export_graphs(config: Config) -> dict[str, bytes]:
    """By file."""
    # On a thread of its own: the tracer fails under torch's modes, which ZeroGPU enters on the caller's.
    with ThreadPoolExecutor(1) as thread:
        return {
            file: thread.submit(_graph, config.architecture, file == ONE_TOKEN_GRAPH).result()
            for file in graph_files(config)
        }


@lru_cache(maxsize=8)
def _graph(architecture: Architecture, one_token: bool) -> bytes:
    traced = _trace(new_module(architecture).eval(), one_token)
    model = helper.make_model(
        _tidied(traced.graph),
        ir_version=traced.ir_version,
        opset_imports=[helper.make_opsetid(*entry) for entry in OPSETS.items()],
    )
    helper.set_model_props(model, {ARCHITECTURE: architecture.to_json()})
    return bytes(model.SerializeToString())


@torch.no_grad()
def _trace(module: LanguageModule, one_token: bool) -> onnx.ModelProto:
    tokens, scored = torch.zeros(2, 3, dtype=torch.int64), torch.tensor([0, 0])
    step, start = _Step(module).eval(), module.start(2)
    _, state = module.step(
        tokens, scored, start
    )  # one that is not empty, so that no size looks fixed
    axes = {TOKENS: {0: "rows", 1: "n"}, SCORED: {0: "scored"}} | {
        name: {0: "rows"}
        | {axis: f"{name}.past" for axis, size in enumerate(part.shape) if not size}
        for name, part in start.items()
    }
    fuse(module, one_token)
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            step,
            (tokens[:, :1] if one_token else tokens, scored, *map(state.get, step.names)),
            file,  # type: ignore[arg-type]
            input_names=[TOKENS, SCORED, *step.names],
            output_names=[LOGITS, *(NEXT + name for name in step.names)],
            dynamic_axes=axes,
            export_params=False,
            keep_initializers_as_inputs=True,  # or weights that start out equal become one
            do_constant_folding=False,
            autograd_inlining=False,
            dynamo=False,  # the tracer takes a second and needs no onnxscript
        )
    return onnx.load_from_string(file.getvalue())


def _tidied(traced: onnx.GraphProto) -> onnx.GraphProto:
    """With the weights under their stored names, each constant once, and no notes of the tracer's."""
    names = {value.name: value.name.removeprefix("module.") for value in traced.input}
    constants: dict[bytes, onnx.TensorProto] = {}
    nodes = []
    for node in traced.node:
        if node.op_type == "Constant":
            value = node.attribute[0].t
            first = constants.setdefault(value.SerializeToString(), value)
            names[node.output[0]] = first.name = first.name or f"constant.{len(constants)}"
            continue
        inputs = [names.get(name, name) for name in node.input]
        domain = None if node.domain == NEWER_OPS else node.domain
        nodes.append(helper.make_node(node.op_type, inputs, node.output, domain=domain))
        nodes[-1].attribute.extend(node.attribute)
    for entry in traced.input:
        entry.name = names[entry.name]
    outputs = [
        helper.make_tensor_value_info(entry.name, onnx.TensorProto.FLOAT, None)
        for entry in traced.output
    ]
    return helper.make_graph(nodes, "step", traced.input, outputs, list(constants.values()))
