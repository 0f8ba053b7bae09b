"""An epoch of windows on whole books."""

from dataclasses import dataclass

import numpy as np

from charlm.model import prefix
from charlm.model.vocab import UNKNOWN_ID, Ids, Mask, Vocab
from training.batches.names import Cast
from training.batches.rows import LEARNT, START, Epoch, Roles
from training.batches.sequences import Sequence
from training.recipe import Recipe


@dataclass(frozen=True)
class BookEpoch(Epoch):
    """Rows begin anywhere in a book."""

    openers: Ids  # the symbol that takes each row's first place
    cast: Cast | None
    swaps: Ids  # for each row, the seed of its made-up names, or 0 if it keeps the book's

    def rows(self, numbers: Ids) -> tuple[Ids, Roles]:
        numbers = numbers % len(self.offsets)
        tokens, roles = super().rows(numbers)
        for row, number in enumerate(numbers):
            if self.cast and (seed := self.swaps[number]):
                start = self.offsets[number]
                places, tokens[row] = self.cast.swapped(self.tokens, start, self.width, seed)
                roles[row] = self.roles[places]
        tokens[:, 0], roles[:, 0] = self.openers[numbers], START
        return tokens, roles


def book_epoch(
    books: list[Sequence], vocab: Vocab, recipe: Recipe, rng: np.random.Generator
) -> Epoch:
    parts, roles, offsets, openers, at = [], [], [], [], 0
    width = recipe.row_width
    stride, (any_book,) = recipe.stride or recipe.context, prefix.novel_prefix(vocab)
    for book in books:
        # One place before the book for the first row's symbol, and padding after it for the last.
        parts.append(np.pad(book.tokens, (1, width), constant_values=UNKNOWN_ID))
        roles.append(np.pad(np.full(len(book.tokens), LEARNT, dtype=np.int8), (1, width)))
        first = -int(rng.integers(stride))
        if recipe.paragraph_starts:
            starts = _at_paragraphs(book.tokens == vocab.ids.get(prefix.PARAGRAPH), first, stride)
        else:
            starts = np.arange(first, len(book.tokens), stride).clip(0)
        symbols = [any_book, *prefix.novel_prefix(vocab, book.source.style)]
        offsets.append(at + starts)
        openers.append(rng.choice(symbols, len(starts)))
        at += len(parts[-1])
    order = rng.permutation(sum(map(len, offsets)))
    opener = np.concatenate(openers)[order]
    # A book that is asked for by name should bring its own people along more often.
    swapped = rng.random(len(order)) < recipe.swap_names * np.where(opener == any_book, 1, 0.5)
    return BookEpoch(
        np.concatenate(parts),
        np.concatenate(roles),
        np.concatenate(offsets)[order],
        width,
        opener,
        Cast(parts, vocab) if recipe.swap_names else None,
        swapped * rng.integers(1, 2**63, len(order)),
    )


def _at_paragraphs(breaks: Mask, first: int, stride: int) -> Ids:
    """Where a paragraph ends a little earlier, a window begins with that end, as an opening does."""
    ends = np.flatnonzero(breaks) - 1
    starts, at = [0], first + stride
    while at < len(breaks):
        near = ends[slice(*ends.searchsorted([max(at - stride // 8, starts[-1] + 1), at + 1]))]
        starts.append(int(near[-1]) if len(near) else at)
        at = starts[-1] + stride
    return np.array(starts)
