"""Puts a checkpoint's weights into its graphs: matrices as int8, and tables as they are stored."""

import math
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from charlm.model.engine.graph import ML_OPS, OWN_OPS, RUNTIME_OPS, weight_shapes
from charlm.model.engine.messages import DATA_TYPES, Message, Model, attributes
from charlm.model.network import Weights
from charlm.model.vocab import Floats

Node = dict[str, Any]

# Without VNNI, x86 adds two products of a byte and a weight in 16 bits, and saturates past this.
_UNSATURATED = 64
_BLOCK = 128
_SMALLEST = 32  # a narrower matrix is faster in float32
_IN_MEMORY = {"data_location": 1, "external_data": [{"key": "location", "value": "in-memory"}]}


def _node(
    op_type: str, inputs: list[str], outputs: list[str], domain: str = "", **values: Any
) -> Node:
    named = {"op_type": op_type, "domain": domain, "input": inputs, "output": outputs}
    return named | {"attribute": attributes(**values)}


def _rounded(weights: Floats, top: int) -> tuple[Floats, Floats]:
    """Whole numbers from -top to top, and a scale for each run along the last axis."""
    scales = np.maximum(np.abs(weights).max(-1) / top, np.float32(1e-12))
    weights /= scales[..., None]
    return np.rint(weights, out=weights), scales


def _by_column(matrix: Floats) -> list[NDArray[Any]]:
    levels, scales = _rounded(matrix, _UNSATURATED)
    return [np.ascontiguousarray(levels.astype(np.int8).T), scales]


def _by_block(matrix: Floats, block: int) -> list[NDArray[Any]]:
    levels, scales = _rounded(matrix.reshape(len(matrix), -1, block), 127)
    return [levels.astype(np.int8).view(np.uint8) ^ 128, scales]


class Binder:
    """One for a checkpoint, so that its graphs share every array."""

    def __init__(self, weights: Weights, batched: bool) -> None:
        self._weights, self._batched = weights, batched
        self._made: dict[str, list[str]] = {}
        self.arrays: Weights = {}  # what the bound graphs expect to be given

    def bind(self, model: Message) -> bytes:
        graph, shapes = model.graph, weight_shapes(model.graph)
        alike = defaultdict(list)  # tables of one shape that are read at the same rows
        for node in graph.node:
            if node.op_type == "Embedding":
                alike[node.input[0], shapes[node.input[1]]].append(node)
        firsts = {nodes[0].output[0]: nodes for nodes in alike.values()}

        bound = Model(ir_version=model.ir_version, opset_import=model.opset_import)
        for node in graph.node:
            if node.domain != OWN_OPS:
                bound.graph.node.append(node)
                bound.graph.node[-1].input[:] = [
                    self._in_float32(name) if name in shapes else name for name in node.input
                ]
                continue
            if node.op_type == "Embedding":
                nodes = self._embeddings(firsts.get(node.output[0], []))
            else:
                nodes = self._linear(node) if node.op_type == "Linear" else [self._lookup(node)]
            for new in nodes:
                bound.graph.node.add(**new)
        bound.graph.input.extend(value for value in graph.input if value.name not in shapes)
        bound.graph.output.extend(graph.output)
        bound.graph.initializer.extend(graph.initializer)
        for name, array in self.arrays.items():
            data_type = DATA_TYPES[array.dtype.name]
            bound.graph.initializer.add(
                name=name, dims=array.shape, data_type=data_type, **_IN_MEMORY
            )
        return bytes(bound.SerializeToString())

    def _once(self, name: str, make: Callable[[], list[NDArray[Any]]]) -> list[str]:
        """The names of the arrays that `make` gives."""
        if name not in self._made:
            made = {f"{name}:{i}": array for i, array in enumerate(make())}
            self.arrays |= made
            self._made[name] = list(made)
        return self._made[name]

    def _in_float32(self, name: str) -> str:
        return self._once(name, lambda: [self._weights[name].astype(np.float32)])[0]

    def _linear(self, node: Message) -> list[Node]:
        """Of ONNX Runtime's two int8 products, one is twice as fast on 16 rows, the other on one."""
        (x, weight, *bias), outputs = node.input, node.output[:]
        (gain,), (rows, columns) = node.attribute, self._weights[weight].shape
        bias, block = [self._in_float32(name) for name in bias], math.gcd(columns, _BLOCK)

        def converted(convert: Callable[[Floats], list[NDArray[Any]]]) -> list[str]:
            return self._once(
                f"{weight} as a matrix",
                lambda: convert(np.multiply(self._weights[weight], gain.f, dtype=np.float32)),
            )

        if min(rows, columns) < _SMALLEST:
            inputs = [x, *converted(lambda matrix: [np.ascontiguousarray(matrix.T)])]
            product = [f"{outputs[0]}.product"] if bias else outputs
            added = [_node("Add", [*bias, *product], outputs)] if bias else []
            return [_node("MatMul", inputs, product), *added]
        if self._batched or block < _SMALLEST:
            inputs = [x, *converted(_by_column), "", *bias]  # no zero point
            return [_node("DynamicQuantizeMatMul", inputs, outputs, RUNTIME_OPS)]
        inputs = [x, *converted(lambda matrix: _by_block(matrix, block)), "", "", *bias]
        sizes = {"K": columns, "N": rows, "bits": 8, "block_size": block}
        int8_inputs = {"accuracy_level": 4}
        return [_node("MatMulNBits", inputs, outputs, RUNTIME_OPS, **sizes, **int8_inputs)]

    def _embeddings(self, nodes: list[Message]) -> list[Node]:
        """Their tables become one, and are read at once."""
        if not nodes:
            return []
        names, outputs = [node.input[1] for node in nodes], [node.output[0] for node in nodes]
        table = self._once(
            f"{'+'.join(names)} as a table",
            lambda: [np.hstack([self._weights[name] for name in names])],
        )
        stored, whole = [f"{outputs[0]}.stored"], [f"{outputs[0]}.whole"] if nodes[1:] else outputs
        return [
            _node("Gather", [*table, nodes[0].input[0]], stored),
            _node("Cast", stored, whole, to=DATA_TYPES["float32"]),
            *[_node("Split", whole, outputs, axis=-1, num_outputs=len(nodes))] * (len(nodes) > 1),
        ]

    def _lookup(self, node: Message) -> Node:
        keys, known = node.input[0], self._weights[node.input[1]].tolist()
        table = {"keys_int64s": known, "values_int64s": list(range(1, len(known) + 1))}
        return _node("LabelEncoder", [keys], node.output[:], ML_OPS, **table, default_int64=0)
