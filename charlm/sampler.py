"""From logits to a token: repetition penalty, mask, top-k, temperature, top-p."""

import secrets
from dataclasses import dataclass

import numpy as np

from charlm.errors import check_number, check_whole
from charlm.said import Said
from charlm.vocab import Floats, Ids, Mask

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
    return logits - repeats * np.float32(np.log(penalty))


def distribution(logits: Floats, allowed: Mask, sampling: Sampling) -> tuple[Ids, Floats]:
    """The tokens that each row may draw, likeliest first, and their probabilities."""
    # Barred tokens sink below all others. As -inf they would tie, and ties make partitioning slow.
    logits = logits - np.multiply(~allowed, 2 * np.ptp(logits) + 1, dtype=np.float32)
    rows = np.arange(len(logits))[:, None]
    if sampling.temperature == 0:
        return logits.argmax(1)[:, None], np.ones((len(logits), 1), dtype=np.float32)
    if 0 < sampling.top_k < logits.shape[1]:
        pool = logits.argpartition(-sampling.top_k, 1)[:, -sampling.top_k :]
        pool = pool[rows, (-logits[rows, pool]).argsort(1)]
    else:
        pool = (-logits).argsort(1)
    kept = np.broadcast_to(allowed, logits.shape)[rows, pool]
    scores = np.where(kept, logits[rows, pool].astype(np.float64), -np.inf)
    with np.errstate(over="ignore"):  # a temperature just above 0
        probs = np.exp((scores - scores[:, :1]) / sampling.temperature)
    if sampling.top_p < 1:
        total = probs.cumsum(1)
        probs[:, 1:] *= total[:, :-1] < sampling.top_p * total[:, -1:]
    return pool, (probs / probs.sum(1, keepdims=True)).astype(np.float32)


def sample(logits: Floats, allowed: Mask, sampling: Sampling, rng: np.random.Generator) -> Ids:
    """One allowed token for each row of logits [rows, vocabulary]."""
    pool, probs = distribution(logits, allowed, sampling)
    total = probs.cumsum(1, dtype=np.float64)
    drawn = (total > rng.random((len(pool), 1)) * total[:, -1:]).argmax(1)
    return pool[np.arange(len(pool)), drawn]


def log_softmax(logits: Floats) -> Floats:
    shifted = logits - logits.max(-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(-1, keepdims=True))
