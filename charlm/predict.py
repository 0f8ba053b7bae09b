"""`next_tokens`: what a model expects after a text, and what the sliders make of that."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from charlm.decode.reader import Reader
from charlm.decode.sampler import Sampling, distribution, penalise
from charlm.model import prefix
from charlm.model.load import Model
from charlm.model.network import log_softmax
from charlm.model.ngram import Ngram
from charlm.model.vocab import Floats, Mask
from charlm.novel.constraint import Repetition
from charlm.novel.spelling import Spelling
from charlm.novel.write import MAX_OPENING, as_line
from charlm.poem.constraint import PoemConstraint
from charlm.poem.request import lay_out
from charlm.prosody.forms import form_of
from charlm.text.errors import check_text, check_whole
from charlm.text.said import Said
from charlm.text.script import to_script

SHOWN = 20


@dataclass(frozen=True)
class Prediction:
    token: str
    probability: float  # the model's own
    sampled: float  # after penalty, top-k, temperature and top-p, before any rule of verse or prose
    count: int | None  # for an n-gram: how often it followed this context

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def next_tokens(
    model: Model,
    text: str = "",
    *,
    limit: int = SHOWN,
    temperature: float = Sampling.temperature,
    top_k: int = Sampling.top_k,
    top_p: float = Sampling.top_p,
    penalty: float = Sampling.penalty,
) -> list[Prediction]:
    """The likeliest next tokens, likeliest first."""
    sampling, limit = (
        Sampling(temperature, top_k, top_p, penalty),
        check_whole("limit", limit, 1, 10**6),
    )
    reader, repeats, allowed = _after(
        model, check_text(Said("The text", "文字"), text, MAX_OPENING)
    )
    probabilities = np.exp(log_softmax(reader.logits[0]))
    pool, shares = distribution(
        penalise(reader.logits, repeats, sampling.penalty), allowed, sampling
    )
    sampled = dict(zip(pool[0].tolist(), shares[0].tolist(), strict=True))
    counts = model.network.counts(reader.state) if isinstance(model.network, Ngram) else None
    return [
        Prediction(
            model.vocab.tokens[token],
            float(probabilities[token]),
            sampled.get(token, 0.0),
            None if counts is None else int(counts[token]),
        )
        for token in np.argsort(-probabilities, kind="stable")[:limit].tolist()
    ]


def _after(model: Model, text: str) -> tuple[Reader, Floats, Mask]:
    vocab, kind = model.vocab, model.config.kind
    allowed = vocab.ordinary[None].copy()
    if kind == "poem":
        layout = lay_out(None, text, "", "")
        shape = layout.form.shape
        typed = to_script(layout.characters, model.config.script)
        poem = PoemConstraint(model, shape, typed, None, rows=1)
        reader = Reader(
            model, prefix.poem_prefix(vocab, form_of(shape.split(typed))), poem.skip_typed()
        )
        return reader, poem.repeats(), allowed
    if kind == "novel":
        opening = prefix.novel_prefix(vocab)
        tokens = prefix.novel_opening(vocab, Spelling(model, text).opening)
    else:
        opening, tokens = prefix.line_prefix(vocab), vocab.encode(as_line(text))
        allowed[0, opening] = True  # a line's prefix is its end symbol too
    return Reader(model, opening, tokens), Repetition(vocab, tokens).repeats, allowed
