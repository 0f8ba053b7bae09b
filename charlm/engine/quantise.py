"""Makes a graph's weights small: matrices become int8, and tables float16."""

import math
from collections import defaultdict
from itertools import starmap

import numpy as np
import onnx
from onnx import helper, numpy_helper

from charlm.engine.fused import RUNTIME_OPS
from charlm.vocab import Floats

# Without VNNI, x86 adds two products of a byte and a weight in 16 bits, and saturates past this.
_UNSATURATED = 64
_BLOCK = 128
_SMALLEST = 32  # a narrower matrix is faster as it is


def _rounded(weights: Floats, top: int) -> tuple[Floats, Floats]:
    """Whole numbers from -top to top, and a scale for each run along the last axis."""
    scales = np.maximum(np.abs(weights).max(-1) / top, np.float32(1e-12))
    return np.round(weights / scales[..., None]), scales


def quantise(graph: onnx.GraphProto, many_rows: bool) -> None:
    """Of ONNX Runtime's two int8 products, one is twice as fast on 16 rows, the other on one."""
    stored = {tensor.name: tensor for tensor in graph.initializer}
    for node in list(graph.node):
        if node.op_type != "MatMul" or node.input[1] not in stored:
            continue
        weight = numpy_helper.to_array(stored[node.input[1]])
        if min(weight.shape) < _SMALLEST:
            continue
        names = [f"{node.name}.levels", f"{node.name}.scales"]
        node.domain, node.input[1:] = RUNTIME_OPS, names
        block = math.gcd(len(weight), _BLOCK)
        if many_rows or block < _SMALLEST:
            node.op_type = "DynamicQuantizeMatMul"
            levels, scales = _rounded(weight.T, _UNSATURATED)
            levels = np.ascontiguousarray(levels.T, dtype=np.int8)
            _take_in_bias(graph, node)
        else:
            node.op_type = "MatMulNBits"
            levels, scales = _rounded(weight.T.reshape(-1, len(weight) // block, block), 127)
            levels = (levels + 128).astype(np.uint8)
            sizes = dict(zip("KN", weight.shape, strict=True), bits=8, block_size=block)
            sizes["accuracy_level"] = 4  # int8 inputs too
            node.attribute.extend(starmap(helper.make_attribute, sizes.items()))
        graph.initializer.extend(map(numpy_helper.from_array, (levels, scales), names))


def _take_in_bias(graph: onnx.GraphProto, product: onnx.NodeProto) -> None:
    """ONNX Runtime does this itself for the other product."""
    for node in list(graph.node):
        if node.input[1:] == product.output[:] and node.input[0].endswith(".bias"):
            product.input.extend(["", node.input[0]])  # no zero point, then the bias
            product.output[0] = node.output[0]
            graph.node.remove(node)


def halve_tables(graph: onnx.GraphProto) -> None:
    """Embeddings go back to the float16 that they were stored in, which loses nothing.

    Tables of one shape that are read at the same rows become one, and are read at once.
    """
    tables = {t.name: t for t in graph.initializer if t.name.endswith(".weight")}
    alike = defaultdict(list)
    for node in graph.node:
        if node.op_type == "Gather" and (table := tables.get(node.input[0])):
            alike[node.input[1], *table.dims].append(node)
    for first, *others in alike.values():
        name, outputs = first.name, [node.output[0] for node in (first, *others)]
        joined = np.hstack([numpy_helper.to_array(tables[n.input[0]]) for n in (first, *others)])
        graph.initializer.append(numpy_helper.from_array(joined.astype(np.float16), name))
        first.input[0], first.output[0] = name, f"{name}.halved"
        whole, at = [f"{name}.whole"] if others else outputs, list(graph.node).index(first)
        cast = helper.make_node("Cast", first.output, whole, to=onnx.TensorProto.FLOAT)
        graph.node.insert(at + 1, cast)
        if others:
            split = helper.make_node("Split", whole, outputs, axis=-1, num_outputs=len(outputs))
            graph.node.insert(at + 2, split)
        for node in others:
            graph.node.remove(node)
