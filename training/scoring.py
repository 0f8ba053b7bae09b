"""Held-out loss: the mean negative natural log-probability of a token, with no masks or sliders.

Poems: the Han characters of the body, given only the form. Novels: every character and paragraph
break, with no book given. Lines: every token and the end symbol. Unknown tokens are not scored.
"""

from collections.abc import Iterator
from itertools import groupby

import numpy as np

from charlm.decode import carried
from charlm.model import Model
from charlm.script import HAN
from charlm.vocab import UNKNOWN_ID, Floats
from training.corpus.documents import Document
from training.sequences import Tokens, sequences

_ENDLESS_WINDOW = 512  # for the families that have no context limit
_BATCH_TOKENS = 2048

Window = tuple[Tokens, int, int]  # tokens to read, how many at their end count, where those go


def token_losses(model: Model, documents: list[Document]) -> Floats:
    """One loss for each token that counts, in order; NaN where the model does not know it."""
    kind, vocab = model.config.kind, model.vocab
    texts = list(sequences(documents, kind, vocab))
    windows: list[Window] = []
    at = 0
    for text in texts:
        opening = np.array(text.plain_prefix(vocab, kind), dtype=np.int32)
        windows += _windows(opening, text.tokens, model.config.context or _ENDLESS_WINDOW, at)
        at += len(text.tokens)

    losses = np.empty(at, dtype=np.float32)
    windows.sort(key=lambda window: len(window[0]))
    for length, group in groupby(windows, key=lambda window: len(window[0])):
        alike, rows = list(group), max(1, _BATCH_TOKENS // length)
        for batch in (alike[i : i + rows] for i in range(0, len(alike), rows)):
            scores = model.network.score(np.array([window[0] for window in batch], dtype=np.int64))
            for (_, count, place), row in zip(batch, scores, strict=True):
                losses[place : place + count] = -row[-count:]

    tokens = np.concatenate([text.tokens for text in texts])
    losses[np.isnan(losses)] = np.inf  # a broken model, which must not pass for an unknown token
    losses[tokens == UNKNOWN_ID] = np.nan
    if kind == "poem":
        return losses[[bool(HAN.match(c)) for poem in documents for c in poem.text]]
    if kind == "novel":
        return losses[(tokens == UNKNOWN_ID) | vocab.ordinary[tokens]]
    return losses


def _windows(opening: Tokens, tokens: Tokens, context: int, place: int) -> Iterator[Window]:
    """The windows that decoding would use."""
    room = context - len(opening)
    start = done = 0
    while done < len(tokens):
        end = min(start + room + 1, len(tokens))
        yield np.concatenate([opening, tokens[start:end]]), end - done, place + done
        start, done = end - carried(room), end


def mean_loss(losses: Floats) -> float:
    known = losses[~np.isnan(losses)]
    return float(known.mean(dtype=np.float64)) if len(known) else float("inf")
