from itertools import pairwise

import numpy as np
import pytest

import charlm
from charlm.model.checkpoint import GRAPH, Checkpoint
from charlm.model.config import FORMAT_VERSION, Config
from charlm.model.engine.binding import Binder
from charlm.model.engine.graph import checked_graph
from charlm.model.engine.runtime import Engine
from charlm.model.network import log_probs_of
from charlm.model.source import BUNDLED
from charlm.nn.export import export_graphs
from charlm.nn.network import TorchNetwork
from charlm.nn.weights import load_module, stored_weights
from tests.support import run_python
from tests.test_checker import VERDICTS
from tests.test_checkpoints import LOOKUPS, POINTER, random_module


@pytest.fixture
def tokens(poet):
    return np.array([[1, 6, *poet.vocab.encode(text)] for text, *_ in VERDICTS if len(text) == 32])


def _int8_error(kind, tokens):
    checkpoint = Checkpoint.read(BUNDLED[kind], kind)
    exact = TorchNetwork(load_module(checkpoint.config.architecture, checkpoint.weights)).score(
        tokens
    )
    return (charlm.load(kind).network.score(tokens) - exact)[:, 1:]


def test_int8_stays_close_to_the_torch_module(tokens, novelist, chapters):
    prose = np.array([[1, *novelist.vocab.encode("".join(chapters[0][1]))]])
    prose = prose[:, : novelist.config.architecture.context]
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
    ("family", "options"),
    [
        *((family, {"embedding": 8}) for family in ("lstm", "gru", "rnn", "transformer")),
        *(
            ("transformer", o)
            for o in ({"kv_heads": 1}, LOOKUPS, POINTER, POINTER | {"kv_heads": 2})
        ),
        ("transformer", LOOKUPS | {"kv_heads": 2, "tied": True}),
        ("transformer", POINTER | {"heads": 1}),  # its values' tables have the embedding's shape
    ],
)
def test_the_graph_computes_what_the_module_does(family, options):
    """Too narrow to be quantised, so the two must agree closely."""
    module = random_module(family, **options | {"width": 24, "context": 300})
    config = Config(
        format_version=FORMAT_VERSION, kind="novel", script=None, architecture=module.sizes
    )
    weights = stored_weights(module)
    engine = Engine(Checkpoint(config, None, weights, None, export_graphs(config)))
    exact = TorchNetwork(load_module(module.sizes, weights))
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
    binder = Binder(checkpoint.weights, checkpoint.config.batched)
    binder.bind(checked_graph(checkpoint.graphs[GRAPH], checkpoint.config.architecture))
    arrays = binder.arrays.values()
    largest = max(np.abs(array.astype(int)).max() for array in arrays if array.dtype == np.int8)
    assert 2 * 255 * largest < 2**15


def test_the_two_graphs_of_prose_share_their_weights(novelist):
    checkpoint = Checkpoint.read(BUNDLED["novel"], "novel")
    stored = sum(array.nbytes for array in checkpoint.weights.values())
    assert novelist.network.memory < 0.85 * stored


@pytest.mark.parametrize("kind", BUNDLED)
def test_the_bundled_graphs_are_those_of_todays_modules(kind):
    checkpoint = Checkpoint.read(BUNDLED[kind], kind)
    assert checkpoint.graphs == export_graphs(checkpoint.config)


def test_loading_writes_no_cache_and_onnx_runtime_no_device_id(tmp_path, monkeypatch, tiny_poet):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    home = dict.fromkeys(("HOME", "XDG_CACHE_HOME"), str(tmp_path))
    assert run_python("-m", "charlm", "poem", "--model", tiny_poet, env=home).ok.out
    assert not list(tmp_path.iterdir())


def test_seeded_text_is_the_same_on_one_core(monkeypatch, poet, novelist, chapters):
    def written(poet, novelist):
        prose = charlm.continue_novel(novelist, "".join(chapters[0][1])[:500], length=100, seed=1)
        return charlm.write_poem(poet, seed=1).text, "".join(prose)

    monkeypatch.setattr("charlm.model.engine.runtime._cores", lambda: 1)
    alone = charlm.load("poem"), charlm.load("novel")
    assert alone[1].network is not novelist.network and written(*alone) == written(poet, novelist)
