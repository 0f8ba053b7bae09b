"""For the export: the ONNX node that stands for each of the operators.

A step of a small model is mostly the cost of starting its nodes, and the tracer would spell each
operator out in a dozen.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import torch
from torch import Tensor, nn

from charlm.models.operators import Attention, Lookup, Norm, Regroup, Rotary

RUNTIME_OPS, ML_OPS = "com.microsoft", "ai.onnx.ml"
NEWER_OPS = "newer"  # standard operators that the tracer is too old to know
OPSETS = {"": 23, RUNTIME_OPS: 1, ML_OPS: 4}

Graph: TypeAlias = Any  # the tracer's own types are not public
Value: TypeAlias = Any
Nodes: TypeAlias = dict[type[nn.Module], Callable[..., Value]]


def _constant(graph: Graph, value: Tensor) -> Value:
    return graph.op("Constant", value_t=value)


def _reshape(graph: Graph, x: Value, *shape: int) -> Value:
    """A size of 0 is kept from x."""
    return graph.op("Reshape", x, _constant(graph, torch.tensor(shape)))


def _norm(graph: Graph, module: Norm, x: Value) -> Value:
    scale = _constant(graph, torch.ones(module.size))
    return graph.op(f"{NEWER_OPS}::RMSNormalization", x, scale, epsilon_f=Norm.EPSILON)


def _regroup(graph: Graph, module: Regroup, x: Value) -> Value:
    return _reshape(graph, x, 0, 0, *module.shape)


def _rotary(graph: Graph, _: Rotary, x: Value, cos: Value, sin: Value) -> Value:
    first_row = _constant(graph, torch.tensor([0]))
    return graph.op(f"{RUNTIME_OPS}::RotaryEmbedding", x, first_row, cos, sin)


def _attention(graph: Graph, module: Attention, *inputs: Value) -> Value:
    attention = partial(graph.op, f"{NEWER_OPS}::Attention", outputs=3)
    *qkv, visible, keys, values = inputs
    # They are all reshaped here, so a Regroup just before would be wasted.
    qkv = [x.node().inputsAt(0) if x.node().kind() == "onnx::Reshape" else x for x in qkv]
    if module.groups > 1:
        qkv = [_reshape(graph, part, 0, 0, -1) for part in qkv]
        attention = partial(attention, q_num_heads_i=module.heads, kv_num_heads_i=module.groups)
    else:  # the node multiplies once for each head, so heads that share all go in as one long head
        qkv = [_reshape(graph, part, 0, 1, -1, module.size) for part in qkv]
        visible = graph.op("Unsqueeze", visible, _constant(graph, torch.tensor([2])))
        visible = graph.op("Concat", *[visible] * module.heads, axis_i=2)
        visible = graph.op("Flatten", visible, axis_i=3)
    out, *cache = attention(*qkv, visible, keys, values)
    return _reshape(graph, out, 0, -1, module.heads, module.size), *cache


def _attention_of_one(graph: Graph, module: Attention, *inputs: Value) -> Value:
    """A lone token sees its whole cache, and heads that share all already lie as one long head."""
    if module.groups > 1:
        return _attention(graph, module, *inputs)
    *qkv, _, keys, values = inputs
    no_mask = graph.op("prim::Constant").setType(torch.OptionalType.ofTensor())
    return graph.op(f"{NEWER_OPS}::Attention", *qkv, no_mask, keys, values, outputs=3)


def _lookup(graph: Graph, module: Lookup, keys: Value) -> Value:
    table = {
        "keys_int64s_i": module.known.tolist(),
        "values_int64s_i": list(range(1, len(module.known) + 1)),
    }
    return graph.op(f"{ML_OPS}::LabelEncoder", keys, **table, default_int64_i=0)


_NODES: Nodes = {
    Norm: _norm,
    Regroup: _regroup,
    Rotary: _rotary,
    Attention: _attention,
    Lookup: _lookup,
}
_NODES_OF_ONE: Nodes = _NODES | {Attention: _attention_of_one}


class _Fused(nn.Module):
    """Computes as the operator does, and is traced as its node."""

    def __init__(self, operator: nn.Module) -> None:
        super().__init__()
        self.operator = operator

    def forward(self, *inputs: Tensor) -> Any:
        operator = self.operator
        nodes = _NODES_OF_ONE if inputs[0].shape[1] == 1 else _NODES
        results: list[Tensor] = []

        class Node(torch.autograd.Function):
            @staticmethod
            def forward(_: Any, *inputs: Tensor) -> Any:
                result = operator(*inputs)
                results.extend(result if isinstance(result, tuple) else [result])
                return result

            @staticmethod
            def symbolic(graph: Graph, *inputs: Value) -> Value:
                node = nodes[type(operator)](graph, operator, *inputs)
                outputs = node if isinstance(node, tuple) else [node]
                for output, result in zip(outputs, results, strict=True):
                    output.inferTypeFrom(result)  # only the last axis is the same in every call
                    sizes = [*[None] * (result.ndim - 1), result.shape[-1]]
                    output.setType(output.type().with_sizes(sizes))
                return node

        return Node.apply(*inputs)


def fuse(module: nn.Module) -> None:
    for name, child in module.named_children():
        if type(child) in _NODES:
            setattr(module, name, _Fused(child))
        else:
            fuse(child)
