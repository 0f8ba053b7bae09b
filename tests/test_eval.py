import numpy as np
import pytest

from charlm.model.network import log_softmax
from tests.support import run_training, scores


def test_eval_prints_one_table_and_names_an_overlap(corpora, tiny_poet):
    ran = run_training("eval", tiny_poet, "poem", "--test", corpora / "poems.txt").ok
    header, seen, unseen = ran.out.splitlines()
    assert header.split()[:5] == ["model", "loss", "perplexity", "unknown", "parameters"]
    assert "(overlaps)" in seen and "(overlaps)" not in unseen and "100.0% of poems.txt" in ran.err
    assert (
        "differ in kind"
        in run_training("eval", "poem", "novel", "--test", corpora / "poems.txt").error
    )


def test_a_poems_loss_is_over_its_characters_given_only_the_form(tmp_path, poet):
    (tmp_path / "a.txt").write_text(
        "登楼:白日依山尽，黄河入海流。欲穷千里目，更上一层𠀾。", "utf-8"
    )
    text, losses = "白日依山尽，黄河入海流。欲穷千里目，更上一层", []
    opening = [poet.vocab.symbol_ids[symbol] for symbol in ("<五绝>", "<body>")]
    for i, character in enumerate(text):
        logits, _ = poet.network.step(
            np.array([opening + poet.vocab.encode(text[:i])]), poet.network.start()
        )
        losses += [-log_softmax(logits)[0, poet.vocab.ids[character]]] * (character not in "，。")
    (score,) = scores("poem", test=tmp_path / "a.txt")
    assert (score["nll"], score["unknown"]) == (pytest.approx(np.mean(losses), abs=0.08), 1 / 20)
