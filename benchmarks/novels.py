"""Whether a model's prose keeps its hero and its voice, holds together, and is new.

python -m benchmarks.novels CORPUS TEST [MODEL]     CORPUS is what `training fetch novels` saves
"""

import re
import sys
import time
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

import charlm
from charlm.decode.reader import carried
from training.batches.names import find_names
from training.corpus.documents import Document
from training.evaluation.scoring import token_losses
from training.kinds import KINDS

OPENINGS = {
    "韦小宝": "韦小宝走进扬州城",
    "令狐冲": "却说令狐冲下了华山，",
    "林晓雯": "那天早上，林晓雯推开窗户，",
    "波特": "话说有个少年，名叫波特，自幼父母双亡。",
    "杨过": "“且慢！”杨过喝道，",
    "王卫东": "王卫东下班回家，见桌上放着一封信。",
    "爱丽丝": "天色已晚，爱丽丝独自走在林中。",
    "苏沐橙": "众人正在吃酒，只见苏沐橙从门外进来，",
    "欧阳娜娜": "欧阳娜娜道：“",
    "李珺玥": "李珺玥在江边等了三日，不见船来。",
}
NOVELS = KINDS["novel"]
LENGTH, SEEDS = 600, range(6)
_BUCKETS = 1_000_003
_MARKS = re.compile("[，。！？；：、“”‘’《》…—\n]{2,}")


def write(model: charlm.Model, opening: str, **options: object) -> str:
    return "".join(charlm.continue_novel(model, opening, length=LENGTH, **options))  # type: ignore[arg-type]


def heroes(model: charlm.Model, label: str, **options: object) -> list[str]:
    written = [
        (name, write(model, opening, seed=seed, **options))
        for name, opening in OPENINGS.items()
        for seed in SEEDS
    ]
    counts = [text.count(name) for name, text in written]
    late = sum(name in text[-200:] for name, text in written)
    print(
        f"Names, {label}: back in {np.count_nonzero(counts)} of {len(written)}, a median of "
        f"{np.median(counts):g} times; in the last 200 characters of {late}"
    )
    return [text for _, text in written]


def flaws(model: charlm.Model, corpus: str) -> None:
    used, found = set(_MARKS.findall(corpus)), Counter[str]()
    for temperature in (0, 0.2, 0.8, 1.5):
        for seed, opening in enumerate(
            [*OPENINGS.values(), "", "话说", "却说", "他道：“你", "次日"]
        ):
            text = write(model, opening, seed=seed, temperature=temperature)
            spans = Counter(text[i : i + 12] for i in range(len(text) - 11))
            quotes = "".join(re.findall("[“”‘’]", opening + text))
            found["a 12-character span twice"] += max(spans.values()) > 1
            found["1 to 6 characters four times"] += bool(re.search(r"(?s)(.{1,6})\1{3}", text))
            found["quotes out of order"] += not re.fullmatch("(“(‘’)*”)*", quotes)
            found["marks that the corpus lacks"] += not used.issuperset(_MARKS.findall(text))
    print(f"Of 60 at four temperatures: {dict(found)}")


def longest_copy(texts: list[str], corpus: str) -> int:
    """Exact from 12 characters up."""

    def prints(text: str) -> np.ndarray:
        points = np.frombuffer(text.encode("utf-32-le"), dtype=np.uint32).astype(np.uint64)
        return np.convolve(points, np.cumprod(np.full(12, 0x9E3779B1, dtype=np.uint64)), "valid")

    known, longest = np.sort(prints(corpus)), 0
    for text in texts:
        own = prints(text)
        for start in np.flatnonzero(known.take(known.searchsorted(own), mode="clip") == own):
            while start + longest < len(text) and text[start : start + longest + 1] in corpus:
                longest += 1
    return longest


def voices(model: charlm.Model, books: dict[str, str], plain: list[str]) -> None:
    """A book's heroes are its ten commonest names."""
    homes = defaultdict(set)
    for (book, text), cast in zip(books.items(), find_names([*books.values()]), strict=True):
        for name in sorted(cast, key=text.count)[-10:]:
            homes[name].add(book)

    def sources(text: str) -> list[set[str]]:
        return [found for name, found in homes.items() if name in text]

    mixed = sum(bool(found) and not set.intersection(*found) for found in map(sources, plain))
    print(f"With no style, {mixed} of {len(plain)} mix the heroes of different books")

    def pairs(text: str) -> np.ndarray:
        tokens = np.array(model.vocab.encode(text))
        return (tokens[:-1] * len(model.vocab) + tokens[1:]) % _BUCKETS

    counts = np.array([np.bincount(pairs(text), minlength=_BUCKETS) for text in books.values()])
    counts = counts + 1e5 * (counts.sum(0) + 0.1) / counts.sum()
    likelihoods, ranks = np.log(counts / counts.sum(1, keepdims=True)), []
    for i, book in enumerate(books):
        text = write(model, OPENINGS["韦小宝"] * (i % 2), style=book, seed=0)
        scores = likelihoods[:, pairs(text)].sum(1)
        ranks.append(int((scores > scores[i]).sum()))
    print(
        f"Of {len(ranks)} styles, character pairs point to the book first for {ranks.count(0)}, "
        f"and among three for {sum(rank < 3 for rank in ranks)}"
    )


def long_texts(model: charlm.Model, test: Path) -> None:
    seconds = np.zeros((3, 5))
    for seed, row in enumerate(seconds):
        continuation = charlm.continue_novel(model, "话说", length=5000, seed=seed)
        began = time.perf_counter()
        for _ in continuation:
            before, began = began, time.perf_counter()
            row[min(len(continuation.text) // 1000, 4)] += began - before
    shares = np.median(seconds / seconds[:, :1], axis=0)
    print(f"Time of each 1,000 of 5,000 characters, against the first: {shares.round(2)}")

    # Chapter symbols are read but not scored, so the text goes in as one chapter.
    chapters = NOVELS.in_script(NOVELS.read([test]).documents, model.config.script)
    whole = Document("".join(map(NOVELS.whole_text, chapters)))
    room = (model.config.architecture.context or 512) - 1
    cycle, losses = room + 1 - carried(room), token_losses(model, [whole])[room + 1 :]
    turns = losses[: len(losses) // cycle * cycle].reshape(-1, cycle)
    full, after = np.nanmean(turns[:, -cycle // 4 :]), np.nanmean(turns[:, : cycle // 4])
    print(f"Loss just before the context is full: {full:.3f}; just after: {after:.3f}")


if __name__ == "__main__":
    novelist = charlm.load(sys.argv[3] if len(sys.argv) > 3 else "novel")
    documents = NOVELS.read([Path(sys.argv[1])]).documents
    parts = defaultdict(list)
    for chapter in NOVELS.in_script(documents, novelist.config.script):
        parts[chapter.book].append(NOVELS.whole_text(chapter))
    every_book = {book: "".join(texts) for book, texts in parts.items()}
    everything = "".join(every_book.values())
    # Two characters of a name may stand together by chance.
    assert all(everything.count(name) < 3 for name in OPENINGS), "the corpus has one of the names"

    at_defaults = heroes(novelist, "at the defaults")
    heroes(novelist, "in the style of 水浒传", style="水浒传")
    heroes(novelist, "at penalty 3", penalty=3)
    print(f"Longest span of the corpus, at the defaults: {longest_copy(at_defaults, everything)}")
    flaws(novelist, everything)
    voices(novelist, every_book, at_defaults)
    long_texts(novelist, Path(sys.argv[2]))
