"""Which candidate is best. Likelihood alone would choose the one with the most clichés."""

import math

import numpy as np

from charlm.model import Model
from charlm.poem.candidates import Candidates
from charlm.poem.usage import middle_couplets, parallelism, stock_words, words_of
from charlm.script import to_simplified
from charlm.vocab import Floats

_RARITY = 1.25  # how much of a character's commonness is taken out of its likelihood
_STOCK = 3.0
_STOCK_FROM = 0.0005  # a word in more than this share of all lines counts as stock
_PARALLEL = 30.0


def merits(candidates: list[list[str]], log_probs: Floats, log_frequencies: Floats) -> Floats:
    """A score for each candidate, given as simplified lines, from the sums over its characters.

    A character earns most where its context makes it likely although it is not common.
    """
    stock = stock_words()
    scores = log_probs - _RARITY * log_frequencies
    for i, lines in enumerate(candidates):
        rates = (stock.get(word, 0.0) for word in words_of(lines))
        scores[i] -= _STOCK * sum(math.log(r / _STOCK_FROM) for r in rates if r > _STOCK_FROM)
        scores[i] += _PARALLEL * sum(parallelism(*couplet) for couplet in middle_couplets(lines))
    return scores.astype(np.float32)


def best_first(model: Model, drawn: Candidates) -> list[str]:
    plain = drawn.texts if model.config.script == "simplified" else map(to_simplified, drawn.texts)
    scores = merits(
        [drawn.form.split(text) for text in plain],
        drawn.log_probs.sum(1),
        model.vocab.log_frequencies[drawn.tokens].sum(1),
    )
    return list(dict.fromkeys(drawn.texts[i] for i in np.argsort(-scores, kind="stable")))
