"""Which candidate is best. Likelihood alone would choose the one with the most clichés.

Charges are in nats of likelihood. docs/prosody.md says how they were set.
"""

import math
from functools import cache

import numpy as np

from charlm.model.vocab import Floats
from charlm.poem.clashes import clashes
from charlm.prosody.forms import Shape
from charlm.prosody.usage import (
    affinity,
    cohesion,
    parallelism,
    scenes_of,
    stock_words,
    words_of,
)

_RARITY = 0.6  # how much of a character's commonness is taken out of its likelihood
_LINE_START, _LINE_END, _POEM_END = 0.3, 1.8, 4.0  # the weight of likelihood at these places
_COHESION, _THEME = 0.3, 1.0
_LONGEST = 56  # characters, of the poems that the weights were set on
_STOCK = 2.5
_FREE_RATE = 0.0002  # a word in this share of all lines would cost nothing
# The search itself would put these in a tenth of all poems, so they count double.
_WORN = ("一声", "独倚", "倚阑", "阑干", "深处", "夜未", "风吹")
_CLOSURE = 3.0
_REPEAT = 6.0
_PARALLEL = 30.0


def worth(shape: Shape, place: int, log_probs: Floats, log_frequencies: Floats) -> Floats:
    """Of characters at one place. A line may open on a surprise, but a forced ending spoils it."""
    line, position = shape.places[place]
    weight = _LINE_START + (_LINE_END - _LINE_START) * position / max(shape.lengths[line] - 1, 1)
    return (
        _POEM_END if place == shape.size - 1 else weight
    ) * log_probs - _RARITY * log_frequencies


def closure(log_probs_of_marks: Floats) -> Floats:
    """Charges a clause that the model would have gone on with, for it reads as cut off."""
    ends: Floats = np.logaddexp.reduce(log_probs_of_marks, axis=1)
    return _CLOSURE * ends


@cache
def _stock_charges() -> dict[str, float]:
    charges = {word: math.log(rate / _FREE_RATE) for word, rate in stock_words().items()}
    return charges | {word: 2 * charges.get(word, 1.0) for word in _WORN}


def merits(shape: Shape, poems: list[list[str]], done: int, theme: str) -> Floats:
    """What the words alone say of each poem's first `done` lines, in simplified characters."""
    scenes = scenes_of([poem[:done] for poem in poems])
    wording = np.array([_wording(shape, poem, done, theme) for poem in poems])
    share = min(1, _LONGEST / shape.size)  # cohesion grows with the square of the length
    return wording + share * _COHESION * cohesion(scenes) + _THEME * affinity(theme, scenes)


def _wording(shape: Shape, poem: list[str], done: int, theme: str) -> float:
    lines, couplets = poem[:done], [(poem[a], poem[b]) for a, b in shape.facing if b < done]
    text, charges = "".join(lines), _stock_charges()
    return (
        _PARALLEL * sum(parallelism(*couplet) for couplet in couplets)
        - _STOCK * sum(charges.get(word, 0.0) for word in words_of(lines) if word not in theme)
        - _REPEAT * (len(text) - len(set(text)))
        - clashes("，".join([theme, *lines]))
    )
