"""A checkpoint's graph is checked before anything runs it."""

import shutil

import onnx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from onnx import TensorProto, helper

import charlm
from tests.support import run_charlm


@pytest.fixture
def folder(tmp_path, tiny_novelist):
    return shutil.copytree(tiny_novelist, tmp_path / "model")


def node(*arguments, **attributes):
    return lambda model: model.graph.node.append(helper.make_node(*arguments, **attributes))


def external_data(model):
    tensor = model.graph.initializer[0]
    tensor.data_location = TensorProto.EXTERNAL
    tensor.external_data.add(key="location", value="vocab.json")


def a_function(model):
    model.functions.append(helper.make_function("", "Relu", ["x"], ["x"], [], []))


def a_vast_state(model):
    (shifted,) = (value for value in model.graph.input if value.name == "shifted")
    shifted.type.tensor_type.shape.dim[1].dim_value = 10**9


def a_missing_node(model):
    del model.graph.node[20]


def other_logits(model):
    (head,) = (node for node in model.graph.node if "logits" in node.output)
    head.CopyFrom(helper.make_node("Identity", head.input[:1], ["logits"]))


EMPTY = helper.make_graph([], "branch", [], [])


@pytest.mark.parametrize("file", ["graph.onnx", "graph-one-token.onnx"])
@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (node("If", ["tokens"], ["x"], then_branch=EMPTY, else_branch=EMPTY), "operator 'If'"),
        (node("Loop", ["tokens"], ["x"], body=EMPTY), "operator 'Loop'"),
        (node("Add", ["tokens", "tokens"], ["x"], domain="theirs"), "operator 'Add'"),
        (node("Relu", ["tokens"], ["x"], body=EMPTY), "subgraphs"),
        (a_function, "functions"),
        (external_data, "external data"),
        (a_vast_state, "has a state of more than"),
        (a_missing_node, "graph does not run"),
        (other_logits, "graph does not run"),
    ],
)
def test_a_bad_graph_is_refused(folder, file, spoil, cause):
    model = onnx.load(folder / file)
    spoil(model)
    (folder / file).write_bytes(model.SerializeToString())
    error = run_charlm("novel", "--model", folder).error
    assert cause in error and error.startswith(f"error: Cannot load {folder}: ")


def test_the_graph_of_another_model_is_refused(folder, tiny_poet):
    shutil.copy(tiny_poet / "graph.onnx", folder)
    assert "graph.onnx was not made for" in run_charlm("novel", "--model", folder).error


@settings(max_examples=60)
@given(st.floats(0, 1, exclude_max=True), st.integers(0, 255))
def test_a_damaged_graph_writes_or_is_refused(folder, tiny_novelist, where, byte):
    content = bytearray((tiny_novelist / "graph.onnx").read_bytes())
    content[int(where * 8000)] = byte  # the nodes come first
    (folder / "graph.onnx").write_bytes(content)
    ran = run_charlm("novel", "--model", folder, "--length", 5)
    assert ran.status == 0 or ran.error


def test_a_graph_holds_no_weights_and_no_paths(tiny_poet):
    content = (tiny_poet / "graph.onnx").read_bytes()
    inputs = {value.name for value in onnx.load_from_string(content).graph.input}
    assert {"tokens", "blocks.0.keys", "embedding.weight"} < inputs and b".py" not in content
    assert len(content) < charlm.load(tiny_poet).network.memory / 5
