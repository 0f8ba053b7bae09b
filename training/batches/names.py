"""Swapping a window's names for made-up ones, so that a model must take its cast from the text."""

import re
import sys
from collections import Counter

import numpy as np

from charlm.model.vocab import Ids, Vocab
from training.batches.sequences import Tokens

_SPEAKER = re.compile(
    r"(?<=[，。！？”\n])(?![乃又因便只祇遂即那这他她一众对])([一-鿿]{2,3}?)(?<![笑叹呼喊奏禀还声的得忖惊回])"
    r"(?:听了|[便又忙因也就大冷]?[笑说问叫喝答骂叹]?)[道曰说]："
)
_SPEECHES = 3  # fewer, and it may be any phrase
# A name is this many times commoner in its own book than in three quarters of the others.
_OWN_BOOK = 20
_TITLE_BOOKS = 4  # what follows four surnames in so many books is a title, as 爷 and 夫人 are
# Users' names are not those of old novels: some characters are any at all, and some are added.
_ODD_SHARE, _LONGER_SHARE = 0.15, 0.06


def find_names(books: list[str]) -> list[list[str]]:
    """For each book, those who speak in it and are strangers to most other books."""
    speakers = [Counter(_SPEAKER.findall(book)) for book in books]
    found = [[name for name, count in own.items() if count >= _SPEECHES] for own in speakers]
    every = sorted({name for names in found for name in names})
    rates = dict(zip(every, np.transpose([_rates(every, book) for book in books]), strict=True))
    casts = [
        {name for name in names if rates[name][i] > _OWN_BOOK * np.quantile(rates[name], 0.75)}
        for i, names in enumerate(found)
    ]
    # Of 贾宝玉, 宝玉 and 宝玉忙, the part that they share is swapped.
    return [sorted(n for n in cast if len(n) == 2 or not {n[:2], n[1:]} & cast) for cast in casts]


def _rates(names: list[str], book: str) -> list[float]:
    codes = np.frombuffer(book.encode("utf-32-le"), dtype=np.uint32).astype(np.int64)
    pairs = codes[:-1] << 21 | codes[1:]
    spans = np.sort(np.concatenate([pairs, pairs[:-1] << 21 | codes[2:]]))
    keys = [sum(ord(c) << 21 * i for i, c in enumerate(name[::-1])) for name in names]
    return list((spans.searchsorted(keys, "right") - spans.searchsorted(keys)) / len(book))


class Cast:
    """The names in some books that lie end to end, and what may stand in for them."""

    def __init__(self, books: list[Tokens], vocab: Vocab) -> None:
        letters = np.array([token if len(token) == 1 else " " for token in vocab.tokens])
        texts = [letters[book].tobytes().decode("utf-32-le") for book in books]
        casts = find_names(texts)
        every = sorted({name for cast in casts for name in cast})
        self._vocab, self._titles = vocab, _titles(casts)
        self._surnames = [name[0] for name in every]
        self._given = [name[1:] for name in every if name[1:] not in self._titles] or [""]
        self._odd = [vocab.tokens[token] for token in np.flatnonzero(vocab.han)]
        starts, self._names, at = [], [], 0
        for cast, text in zip(casts, texts, strict=True):
            for match in re.finditer("|".join(cast), text) if cast else ():
                starts.append(at + match.start())
                self._names.append(sys.intern(match[0]))
            at += len(text)
        self._starts = np.array(starts, dtype=np.int64)

    def swapped(self, books: Tokens, start: int, length: int, seed: int) -> tuple[Ids, Ids]:
        """The places, and the tokens, of `length` of the joined books' tokens with new names."""
        rng = np.random.default_rng(seed)
        surnames: dict[str, str] = {}  # 展昭 and 展爷 stay one man
        new: dict[str, list[int]] = {}
        places: list[int] = []
        tokens: list[int] = []
        done = start
        for i in range(*self._starts.searchsorted([start, start + 2 * length])):  # names may shrink
            at, name = self._starts[i], self._names[i]
            if name not in new:
                surname = surnames.setdefault(name[0], self._made_up(self._surnames, rng))
                given = name[1:] if name[1:] in self._titles else self._made_up(self._given, rng)
                new[name] = self._vocab.encode(surname + given)
            places += [*range(done, at), *[at] * len(new[name])]
            tokens += [*books[done:at].tolist(), *new[name]]
            done = at + len(name)
        rest = np.arange(done, done + length).clip(max=len(books) - 1)
        every_place, every_token = np.r_[places, rest], np.r_[tokens, books[rest]]
        return every_place[:length].astype(np.int64), every_token[:length].astype(np.int64)

    def _made_up(self, usual: list[str], rng: np.random.Generator) -> str:
        def odd() -> str:  # the commoner the likelier, but far less so than in a text
            return self._odd[int(rng.random() ** 2 * len(self._odd))]

        part = usual[rng.integers(len(usual))]
        part = "".join(odd() if rng.random() < _ODD_SHARE else character for character in part)
        return part + odd() if rng.random() < _LONGER_SHARE else part


def _titles(casts: list[list[str]]) -> set[str]:
    endings = (Counter(name[1:] for name in cast) for cast in casts)
    books = Counter(ending for own in endings for ending, count in own.items() if count >= 4)
    return {ending for ending, count in books.items() if count >= _TITLE_BOOKS}
