"""A stochastic beam search: beams are sampled side by side, and after each line the best go on."""

from collections import Counter
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from charlm.decode.loop import decode
from charlm.decode.reader import Reader
from charlm.decode.sampler import Sampling
from charlm.model.load import Model
from charlm.model.network import log_probs_of, log_softmax
from charlm.model.vocab import Floats
from charlm.poem.beam_groups import in_beam_groups
from charlm.poem.constraint import PoemConstraint
from charlm.poem.ranking import closure, merits, worth
from charlm.poem.rules import Rules
from charlm.prosody.forms import Shape
from charlm.text.errors import CharlmError
from charlm.text.script import BLANK, to_script, to_simplified

_FORKS = 4  # of each beam that goes on


class Candidate(NamedTuple):
    text: str
    score: float


def search(
    model: Model,
    shape: Shape,
    typed: str,
    rules: Rules | None,
    prefix: list[int],
    theme: str,
    count: int,
    sampling: Sampling,
    rng: np.random.Generator,
) -> list[str]:
    """Distinct poems, the best first, in the model's script and without punctuation."""
    if not model.vocab.han.any():
        raise CharlmError(f"{model.name} knows no Chinese characters.")
    grow = partial(
        _grow, shape, to_script(typed, model.config.script), rules, prefix, theme, sampling
    )
    rows = 1 if sampling.temperature == 0 or sampling.top_k == 1 else count
    ranked = sorted(chain(*in_beam_groups(grow, model, rows, rng)), key=lambda one: -one.score)
    return _varied([candidate.text for candidate in ranked], shape.lengths[-1])


def _grow(
    shape: Shape,
    typed: str,
    rules: Rules | None,
    prefix: list[int],
    theme: str,
    sampling: Sampling,
    model: Model,
    count: int,
    rng: np.random.Generator,
) -> list[Candidate]:
    constraint, vocab = PoemConstraint(model, shape, typed, rules, count), model.vocab
    reader = Reader(model, prefix, constraint.skip_typed())
    plain = str if model.config.script == "simplified" else to_simplified
    earned: Floats = np.zeros(count, dtype=np.float32)

    def scores() -> Floats:
        done = len(shape.lengths) if constraint.finished else shape.places[constraint.place][0]
        poems = [shape.split(plain(text)) for text in constraint.texts()]
        return earned + merits(shape, poems, done, plain(theme))

    # Beams are pruned just before a line's first blank, when all that was typed has told.
    pruned_at = sorted({typed.find(BLANK, start) for start in shape.starts} - {-1})[1:]
    marks, is_mark = vocab.encode("，。"), False
    for tokens, logits in decode(reader, constraint, sampling, rng):
        if count == 1:
            continue
        if is_mark:
            earned += closure(log_softmax(logits)[:, marks])
        else:
            log_probs = log_probs_of(tokens, logits)
            earned += worth(shape, constraint.place - 1, log_probs, vocab.log_frequencies[tokens])
        is_mark = constraint.mark_is_due
        if constraint.place in pruned_at and not is_mark:
            rows = np.argsort(-scores(), kind="stable")[np.arange(count) // _FORKS]
            reader.select(rows)
            constraint.select(rows)
            earned = earned[rows]

    return list(map(Candidate, constraint.texts(), scores()))


def _varied(texts: list[str], length: int) -> list[str]:
    """Those that differ from a better one in the last line alone move to the back."""
    seen: Counter[str] = Counter()
    turns = {}
    for text in dict.fromkeys(texts):
        turns[text] = seen[text[:-length]]
        seen[text[:-length]] += 1
    return sorted(turns, key=turns.__getitem__)
