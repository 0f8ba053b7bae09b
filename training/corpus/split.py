"""A validation split that does not leak. It is the same for every seed, so runs can be compared."""

import hashlib
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from charlm.model.seen import Prints
from charlm.model.vocab import Ids
from training.corpus.documents import Document, count_characters

_VALIDATION_SHARE = 0.05
_MAX_VALIDATION = 60_000  # characters: enough for two decimals, and quick


@dataclass(frozen=True)
class Split:
    training: list[Document]
    validation: list[Document]

    def digest(self) -> str:
        digest = hashlib.sha256()
        for document in self.training + self.validation:
            digest.update(f"{document.title}\0{document.text}\0".encode())
        return digest.hexdigest()


def _share(documents: list[Document]) -> float:
    return min(_VALIDATION_SHARE, _MAX_VALIDATION / count_characters(documents))


def split_groups(documents: list[Document], groups: Ids) -> Split:
    """Whole groups are held out. `groups` has a number for each document."""
    total, share = count_characters(documents), _share(documents)
    sizes = np.bincount(groups, [len(document.text) for document in documents])
    order = np.random.default_rng(0).permutation(np.flatnonzero((sizes > 0) & (sizes <= total / 4)))
    order = order[sizes[order] <= max(share * total / 4, sizes[order].min(initial=total))]
    held = np.isin(groups, order[: 1 + np.searchsorted(sizes[order].cumsum(), share * total)])
    return Split(
        [document for document, out in zip(documents, held, strict=True) if not out],
        [document for document, out in zip(documents, held, strict=True) if out],
    )


def duplicates(documents: list[Document]) -> Ids:
    first: dict[str, int] = {}
    return np.array([first.setdefault(d.text, i) for i, d in enumerate(documents)])


def near_duplicates(count: int, prints: Prints, owners: Ids) -> Ids:
    """Poems that share a line, even through others, share a group. `owners` has each line's poem."""
    _, first, line = np.unique(prints, return_index=True, return_inverse=True)
    groups = list(range(count))

    def root(poem: int) -> int:
        while groups[poem] != poem:
            groups[poem] = groups[groups[poem]]
            poem = groups[poem]
        return poem

    earlier = owners[first][line]
    for a, b in zip(
        owners[earlier != owners].tolist(), earlier[earlier != owners].tolist(), strict=True
    ):
        groups[root(a)] = root(b)
    return np.array([root(poem) for poem in range(count)])


def split_books(chapters: list[Document]) -> Split:
    """The end of each book is held out, from the start of a sentence."""
    result, share = Split([], []), _share(chapters)
    for _, group in groupby(chapters, key=lambda chapter: chapter.book):
        book = list(group)
        left = round(count_characters(book) * (1 - share))
        for chapter in book:
            cut = min(max(left, 0), len(chapter.text))
            if (
                0 < cut < len(chapter.text)
                and (end := chapter.text.rfind("。", max(cut - 200, 0), cut)) > 0
            ):
                cut = end + 1
            if cut:
                result.training.append(replace(chapter, text=chapter.text[:cut]))
            if rest := chapter.text[cut:].lstrip("\n"):
                result.validation.append(
                    replace(chapter, text=rest, title="" if cut else chapter.title)
                )
            left -= len(chapter.text)
    return result
