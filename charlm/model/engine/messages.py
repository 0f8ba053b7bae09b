"""The part of ONNX's file format that a checkpoint's graph may use, as protobuf messages.

The onnx package takes longer to import than a poem takes to write. A narrow schema is safer too:
it has no field for a subgraph or a function, so a file that holds one is told by its unknown fields.
"""

from typing import Any, TypeAlias

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

Message: TypeAlias = Any  # the classes are made at run time

# Each field's number, and its type: a list stands for a repeated one.
_SCHEMA: dict[str, dict[str, tuple[int, str | list[str]]]] = {
    "Model": {
        "ir_version": (1, "int64"),
        "graph": (7, "Graph"),
        "opset_import": (8, ["OperatorSet"]),
        "metadata_props": (14, ["Entry"]),
    },
    "OperatorSet": {"domain": (1, "string"), "version": (2, "int64")},
    "Entry": {"key": (1, "string"), "value": (2, "string")},
    "Graph": {
        "node": (1, ["Node"]),
        "name": (2, "string"),
        "initializer": (5, ["Tensor"]),
        "input": (11, ["Value"]),
        "output": (12, ["Value"]),
    },
    "Node": {
        "input": (1, ["string"]),
        "output": (2, ["string"]),
        "op_type": (4, "string"),
        "attribute": (5, ["Attribute"]),
        "domain": (7, "string"),
    },
    "Attribute": {
        "name": (1, "string"),
        "f": (2, "float"),
        "i": (3, "int64"),
        "s": (4, "bytes"),
        "ints": (8, ["int64"]),
        "strings": (9, ["bytes"]),
        "type": (20, "int32"),
    },
    "Tensor": {
        "dims": (1, ["int64"]),
        "data_type": (2, "int32"),
        "name": (8, "string"),
        "raw_data": (9, "bytes"),
        "external_data": (13, ["Entry"]),
        "data_location": (14, "int32"),
    },
    "Value": {"name": (1, "string"), "type": (2, "Type")},
    "Type": {"tensor_type": (1, "TensorType")},
    "TensorType": {"elem_type": (1, "int32"), "shape": (2, "Shape")},
    "Shape": {"dim": (1, ["Dimension"])},
    "Dimension": {"dim_value": (1, "int64"), "dim_param": (2, "string")},
}
DATA_TYPES = {"float32": 1, "uint8": 2, "int8": 3, "int64": 7, "float16": 10}
_INT, _INTS = 2, 7  # an attribute's types


def _model_class() -> Message:
    field_type = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(name="graph.proto", syntax="proto2")
    for name, fields in _SCHEMA.items():
        message = file.message_type.add(name=name)
        for field_name, (number, sort) in fields.items():
            label = "LABEL_REPEATED" if isinstance(sort, list) else "LABEL_OPTIONAL"
            field = message.field.add(name=field_name, number=number, label=label)
            sort = sort[0] if isinstance(sort, list) else sort
            if sort in _SCHEMA:
                field.type_name = f".{sort}"
            else:
                field.type = field_type.Type.Value(f"TYPE_{sort.upper()}")
    added = descriptor_pool.DescriptorPool().Add(file)
    return message_factory.GetMessageClass(added.message_types_by_name["Model"])


Model = _model_class()


def shape_of(value: Message) -> tuple[int, ...]:
    """0 stands for a size that changes from call to call."""
    return tuple(size.dim_value for size in value.type.tensor_type.shape.dim)


def attributes(**values: int | list[int]) -> list[dict[str, object]]:
    return [
        {"name": name, "type": _INTS, "ints": value}
        if isinstance(value, list)
        else {"name": name, "type": _INT, "i": value}
        for name, value in values.items()
    ]
