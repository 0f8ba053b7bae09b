import shutil
from itertools import pairwise

import numpy as np
import pytest

import charlm
from charlm.checkpoint import Checkpoint
from charlm.engine.graphs import graphs_of
from charlm.engine.runtime import Engine
from charlm.model import BUNDLED
from charlm.models.neural import TorchNetwork, load_module, stored_weights
from charlm.sampler import log_probs_of
from tests.support import run_python
from tests.test_checker import VERDICTS
from tests.test_checkpoints import LOOKUPS, POINTER, edit, random_module


@pytest.fixture
def tokens(poet):
    return np.array([[1, 6, *poet.vocab.encode(text)] for text, *_ in VERDICTS if len(text) == 32])


def _int8_error(kind, tokens):
    checkpoint = Checkpoint.read(BUNDLED[kind], kind)
    exact = TorchNetwork(load_module(checkpoint.config, checkpoint.weights)).score(tokens)
    return (charlm.load(kind).network.score(tokens) - exact)[:, 1:]


def test_int8_stays_close_to_the_torch_module(tokens, novelist, chapters):
    prose = np.array([[1, *novelist.vocab.encode("".join(chapters[0][1]))]])
    prose = prose[:, : novelist.config.context]
    for error in (_int8_error("poem", tokens), _int8_error("novel", prose)):
        assert abs(error.mean()) < 0.02 and np.abs(error).mean() < 0.15


def test_prose_read_token_by_token_gets_the_scores_that_eval_reports(novelist, chapters):
    """Writing uses the graph for single tokens, and scoring the other."""
    network = novelist.network
    prose = np.array([[1, *novelist.vocab.encode("".join(chapters[0][1])[:300])]])
    state, scores = network.start(), []
    for at in range(prose.shape[1] - 1):
        logits, state = network.step(prose[:, at, None], state)
        scores += [*log_probs_of(prose[:, at + 1], logits)]
    error = scores - network.score(prose)[0]
    assert abs(error.mean()) < 0.005 and np.abs(error).max() < 0.3


@pytest.mark.parametrize(
    "options",
    [
        *({}, {"kv_heads": 1}),
        *(LOOKUPS, LOOKUPS | {"kv_heads": 2, "tied": True}),
        *(POINTER, POINTER | {"kv_heads": 2}),
    ],
)
def test_the_fused_graph_computes_what_the_module_does(options):
    """Too narrow to be quantised, so the two must agree closely."""
    module = random_module("transformer", **options | {"width": 24, "context": 300})
    config, weights = module.config, stored_weights(module)
    engine, exact = Engine(config, weights), TorchNetwork(load_module(config, weights))
    tokens = np.random.default_rng(0).integers(20, size=(3, 300))
    np.testing.assert_allclose(engine.score(tokens), exact.score(tokens), atol=1e-3)
    state = engine.start(3)
    for start, end in pairwise([0, 4, 5, *range(7, 16), 290, 291]):
        logits, state = engine.step(tokens[:, start:end], state)
        expected, _ = exact.step(tokens[:, :end], exact.start(3))
        np.testing.assert_allclose(logits, expected, atol=1e-3)


def test_no_product_can_saturate_a_processor_without_vnni():
    """Such a processor adds two products of an unsigned and a signed byte in 16 bits."""
    checkpoint = Checkpoint.read(BUNDLED["poem"], "poem")
    arrays = graphs_of(checkpoint.config, checkpoint.weights).values()
    largest = max(np.abs(array.astype(int)).max() for array in arrays if array.dtype == np.int8)
    assert 2 * 255 * largest < 2**15


def test_the_two_graphs_of_prose_share_their_weights(novelist):
    checkpoint = Checkpoint.read(BUNDLED["novel"], "novel")
    stored = sum(array.nbytes for array in checkpoint.weights.values())
    assert novelist.network.memory < 0.85 * stored


def test_the_first_load_imports_no_torch_and_still_names_a_fault(tmp_path, tiny_poet):
    folder, env = shutil.copytree(tiny_poet, tmp_path / "model"), {"CHARLM_CACHE": str(tmp_path)}
    script = "import sys, charlm; print(charlm.write_poem(charlm.load(sys.argv[1]), seed=1), *sys.modules)"
    poem, *modules = run_python("-c", script, folder, env=env).ok.out.split()
    assert poem == charlm.write_poem(charlm.load(folder), seed=1).text and "torch" not in modules
    edit(folder / "config.json", layers=7)
    assert "shapes" in run_python("-m", "charlm", "poem", "--model", folder, env=env).error


def test_the_graph_is_cached_and_a_damaged_one_is_made_anew(tmp_path, monkeypatch, tiny_poet):
    monkeypatch.setenv("CHARLM_CACHE", str(tmp_path))
    expected = charlm.write_poem(charlm.load(tiny_poet), seed=1)
    (graph,) = tmp_path.iterdir()
    made = graph.stat().st_mtime_ns
    assert charlm.load(tiny_poet) and graph.stat().st_mtime_ns == made

    whole = graph.read_bytes()
    graph.write_bytes(whole[:-1000] + bytes(1000))
    assert charlm.write_poem(charlm.load(tiny_poet), seed=1) == expected
    assert graph.read_bytes() == whole


def test_a_cache_that_cannot_be_written_is_no_obstacle(tmp_path, monkeypatch, tiny_poet):
    (tmp_path / "file").touch()
    monkeypatch.setenv("CHARLM_CACHE", str(tmp_path / "file" / "cache"))
    assert charlm.write_poem(charlm.load(tiny_poet)).text


def test_onnx_runtime_keeps_no_device_id_and_no_events_to_report(tmp_path, monkeypatch, tiny_poet):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    home = dict.fromkeys(("HOME", "XDG_CACHE_HOME"), str(tmp_path))
    assert run_python("-m", "charlm", "poem", "--model", tiny_poet, env=home).ok.out
    assert not list(tmp_path.iterdir())


def test_the_export_does_not_wait_for_the_import_of_torchs_compiler(tmp_path, tiny_poet):
    script = "import sys, torch, charlm; charlm.load(sys.argv[1]); print(*sys.modules)"
    modules = run_python(
        "-c", script, tiny_poet, env={"CHARLM_CACHE": str(tmp_path)}
    ).ok.out.split()
    assert "charlm.engine.export" in modules and "torch._dynamo" not in modules


def test_seeded_text_is_the_same_on_one_core(monkeypatch, poet, novelist, chapters):
    def written(poet, novelist):
        prose = charlm.continue_novel(novelist, "".join(chapters[0][1])[:500], length=100, seed=1)
        return charlm.write_poem(poet, seed=1).text, "".join(prose)

    monkeypatch.setattr("charlm.engine.runtime._cores", lambda: 1)
    alone = charlm.load("poem"), charlm.load("novel")
    assert alone[1].network is not novelist.network and written(*alone) == written(poet, novelist)
