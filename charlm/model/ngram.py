"""A counting n-gram model, with interpolated Kneser-Ney or add-one smoothing.

The counts form a tree with one level for each length. A node's key is its parent's index times the
size of the vocabulary plus its last token. Keys are sorted, so a node's children lie side by side.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from charlm.model.config import Architecture
from charlm.model.network import State, Weights
from charlm.model.vocab import Floats, Ids, Mask

_UNSEEN = -1


def count_ngrams(architecture: Architecture, tokens: Ids, starts: Mask, scored: Mask) -> Weights:
    """Count the n-grams that end on a scored token and do not reach back across a start."""
    weights: Weights = {}
    parents = np.zeros(len(tokens), dtype=np.int64)
    shorter = parents
    for length in range(1, architecture.order + 1):
        where = np.flatnonzero(parents != _UNSEEN)
        keys, first, found = np.unique(
            parents[where] * architecture.vocab_size + tokens[where], True, True
        )
        counts = np.bincount(found[scored[where]], minlength=len(keys)).astype(np.int32)
        weights[f"keys.{length}"], weights[f"counts.{length}"] = keys, counts
        if length > 1 and architecture.smoothing == "kneser-ney":
            # How many different tokens each shorter gram follows; each start counts as another.
            follows = np.concatenate(
                [where[first[counts > 0]], np.flatnonzero(scored & (parents < 0))]
            )
            follows = shorter[follows]
            weights[f"contexts.{length - 1}"] = np.bincount(
                follows[follows != _UNSEEN], minlength=len(weights[f"keys.{length - 1}"])
            ).astype(np.int32)
        shorter = np.full(len(tokens), _UNSEEN)
        shorter[where] = found
        parents = np.where(starts, _UNSEEN, np.roll(shorter, 1))
    return weights


@dataclass
class _Level:
    keys: Ids
    counts: Ids
    share: Floats  # of each node, in its parent's distribution
    rest: Floats  # of each parent, left for the level below; the last entry serves _UNSEEN

    def find(self, parents: Ids, tokens: Ids, vocab_size: int) -> Ids:
        if not len(self.keys):
            return np.full(parents.shape, _UNSEEN)
        keys = parents * vocab_size + tokens
        nodes = np.minimum(np.searchsorted(self.keys, keys), len(self.keys) - 1)
        return np.where(self.keys[nodes] == keys, nodes, _UNSEEN)

    def children(self, parent: int, vocab_size: int) -> slice:
        low, high = np.searchsorted(self.keys, [parent * vocab_size, (parent + 1) * vocab_size])
        return slice(low, high)


class Ngram:
    def __init__(self, architecture: Architecture, weights: Weights) -> None:
        self.size, self.order = architecture.vocab_size, architecture.order
        self.interpolated = architecture.smoothing == "kneser-ney"
        self.levels: list[_Level] = []
        parent_count = 1
        for length in range(1, architecture.order + 1):
            lower = self.interpolated and length < architecture.order
            names = [f"{sort}.{length}" for sort in ("keys", "counts", "contexts")[: 2 + lower]]
            keys, counts, *contexts = _checked(weights, names, parent_count * self.size)
            used = contexts[0] if lower else counts
            self.levels.append(
                _Level(keys, counts, *self._smooth(keys // self.size, used, parent_count))
            )
            parent_count = len(keys)
        self.memory = sum(array.nbytes for level in self.levels for array in vars(level).values())

    def _smooth(self, parents: Ids, counts: Ids, parent_count: int) -> tuple[Floats, Floats]:
        totals = np.bincount(parents, counts, parent_count + 1)
        if self.interpolated:
            taken = _discounts(counts)[np.minimum(counts, 3)]
            share = (counts - taken) / np.maximum(totals, 1)[parents]
            rest = np.bincount(parents, taken, parent_count + 1) / np.maximum(totals, 1)
            rest[totals == 0] = 1
        else:
            share, rest = counts / (totals + self.size)[parents], self.size / (totals + self.size)
        return share.astype(np.float32), rest.astype(np.float32)

    def start(self, rows: int = 1) -> State:
        """For each level, the node of the context before it; and how many tokens were read."""
        contexts = np.full((rows, self.order), _UNSEEN)
        contexts[:, 0] = 0
        return {"contexts": contexts, "read": np.zeros(rows, dtype=np.int64)}

    def step(self, tokens: Ids, state: State) -> tuple[Floats, State]:
        contexts, read = state["contexts"], state["read"] + tokens.shape[1]
        for column in tokens.T[-self.order :]:
            found = [
                level.find(contexts[:, i], column, self.size)
                for i, level in enumerate(self.levels[:-1])
            ]
            contexts = np.stack([contexts[:, 0], *found], axis=1)
        probs = np.full((len(tokens), self.size), 1 / self.size, dtype=np.float32)
        for row, parents in enumerate(contexts):
            longest = min(int(read[row]), self.order - 1)
            for i in range(0 if self.interpolated else longest, longest + 1):
                level = self.levels[i]
                children = level.children(parents[i], self.size)
                probs[row] *= level.rest[parents[i]]
                probs[row, level.keys[children] % self.size] += level.share[children]
        return np.log(np.maximum(probs, np.finfo(np.float32).tiny)), {
            "contexts": contexts,
            "read": read,
        }

    def score(self, tokens: Ids) -> Floats:
        probs = np.full(tokens.shape, 1 / self.size)
        parents = np.zeros_like(tokens)
        for i, level in enumerate(self.levels):
            nodes = level.find(parents, tokens, self.size)
            share = np.zeros(tokens.shape)
            share[nodes != _UNSEEN] = level.share[nodes[nodes != _UNSEEN]]
            below = probs if self.interpolated else 1 / self.size
            probs[:, i:] = (share + level.rest[parents] * below)[:, i:]
            parents = np.roll(nodes, 1, axis=1)
            parents[:, 0] = _UNSEEN
        return np.log(probs[:, 1:]).astype(np.float32)

    def counts(self, state: State) -> Ids:
        """How often each token followed the first row's context in the training text."""
        longest = min(int(state["read"][0]), self.order - 1)
        level = self.levels[longest]
        children = level.children(state["contexts"][0, longest], self.size)
        counts = np.zeros(self.size, dtype=np.int64)
        counts[level.keys[children] % self.size] = level.counts[children]
        return counts


def _discounts(counts: Ids) -> NDArray[np.float64]:
    """What to take from counts of 0, 1, 2 and more (Chen and Goodman's modified Kneser-Ney)."""
    n = np.bincount(np.minimum(counts, 5), minlength=6).astype(float)
    if not n[1:5].all():  # too little text to estimate them
        return np.array([0, 0.75, 0.75, 0.75])
    k = np.arange(1, 4)
    estimates = k - (k + 1) * n[1] / (n[1] + 2 * n[2]) * n[k + 1] / n[k]
    return np.array([0, *np.clip(estimates, 0.1, k - 0.05)])


def _checked(weights: Weights, names: list[str], key_limit: int) -> list[Ids]:
    arrays = [weights.get(name, np.empty(())) for name in names]
    keys = arrays[0]
    if not (
        all(a.dtype.kind == "i" and a.shape == (keys.size,) and (a >= 0).all() for a in arrays)
        and (keys < key_limit).all()
        and (np.diff(keys) > 0).all()
    ):
        raise ValueError("the counts are not those of the n-gram that config.json describes")
    return arrays
