"""What a checkpoint's graph must be. One that was downloaded is checked before anything runs it.

Its inputs are TOKENS, SCORED, the state, and the weights under their names in model.safetensors.
Its outputs are LOGITS and the state again, with NEXT before each name.
"""

import math

from google.protobuf.message import DecodeError

from charlm.model.config import Architecture
from charlm.model.engine.messages import Message, Model, shape_of
from charlm.text.errors import shown

TOKENS, SCORED, LOGITS, NEXT = "tokens", "scored", "logits", "next."
ARCHITECTURE = "architecture"  # in the metadata: what the graph was made for

# charlm's own operators take weights. Binding replaces them with ones that ONNX Runtime has.
OWN_OPS, RUNTIME_OPS, ML_OPS = "charlm", "com.microsoft", "ai.onnx.ml"
OPSETS = {"": 23, RUNTIME_OPS: 1, ML_OPS: 4, OWN_OPS: 1}
# Arithmetic on tensors and no more: none of these loops, branches, or opens a file.
_ALLOWED = {
    "": """
        Abs Add And Attention Cast Concat Exp Expand Flatten Gather
        GreaterOrEqual GRU Identity LessOrEqual Log LSTM MatMul Mul Range Relu Reshape
        RMSNormalization RNN ScatterElements Shape Sigmoid Slice Softmax Split Squeeze Sub
        Transpose Unsqueeze Where
    """,
    RUNTIME_OPS: "RotaryEmbedding",
    OWN_OPS: "Embedding Linear Lookup",
}
_OPERATORS = {(domain, name) for domain, names in _ALLOWED.items() for name in names.split()}
_MAX_NODES = 10_000
_MAX_STATE = 1_000_000  # numbers, in a sequence that has read nothing


def checked_graph(content: bytes, architecture: Architecture) -> Message:
    """Raises ValueError, with words that follow the file's name."""
    try:
        model = Model.FromString(content)
    except DecodeError:
        raise ValueError("is cut short or damaged") from None
    graph = model.graph
    if len(graph.node) > _MAX_NODES:
        raise ValueError(f"has more than {_MAX_NODES:,} nodes")
    for node in graph.node:
        if (node.domain, node.op_type) not in _OPERATORS:
            raise ValueError(f"uses the operator {shown(node.op_type)}, which is not allowed")
    if any(tensor.data_location or tensor.external_data for tensor in graph.initializer):
        raise ValueError("refers to external data, which is not allowed")
    size = model.ByteSize()
    model.DiscardUnknownFields()
    if model.ByteSize() < size:
        raise ValueError("holds subgraphs, functions or other parts that are not allowed")
    if sum(abs(math.prod(shape)) for shape in state_shapes(graph).values()) > _MAX_STATE:
        raise ValueError(f"has a state of more than {_MAX_STATE:,} numbers")
    metadata = {entry.key: entry.value for entry in model.metadata_props}
    if metadata != {ARCHITECTURE: architecture.to_json()}:
        raise ValueError("was not made for the shapes that config.json describes")
    return model


def state_shapes(graph: Message) -> dict[str, tuple[int, ...]]:
    """Of one sequence that has read nothing."""
    outputs = {value.name for value in graph.output}
    return {v.name: shape_of(v)[1:] for v in graph.input if NEXT + v.name in outputs}


def weight_shapes(graph: Message) -> dict[str, tuple[int, ...]]:
    others = {TOKENS, SCORED, *state_shapes(graph)}
    return {value.name: shape_of(value) for value in graph.input if value.name not in others}
