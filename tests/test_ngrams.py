import numpy as np
import pytest

import charlm
from charlm.model.network import log_softmax
from tests.support import run_charlm, scores, train

CATS = "the cat sat\n" * 3 + "a cat ran .\n" * 2 + "my cat ate fish\n"


def test_add_one_counts(tmp_path):
    (tmp_path / "cats.txt").write_text(CATS)
    flags = ("--preset", "ngram", "--unit", "word", "--order", 2, "--smoothing", "add-one")
    run = train(tmp_path / "cats.txt", "lines", tmp_path / "run", *flags)
    records = run_charlm("next", "cat", "--model", run, "--json").records
    assert len(records) == 11
    assert [(r["token"], r["count"]) for r in records[:3]] == [("sat", 3), ("ran", 2), ("ate", 1)]
    assert [r["probability"] for r in records[:4]] == pytest.approx(np.array([4, 3, 2, 1]) / 17)
    assert (
        run_charlm("novel", "a cat ran", "--model", run, "--temperature", 0).ok.out
        == "a cat ran .\n"
    )
    (tmp_path / "test.txt").write_text("the cat sat\n")
    chances = [4 / 17, 4 / 14, 4 / 17, 4 / 14]  # the last is the end symbol's
    assert scores(run, test=tmp_path / "test.txt")[0]["nll"] == pytest.approx(
        -np.log(chances).mean()
    )


def test_kneser_ney_by_hand(tmp_path):
    (tmp_path / "cats.txt").write_text(CATS)
    run = train(
        tmp_path / "cats.txt",
        "lines",
        tmp_path / "run",
        "--preset",
        "ngram",
        "--unit",
        "word",
        "--order",
        2,
    )
    # 14 different pairs end in 10 different words, and one of them in "sat".
    below = (1 - 0.75) / 14 + 0.75 * 10 / 14 / 11
    (best,) = charlm.next_tokens(charlm.load(run), "cat", limit=1)
    assert (best.token, best.probability) == (
        "sat",
        pytest.approx((3 - 0.75) / 6 + 0.75 * 3 / 6 * below),
    )


@pytest.mark.parametrize("smoothing", ["kneser-ney", "add-one"])
@pytest.mark.parametrize("order", [1, 3, 9])
def test_an_ngrams_steps_sum_to_one_and_agree_with_its_scores(
    tmp_path, corpora, poems, order, smoothing
):
    flags = ("--preset", "ngram", "--order", order, "--smoothing", smoothing)
    model = charlm.load(train(corpora / "poems.txt", "poem", tmp_path, *flags))
    network, state = model.network, model.network.start()
    tokens = np.array([[1, 6, *model.vocab.encode(poems[0][1][:20] + poems[-1][1])]])
    for i, expected in enumerate(network.score(tokens)[0]):
        logits, state = network.step(tokens[:, i : i + 1], state)
        assert np.exp(logits).sum() == pytest.approx(1, abs=1e-4)
        assert log_softmax(logits)[0, tokens[0, i + 1]] == pytest.approx(expected, abs=1e-4)
