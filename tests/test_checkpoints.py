import json
import shutil

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file, save_file

import charlm
from charlm.decode.reader import Reader
from charlm.model.config import Architecture
from charlm.model.network import log_probs_of, log_softmax, select_rows
from charlm.model.source import BUNDLED
from charlm.nn.network import TorchNetwork
from charlm.nn.weights import new_module
from tests.support import edit, edit_architecture, run_charlm, train
from training.recipe import Recipe


@pytest.fixture
def folder(tmp_path, tiny_poet):
    return shutil.copytree(tiny_poet, tmp_path / "model")


def refusal(folder):
    return run_charlm("poem", "--model", folder).error


LOOKUPS = {"kv_heads": 1, "expansion": 4, "shortcuts": True, "pairs": 150}
POINTER = LOOKUPS | {"window": 5}


def random_module(family, **options):
    torch.manual_seed(0)
    sizes = Recipe(**{"width": 32, "layers": 2, "heads": 4, "context": 16} | options).model_dump()
    module = new_module(Architecture.of_family(family, sizes, vocab_size=20))
    for parameter in module.parameters():
        torch.nn.init.normal_(parameter, std=0.3)
    return module.eval()


@pytest.mark.parametrize(
    ("family", "options"),
    [
        *((family, {}) for family in ("transformer", "lstm", "gru", "rnn")),
        *(("transformer", options) for options in (LOOKUPS, POINTER, POINTER | {"kv_heads": 2})),
    ],
)
def test_cached_steps_agree_with_the_loss_that_is_learnt(family, options):
    network = TorchNetwork(random_module(family, **options))
    tokens = np.random.default_rng(0).integers(20, size=(3, 17))
    tokens[:, :4] = tokens[0, :4]
    expected = network.score(tokens)
    _, state = network.step(tokens[:1, :4], network.start())
    state = select_rows(state, np.zeros(3, dtype=int))
    for start, end in [(4, 5), (5, 8), *((i, i + 1) for i in range(8, 16))]:
        logits, state = network.step(tokens[:, start:end], state)
        stepped = log_probs_of(tokens[:, end], logits)
        np.testing.assert_allclose(stepped, expected[:, end - 1], atol=2e-4)


def test_texts_packed_into_a_row_do_not_see_each_other():
    module, tokens = random_module("transformer", **LOOKUPS), torch.randint(20, (1, 17))
    batch = tokens[:, :-1], torch.arange(16)[None] % 10 == 0, tokens[:, 1:]
    alone = module(*(part[:, 10:] for part in batch))
    torch.testing.assert_close(module(*batch)[:, 10:], alone, atol=2e-4, rtol=0)


@pytest.mark.parametrize("window", [0, 8])
def test_decoding_past_the_context_agrees_with_scoring(tmp_path, corpora, chapters, window):
    from training.corpus.documents import Document
    from training.evaluation.scoring import token_losses

    run = train(corpora / "旧事.txt", "novel", tmp_path, "--steps", 30, "--window", window)
    model, text = charlm.load(run), "".join(chapters[0][1][:2])
    reader, losses = Reader(model, [model.vocab.symbol_ids["<novel>"]], []), []
    for token in model.vocab.encode(text):
        losses.append(-log_softmax(reader.logits)[0, token])
        reader.read(np.array([[token]]))
    assert len(text) > 2 * model.config.architecture.context
    np.testing.assert_allclose(losses, token_losses(model, [Document(text)])[:-1], atol=0.05)


def test_the_weights_file_stands_for_its_folder(folder):
    expected = charlm.write_poem(charlm.load(folder), seed=1).text
    assert charlm.write_poem(charlm.load(folder / "model.safetensors"), seed=1).text == expected


@pytest.mark.parametrize(
    "name", ["config.json", "vocab.json", "model.safetensors", "seen.safetensors", "graph.onnx"]
)
def test_a_truncated_or_missing_file(folder, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:-9])
    assert f"{name} is cut short or damaged" in refusal(folder)
    (folder / name).unlink()
    assert f"{name} is missing" in refusal(folder)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"format_version": 3, "family": "new"}, "upgrade charlm"),
        ({"format_version": None}, "not a charlm checkpoint"),
        ({"kind": "novel"}, "needs the symbol"),
    ],
)
def test_a_config_that_does_not_fit(folder, changes, cause):
    edit(folder / "config.json", **changes)
    assert cause in refusal(folder)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"width": 4096, "layers": 48}, "shapes"),
        ({"context": 200}, "shapes"),
        ({"width": 10**9}, "width"),
        ({"heads": 7}, "heads"),
        ({"vocab_size": 99}, "vocabulary does not match"),
    ],
)
def test_an_architecture_that_does_not_fit(folder, changes, cause):
    edit_architecture(folder, **changes)
    assert cause in refusal(folder)


def test_a_form_that_a_model_has_no_symbol_for_is_written_all_the_same(folder):
    symbols = json.loads((folder / "vocab.json").read_bytes())["symbols"]
    edit(folder / "vocab.json", symbols=[s.replace("五律", "排律") for s in symbols])
    save_file(load_file(folder / "model.safetensors"), folder / "model.safetensors")  # no digest
    poem = charlm.write_poem(charlm.load(folder), form="五律", seed=0)
    assert poem.form == "五律" and charlm.check_poem(poem.text).regulated


def test_another_vocabulary_of_the_same_size(folder):
    edit(
        folder / "vocab.json",
        tokens=json.loads((folder / "vocab.json").read_bytes())["tokens"][::-1],
    )
    assert "vocabulary does not match" in refusal(folder)


def test_weights_that_are_not_numbers(folder):
    weights = load_file(folder / "model.safetensors")
    weights["head.bias"][3] = np.nan
    save_file(weights, folder / "model.safetensors")
    assert "not finite" in refusal(folder)


def test_weights_of_another_shape(folder):
    weights = load_file(folder / "model.safetensors")
    save_file(weights | {"head.bias": weights["head.bias"][1:]}, folder / "model.safetensors")
    assert "shapes" in refusal(folder)


def test_a_mistyped_folder_is_not_looked_for_on_the_hub(hub, tmp_path, monkeypatch):
    (tmp_path / "runs").mkdir()
    monkeypatch.chdir(tmp_path)
    assert "no model at 'runs/peom'" in refusal("runs/peom") and not hub.requests


@pytest.mark.parametrize("name", BUNDLED)
def test_the_bundled_models_are_small(name):
    assert sum(file.stat().st_size for file in BUNDLED[name].iterdir()) <= 45 * 10**6
