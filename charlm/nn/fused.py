"""For the export: the ONNX node that stands for each of the operators.

A step of a small model is mostly the cost of starting its nodes, and the tracer would spell each
operator out in a dozen.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import torch
from torch import Tensor, nn

from charlm.model.engine.graph import OWN_OPS, RUNTIME_OPS
from charlm.nn.operators import Attention, Linear, Lookup, Norm, Regroup, Rotary

NEWER_OPS = "newer"  # standard operators that the tracer is too old to know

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


def _linear(graph: Graph, module: Linear, *inputs: Value) -> Value:
    return graph.op(f"{OWN_OPS}::Linear", *inputs, gain_f=module.gain)


def _embedding(graph: Graph, _: nn.Embedding, tokens: Value, table: Value) -> Value:
    return graph.op(f"{OWN_OPS}::Embedding", tokens, table)


def _lookup(graph: Graph, _: Lookup, keys: Value, known: Value) -> Value:
    return graph.op(f"{OWN_OPS}::Lookup", keys, known)


_NODES: Nodes = {
    Norm: _norm,
    Regroup: _regroup,
    Rotary: _rotary,
    Attention: _attention,
    Linear: _linear,
    nn.Embedding: _embedding,
    Lookup: _lookup,
}


def _as_node(operator: nn.Module, node_for: Callable[..., Value], *inputs: Tensor) -> Any:
    """Computes as the operator does, and is traced as a node that takes its weights last."""
    results: list[Tensor] = []

    class Node(torch.autograd.Function):
        @staticmethod
        def forward(_: Any, *given: Tensor) -> Any:
            result = type(operator).forward(operator, *given[: len(inputs)])
            results.extend(result if isinstance(result, tuple) else [result])
            return result

        @staticmethod
        def symbolic(graph: Graph, *given: Value) -> Value:
            node = node_for(graph, operator, *given)
            outputs = node if isinstance(node, tuple) else [node]
            for output, result in zip(outputs, results, strict=True):
                output.inferTypeFrom(result)  # only the last axis is the same in every call
                sizes = [*[None] * (result.ndim - 1), result.shape[-1]]
                output.setType(output.type().with_sizes(sizes))
            return node

    return Node.apply(*inputs, *operator.parameters(), *operator.buffers())


def fuse(module: nn.Module, one_token: bool) -> None:
    """The module serves nothing but the export afterwards."""
    nodes = _NODES | ({Attention: _attention_of_one} if one_token else {})
    for child in module.modules():
        if type(child) in nodes:
            child.forward = partial(_as_node, child, nodes[type(child)])
