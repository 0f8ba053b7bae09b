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
from charlm.model.network import log_probs_of
from charlm.model.prefix import poem_prefix
from charlm.model.vocab import Floats
from charlm.poem.beam_groups import in_beam_groups
from charlm.poem.constraint import PoemConstraint
from charlm.poem.ranking import merits, worth
from charlm.poem.request import Layout
from charlm.prosody.scansion import Scansion
from charlm.text.errors import CharlmError
from charlm.text.script import BLANK, to_script, to_simplified

_FORKS = 4  # of each beam that goes on


class Candidate(NamedTuple):
    text: str
    score: float


def search(
    model: Model,
    layout: Layout,
    scansion: Scansion | None,
    theme: str,
    count: int,
    sampling: Sampling,
    rng: np.random.Generator,
) -> list[str]:
    """Distinct poems, the best first, in the model's script and without punctuation."""
    if not model.vocab.han.any():
        raise CharlmError(f"{model.name} knows no Chinese characters.")
    groups = in_beam_groups(partial(_grow, layout, scansion, theme, sampling), model, count, rng)
    ranked = sorted(chain(*groups), key=lambda candidate: -candidate.score)
    return _varied([candidate.text for candidate in ranked], layout.form.length)


def _grow(
    layout: Layout,
    scansion: Scansion | None,
    theme: str,
    sampling: Sampling,
    model: Model,
    count: int,
    rng: np.random.Generator,
) -> list[Candidate]:
    form, vocab = layout.form, model.vocab
    typed = to_script(layout.characters, model.config.script)
    constraint = PoemConstraint(model, form, typed, scansion, count)
    reader = Reader(model, poem_prefix(vocab, form, theme), constraint.skip_typed())
    plain = str if model.config.script == "simplified" else to_simplified
    earned: Floats = np.zeros(count, dtype=np.float32)

    def scores() -> Floats:
        done = constraint.place // form.length
        poems = [form.split(plain(text)) for text in constraint.texts()]
        return earned + merits(poems, done, plain(theme))

    # Beams are pruned just before a line's first blank, when all that was typed has told.
    starts = range(0, form.size, form.length)
    pruned_at = sorted({typed.find(BLANK, start) for start in starts} - {-1})[1:]
    for tokens, logits in decode(reader, constraint, sampling, rng):
        if count == 1:
            continue
        log_probs = log_probs_of(tokens, logits)
        earned += worth(form, constraint.place - 1, log_probs, vocab.log_frequencies[tokens])
        if constraint.place in pruned_at:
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
