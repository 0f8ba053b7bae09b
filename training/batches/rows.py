"""An epoch's rows of tokens, and packing short texts into them."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from charlm.model.vocab import UNKNOWN_ID, Ids
from training.batches.sequences import Tokens
from training.recipe import Recipe

GIVEN, LEARNT, START = 0, 1, 2  # the role of a token in its row
Roles = NDArray[np.int8]
Piece = tuple[list[int], Tokens]  # a prefix and a text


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


def packed_epoch(pieces: list[Piece], recipe: Recipe, rng: np.random.Generator) -> Epoch:
    width = recipe.row_width
    if recipe.stride:
        tokens, roles = lay_out([pieces], max(width, sum(len(p) + len(t) for p, t in pieces)))
        offsets = np.arange(0, len(tokens) - width + 1, recipe.stride)
    else:
        tokens, roles = lay_out(_pack(pieces, width), width)
        offsets = np.arange(0, len(tokens), width)
    return Epoch(tokens, roles, rng.permutation(offsets), width)


def cut(opening: list[int], tokens: Tokens, width: int, unit: int) -> list[Piece]:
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
