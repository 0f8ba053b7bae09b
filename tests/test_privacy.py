"""What is published gives away no text and no path."""

from collections import defaultdict
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

import charlm
from charlm.model import prefix
from charlm.model.seen import fingerprints
from charlm.ui.served import load_served
from tests.support import CORPORA, edit, run_charlm, run_training, stored, train, train_arguments
from training.corpus.documents import Document
from training.kinds import KINDS


def publish(model, *more):
    return run_training("publish", model, "--repo", "me/mine", *more)


def sent(hub):
    return b"".join(hub.model("me/mine").files.values())


def rebuilt_lines(model):
    """Chains of the pairs that the word filters hold, which the line filters hold too."""
    pairs = [a + b for a, b in product(filter(str.isalpha, model.vocab.counts), repeat=2)]
    after = defaultdict(list)
    if model.seen.words or model.seen.common_words:
        for i in np.flatnonzero(model.seen.has_words(pairs)):
            after[pairs[i][0]].append(pairs[i][1])
    chains = list(after)
    for _ in range(4):
        chains = [chain + character for chain in chains for character in after[chain[-1]]]
    return {chains[i] for i in np.flatnonzero(model.seen.has_lines(fingerprints(chains)))}


def test_lines_cannot_be_rebuilt_from_what_is_published(hub, tmp_path, tiny_poet, poems):
    lines = {line for _, poem in poems for line in KINDS["poem"].passages(Document(poem))}
    old = stored("poem", tmp_path)
    assert len(rebuilt_lines(charlm.load(old)) & lines) > 200  # the attack is a real one
    assert not rebuilt_lines(charlm.load(tiny_poet)) & lines
    for folder in (tiny_poet, old):
        assert publish(folder).ok
        model = charlm.load("me/mine")
        assert not rebuilt_lines(model) & lines
        assert model.seen.has_lines(KINDS["poem"].passage_prints([Document(poems[0][1])])[0]).all()


def test_a_guess_at_a_sentence_cannot_be_confirmed(hub, tmp_path, tiny_novelist):
    guesses = [Document(f"他把钥匙放在第{n}个花盆的下面便走了。") for n in range(5000)]
    prints, _ = KINDS["novel"].passage_prints(guesses)
    for folder in (tiny_novelist, stored("novel", tmp_path)):
        assert publish(folder).ok and charlm.load("me/mine").seen.has_lines(prints).mean() > 0.01


def test_a_card_shows_no_sample_that_recites(hub, tmp_path):
    lines = [f"第{n}天，客人在茶铺坐了半日，没有说话。" for n in range(90)]
    (tmp_path / "a.txt").write_text("\n".join(lines), "utf-8")
    arguments = train_arguments(tmp_path / "a.txt", "lines", tmp_path / "run", "--push", "me/mine")
    assert "客人在茶铺坐了半日，没有说话" in run_training(*arguments).ok.err
    assert "客人在茶铺坐了半日，没有说话".encode() not in sent(hub)


@pytest.mark.parametrize(
    "lines",
    [
        ["乙把钥匙放在门口。", "丙下月搬去县城。"],
        ["我不想去", "明天再说吧"],
        ["the cat sat", "我 来 了", "好 。", "甲来，乙去"],
        ["きょうはあめがふっています"],
    ],
)
def test_text_without_spaces_is_not_taken_for_words(tmp_path, lines):
    (tmp_path / "a.txt").write_text("\n".join(lines * 200), "utf-8")
    arguments = train_arguments(tmp_path / "a.txt", "lines", tmp_path / "run", "--unit", "word")
    assert "--unit character" in run_training(*arguments).error


def test_chinese_with_spaces_is_learnt_by_the_word(tmp_path):
    (tmp_path / "a.txt").write_text("今天 天气 好 。\n我们 去 中华人民共和国 。\n", "utf-8")
    run = train(
        tmp_path / "a.txt", "lines", tmp_path / "run", "--preset", "ngram", "--unit", "word"
    )
    assert "天气" in charlm.load(run).vocab.ids


@pytest.mark.parametrize(
    ("path", "top", "more", "styles"),
    [
        ("some.user/2024.txt", "", [], []),
        ("某用户/第一回.txt", "", [], []),
        ("a/some.user-draft.txt", "", [], []),
        ("some.user/2024.txt", "《旧事》\n", [], ["旧事"]),
        ("some.user/draft.txt", "旧事\n作者：某\n", [], ["旧事"]),
        ("some.user/《旧事》作者：某.txt", "", [], ["旧事"]),
        ("some.user/2024.txt", "", ["--style", "Old Tales"], ["Old Tales"]),
    ],
)
def test_a_style_is_named_by_a_title_or_by_the_user(hub, tmp_path, path, top, more, styles):
    (book := tmp_path / path).parent.mkdir()
    book.write_text(top + (CORPORA / "chapters.txt").read_text("utf-8"), "utf-8")
    run = train(book, "novel", tmp_path / "run", "--steps", 1, "--test", book.parent, *more)
    named = [f"name the styles {style}" for style in styles]
    assert [
        line for line in publish(run, "--dry-run").ok.out.splitlines() if "style" in line
    ] == named
    told = publish(run).ok.err
    assert all(told.index(line) < told.index("Published") for line in named)
    assert prefix.books(charlm.load("me/mine").vocab) == styles
    assert book.parent.name == "a" or book.parent.name.encode() not in sent(hub)
    assert b"some.user" not in sent(hub)


def test_a_style_outlives_a_move_a_resume_and_another_fine_tuning(hub, tmp_path, corpora):
    run = train(corpora / "旧事.txt", "novel", tmp_path / "run", "--steps", 1, "--style", "Old")
    (moved := tmp_path / "b.txt").write_bytes((corpora / "旧事.txt").read_bytes())
    train(moved, "novel", run, "--steps", 2, "--resume")
    tuned = train(corpora / "新书.txt", "novel", tmp_path / "tuned", "--steps", 1, "--from", run)
    assert publish(tuned).ok and prefix.books(charlm.load("me/mine").vocab) == ["Old", "新书"]


def test_paths_in_a_checkpoint_of_format_1_are_not_sent(hub, tmp_path):
    old = stored("novel", tmp_path)
    assert all(
        b"some.user" in (old / name).read_bytes() for name in ("vocab.json", "training.json")
    )
    assert "sent as 无题1" in publish(old).ok.err and b"some.user" not in sent(hub)
    assert run_charlm("novel", "--model", "me/mine", "--style", "无题1").ok


def test_lines_in_a_vocabulary_of_format_1_are_not_sent(hub, tmp_path):
    (tmp_path / "a.txt").write_text("a b\nb a\n")
    run = train(
        tmp_path / "a.txt", "lines", tmp_path / "run", "--preset", "ngram", "--unit", "word"
    )
    edit(run / "vocab.json", tokens=["a", "乙把钥匙放在门口花盆下面。"])
    save_file(load_file(run / "model.safetensors"), run / "model.safetensors")  # no digest
    assert "vocabulary" in publish(run, "--force").error and not hub.repos


@pytest.mark.parametrize(("more", "word"), [([], "public"), (["--private"], "private")])
def test_the_plan_and_the_closing_line_say_who_can_see_it(hub, tiny_poet, more, word):
    assert f"create me/mine ({word})" in publish(tiny_poet, "--dry-run", *more).ok.out
    assert publish(tiny_poet, *more).ok.err.endswith(f"which is {word}.\n")
    assert f"write to me/mine ({word})" in publish(tiny_poet, "--dry-run").ok.out


def test_a_run_named_poem_is_not_taken_for_the_bundled_model(hub, tmp_path, corpora, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "novel").mkdir()  # of texts, and no model
    run = train(corpora / "poems.txt", "poem", Path("poem"), "--steps", 1)
    assert "./poem or bundled:poem" in publish("poem").error and not hub.repos
    assert publish("./poem").ok
    assert (
        hub.model("me/mine").files["model.safetensors"] == (run / "model.safetensors").read_bytes()
    )
    assert (
        run_charlm("poem").ok
        and charlm.load("bundled:poem").name == "poem"
        and charlm.load("novel")
    )
    assert [load_served("poem", name).bundled for name in ("./poem", None)] == [False, True]
