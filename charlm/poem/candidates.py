"""Drawing the candidates for a poem."""

from dataclasses import dataclass

import numpy as np

from charlm.decode import Reader, decode
from charlm.errors import CharlmError
from charlm.model import Model
from charlm.poem.constraint import PoemConstraint
from charlm.poem.forms import Form
from charlm.poem.lexicon import lexicon_of
from charlm.poem.request import Layout
from charlm.poem.scansion import Scansion
from charlm.prefix import poem_prefix
from charlm.sampler import Sampling, log_probs_of
from charlm.script import to_script
from charlm.vocab import Floats, Ids


@dataclass(frozen=True)
class Candidates:
    form: Form
    texts: list[str]  # in the model's script, without punctuation
    tokens: Ids  # [candidates, places]
    log_probs: Floats  # of each token; 0 in the typed beginning


def draw_candidates(
    model: Model,
    layout: Layout,
    scansion: Scansion | None,
    theme: str,
    count: int,
    sampling: Sampling,
    seed: int,
) -> Candidates:
    form, vocab = layout.form, model.vocab
    if not lexicon_of(vocab).writable.any():
        raise CharlmError(f"{model.name} knows no Chinese characters.")
    typed = to_script(layout.characters, model.config.script)
    constraint = PoemConstraint(model, form, typed, scansion, count)
    reader = Reader(model, poem_prefix(vocab, form, theme), constraint.skip_typed())
    steps = decode(reader, constraint, sampling, np.random.default_rng(seed))
    drawn = [log_probs_of(tokens, logits) for tokens, logits in steps]
    skipped = [np.zeros(count, dtype=np.float32)] * (form.size - len(drawn))
    return Candidates(form, constraint.texts(), constraint.tokens, np.column_stack(skipped + drawn))
