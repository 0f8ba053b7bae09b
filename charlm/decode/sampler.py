"""From logits to a token: repetition penalty, mask, top-k, temperature, top-p."""

import math
import secrets
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from charlm.model.vocab import Floats, Ids, Mask
from charlm.text.errors import check_number, check_whole
from charlm.text.said import Said

PENALTY_WINDOW = 100
MAX_SEED = 2**32 - 1


@dataclass(frozen=True)
class Sampling:
    temperature: float = 0.8  # 0 is greedy
    top_k: int = 40  # 0 is off
    top_p: float = 1.0
    penalty: float = 1.2  # 1 is off

    def __post_init__(self) -> None:
        check_number(Said("temperature", "温度"), self.temperature, 0, 5)
        object.__setattr__(self, "top_k", check_whole("top-k", self.top_k, 0, 100_000))
        check_number("top-p", self.top_p, 0, 1)
        check_number(Said("penalty", "重复惩罚"), self.penalty, 1, 10)


def choose_seed(seed: object) -> int:
    return (
        secrets.randbelow(10**9)
        if seed is None
        else check_whole(Said("seed", "种子"), seed, 0, MAX_SEED)
    )


def penalise(logits: Floats, repeats: Floats, penalty: float) -> Floats:
    """Divide each token's odds by penalty ** repeats.

    Subtracting from the logit, where others divide it, works alike for either sign.
    """
    return logits - repeats * math.log(penalty)


@lru_cache(maxsize=8)
def _depths(size: int) -> Floats:
    """How far barred tokens sink: as good as for ever, but with no ties, which slow the top-k."""
    return np.linspace(1e30, 2e30, size, dtype=np.float32)


def _top_k(logits: Floats, k: int) -> Ids:
    """Each row's k best, in the order of their ids."""
    rows, size = logits.shape
    # Partitioning values is twice as fast as partitioning indices, but cannot settle a tie.
    best = (logits >= np.partition(logits, size - k)[:, size - k, None]).ravel().nonzero()[0]
    if len(best) == rows * k:
        return best.reshape(rows, k) % size
    return np.sort(logits.argpartition(size - k)[:, size - k :])


def _pool(logits: Floats, allowed: Mask, sampling: Sampling) -> tuple[Ids, Floats]:
    """The tokens that each row may draw, and their logits. Barred ones may fill up a row."""
    count, size = logits.shape
    logits = np.subtract(logits, ~allowed * _depths(size))
    rows = np.arange(count)[:, None]
    if sampling.temperature == 0:
        pool = logits.argmax(1)[:, None]
    elif 0 < sampling.top_k < size:
        pool = _top_k(logits, sampling.top_k)
    else:
        pool = np.tile(np.arange(size), (count, 1))
    scores = logits[rows, pool]
    if sampling.top_p < 1:
        order = (-scores).argsort(1)
        pool, scores = pool[rows, order], scores[rows, order]
        total = _softmax(scores, sampling.temperature).cumsum(1)
        scores[:, 1:][total[:, :-1] >= sampling.top_p] = -np.inf
    return pool, scores


def _softmax(scores: Floats, temperature: float) -> Floats:
    gaps = scores.astype(np.float64) - scores.max(1, keepdims=True)
    with np.errstate(over="ignore"):  # a temperature just above 0
        odds = np.exp(gaps / (temperature or 1))
    return (odds / odds.sum(1, keepdims=True)).astype(np.float32)


def distribution(logits: Floats, allowed: Mask, sampling: Sampling) -> tuple[Ids, Floats]:
    """The tokens that each row may draw, and the probabilities with which `sample` draws them."""
    pool, scores = _pool(logits, allowed, sampling)
    return pool, _softmax(scores, sampling.temperature)


def sample(logits: Floats, allowed: Mask, sampling: Sampling, rng: np.random.Generator) -> Ids:
    """One allowed token for each row of logits [rows, vocabulary], by the Gumbel-max trick."""
    pool, scores = _pool(logits, allowed, sampling)
    drawn = (scores + rng.gumbel(0, sampling.temperature, pool.shape)).argmax(1)
    return pool[np.arange(len(pool)), drawn]
