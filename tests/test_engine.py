import numpy as np
import pytest

import charlm
from charlm.checkpoint import Checkpoint
from charlm.model import BUNDLED
from charlm.models import pick
from charlm.models.neural import TorchNetwork, load_module
from charlm.sampler import log_softmax
from tests.support import run_python
from tests.test_checker import VERDICTS


@pytest.fixture
def tokens(poet):
    return np.array([[1, 6, *poet.vocab.encode(text)] for text, *_ in VERDICTS if len(text) == 32])


def test_int8_stays_close_to_the_torch_module(poet, tokens):
    checkpoint = Checkpoint.read(BUNDLED["poem"], "poem")
    exact = TorchNetwork(load_module(checkpoint.config, checkpoint.weights)).score(tokens)
    error = (poet.network.score(tokens) - exact)[:, 1:]
    assert abs(error.mean()) < 0.02 and np.abs(error).mean() < 0.06


def test_cached_steps_agree_with_one_pass_whatever_the_other_rows_hold(poet, tokens):
    network, rows = poet.network, np.arange(len(tokens))
    state, stepped = pick(network.start(), 0 * rows), []
    for i in range(tokens.shape[1] - 1):
        logits, state = network.step(tokens[:, i : i + 1], state)
        stepped.append(log_softmax(logits)[rows, tokens[:, i + 1]])
    alone = np.concatenate([network.score(row[None]) for row in tokens])
    assert np.abs(np.transpose(stepped) - alone).mean() < 0.01


def test_the_graph_is_cached_and_a_damaged_one_is_made_anew(tmp_path, monkeypatch, tiny_poet):
    monkeypatch.setenv("CHARLM_CACHE", str(tmp_path))
    expected = charlm.write_poem(charlm.load(tiny_poet), seed=1)
    (graph,) = tmp_path.iterdir()
    script = "import sys, charlm; charlm.write_poem(charlm.load(sys.argv[1])); print(*sys.modules)"
    assert "torch" not in run_python("-c", script, tiny_poet).ok.out.split()

    whole = graph.read_bytes()
    graph.write_bytes(whole[:-1000] + bytes(1000))
    assert charlm.write_poem(charlm.load(tiny_poet), seed=1) == expected
    assert graph.read_bytes() == whole


def test_a_cache_that_cannot_be_written_is_no_obstacle(tmp_path, monkeypatch, tiny_poet):
    (tmp_path / "file").touch()
    monkeypatch.setenv("CHARLM_CACHE", str(tmp_path / "file" / "cache"))
    assert charlm.write_poem(charlm.load(tiny_poet)).text
