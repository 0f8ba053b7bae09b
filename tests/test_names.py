"""Training windows with made-up names."""

import re

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.numpy import load_file

from charlm.model import prefix
from charlm.model.vocab import UNKNOWN_ID, Vocab
from tests.support import train
from training.batches.names import find_names
from training.batches.rows import LEARNT
from training.corpus.documents import Document
from training.kinds import KINDS
from training.recipe import Recipe

HEROES = ["赵虎", "钱子青", "孙兰", "李大成", "周通", "吴用", "郑恩", "王英"]
BOOKS = [f"次日，{hero}道：“走罢。”众人道：“好。”忽见{hero}去了。" * 40 for hero in HEROES]
VOCAB = Vocab.build(
    [*BOOKS, "\n"], [*prefix.REQUIRED["novel"], *map(prefix.book_symbol, HEROES)], 1
)


def windows(swap_names, seed, books=BOOKS):
    chapters = [
        Document(text, book=name, style=name) for text, name in zip(books, HEROES, strict=False)
    ]
    texts = list(KINDS["novel"].sequences(chapters, VOCAB))
    recipe, rng = Recipe(context=100, swap_names=swap_names), np.random.default_rng(seed)
    epoch = KINDS["novel"].epoch(texts, VOCAB, recipe, 0, rng)
    tokens, roles = epoch.rows(np.arange(len(epoch.offsets)))
    assert ((roles == LEARNT) == (tokens != UNKNOWN_ID))[:, 1:].all()
    return ["".join(VOCAB.tokens[token] for token in row if token) for row in tokens]


def test_names_are_the_speakers_that_other_books_lack():
    assert find_names(BOOKS) == [[hero] for hero in HEROES]


@settings(max_examples=15)
@given(st.integers(0, 999))
def test_a_window_keeps_its_words_and_calls_its_hero_one_name(seed):
    swapped, kept = windows(1, seed), windows(0, seed)
    assert swapped == windows(1, seed)
    assert sum(a != b for a, b in zip(swapped, kept, strict=True)) > len(kept) / 2
    for text in swapped:
        for speaker, leaver in re.findall(
            "。次日，(.+?)道：“走罢。”众人道：“好。”忽见(.+?)去了。", text
        ):
            assert speaker == leaver
        assert len(text) < 90 or "众人道：“好。”忽见" in text


@settings(max_examples=15)
@given(st.integers(0, 999))
def test_windows_can_begin_at_paragraphs_and_leave_nothing_out(seed):
    texts = list(
        KINDS["novel"].sequences([Document(BOOKS[0].replace("。", "。\n").strip())], VOCAB)
    )
    recipe, rng = Recipe(context=200, paragraph_starts=True), np.random.default_rng(seed)
    epoch = KINDS["novel"].epoch(texts, VOCAB, recipe, 0, rng)
    _, _, *starts = offsets = np.sort(epoch.offsets)
    assert all(list(epoch.tokens[at + 1 : at + 3]) == VOCAB.encode("。\n") for at in starts)
    assert (np.diff([*offsets, len(texts[0].tokens)]) <= 200).all() and offsets[0] == 0


def test_one_book_alone_keeps_its_names():
    assert windows(1, 0, BOOKS[:1]) == windows(0, 0, BOOKS[:1])


def test_a_run_with_swapped_names_resumes_exactly(tmp_path):
    (books := tmp_path / "books").mkdir()
    for name, text in zip(HEROES, BOOKS, strict=True):
        lines = (f"{text[:120]}过了{number}天。" for number in "一二三四五六")
        (books / f"{name}.txt").write_text("\n".join(lines), "utf-8")

    def weights(out, *budget):
        more = ("--swap-names", 1, "--window", 16, "--schedule", "constant", *budget)
        return load_file(train(books, "novel", tmp_path / out, *more) / "model.safetensors")

    weights("halves", "--steps", 3)
    resumed = weights("halves", "--steps", 6, "--resume")
    np.testing.assert_equal(resumed, weights("whole", "--steps", 6))
