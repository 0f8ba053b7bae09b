"""An epoch's rows of tokens. They depend on the seed and the epoch's number alone."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from charlm import prefix
from charlm.config import Kind
from charlm.vocab import UNKNOWN_ID, Ids, Vocab
from training.corpus.poems import verse_lines
from training.loop.names import Cast
from training.recipe import Recipe
from training.sequences import Sequence, Tokens, theme_of

GIVEN, LEARNT, START = 0, 1, 2  # the role of a token in its row
Roles = NDArray[np.int8]
Piece = tuple[list[int], Tokens]  # a prefix and a text

_TITLE_THEMES, _ALL_THEMES = 0.35, 0.5  # shares of the poems; the rest of the themes are keywords


@dataclass(frozen=True)
class Epoch:
    """Rows are windows on one long run of tokens."""

    tokens: Tokens
    roles: Roles
    offsets: Ids  # in the order of training
    width: int

    def rows(self, numbers: Ids) -> tuple[Ids, Roles]:
        numbers = numbers % len(self.offsets)  # the last batch is filled from the first
        places = self.offsets[numbers, None] + np.arange(self.width)
        return self.tokens[places].astype(np.int64), self.roles[places]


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


def make_epoch(
    texts: list[Sequence], kind: Kind, vocab: Vocab, recipe: Recipe, seed: int, number: int
) -> Epoch:
    rng = np.random.default_rng([seed, number])
    width = recipe.context + 1  # the last token is only predicted
    if kind == "novel":
        return _book_windows(texts, vocab, width, recipe, rng)
    pieces = []
    other_shapes = 0 if 0 < recipe.other_epochs <= number else recipe.other_shapes
    for i in rng.permutation(len(texts)):
        text = texts[i]
        if kind == "lines":
            pieces += _cut(prefix.line_prefix(vocab), text.tokens, width, 1)
        elif text.form or rng.random() < other_shapes:
            lines = verse_lines(text.source.text)
            opening = prefix.poem_prefix(vocab, text.form, _theme(text.source.title, lines, rng))
            pieces += _cut(opening, text.tokens, width, 2 * len(lines[0]) + 2)
    if recipe.stride:
        tokens, roles = lay_out([pieces], max(width, sum(len(p) + len(t) for p, t in pieces)))
        offsets = np.arange(0, len(tokens) - width + 1, recipe.stride)
    else:
        tokens, roles = lay_out(_pack(pieces, width), width)
        offsets = np.arange(0, len(tokens), width)
    return Epoch(tokens, roles, rng.permutation(offsets), width)


def _theme(title: str, lines: list[str], rng: np.random.Generator) -> str:
    """Titles teach what a theme is about, and the poem's own words teach it to be heeded."""
    draw = rng.random()
    if draw >= _ALL_THEMES:
        return ""
    if draw < _TITLE_THEMES and (theme := theme_of(title)):
        return theme
    line, other = (lines[int(share * len(lines))] for share in rng.random(2))
    first, second = line[2:4] if len(line) == 7 and draw % 0.02 < 0.01 else line[:2], other[-2:]
    return (first, second, first + second)[int(rng.random() * 3)]


def _cut(opening: list[int], tokens: Tokens, width: int, unit: int) -> list[Piece]:
    """A text that overflows a row goes on in another, at a multiple of `unit` tokens."""
    room = width - len(opening)
    if len(tokens) > room >= unit:
        room -= room % unit
    return [(opening, tokens[start : start + room]) for start in range(0, len(tokens), room)]


def _pack(pieces: list[Piece], width: int) -> list[list[Piece]]:
    """Best fit, longest first, so that little of a row is padding."""
    rows: list[list[Piece]] = []
    by_room: dict[int, list[list[Piece]]] = defaultdict(list)
    for piece in sorted(pieces, key=lambda piece: -len(piece[0]) - len(piece[1])):
        size = len(piece[0]) + len(piece[1])
        room = next((room for room in range(size, width) if by_room[room]), width)
        if room == width:
            rows.append(row := [])
        else:
            row = by_room[room].pop()
        row.append(piece)
        by_room[room - size].append(row)
    return rows


def lay_out(rows: list[list[Piece]], width: int) -> tuple[Tokens, Roles]:
    tokens = np.full(len(rows) * width, UNKNOWN_ID, dtype=np.int32)
    roles = np.full(len(tokens), GIVEN, dtype=np.int8)
    for number, row in enumerate(rows):
        at = number * width
        for opening, text in row:
            body = at + len(opening)
            tokens[at:body], roles[at] = opening, START
            at = body + len(text)
            tokens[body:at], roles[body:at] = text, LEARNT
    return tokens, roles


def _book_windows(
    books: list[Sequence], vocab: Vocab, width: int, recipe: Recipe, rng: np.random.Generator
) -> Epoch:
    parts, roles, offsets, openers, at = [], [], [], [], 0
    stride, (any_book,) = recipe.stride or recipe.context, prefix.novel_prefix(vocab)
    for book in books:
        # One place before the book for the first row's symbol, and padding after it for the last.
        parts.append(np.pad(book.tokens, (1, width), constant_values=UNKNOWN_ID))
        roles.append(np.pad(np.full(len(book.tokens), LEARNT, dtype=np.int8), (1, width)))
        starts = np.arange(-rng.integers(stride), len(book.tokens), stride).clip(0)
        symbols = [any_book, *prefix.novel_prefix(vocab, book.source.book)]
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
