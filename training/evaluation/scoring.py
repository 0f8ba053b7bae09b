"""Held-out loss: the mean negative natural log-probability of a token, with no masks or sliders.

A model is given no theme or style. Each kind says which tokens count; unknown ones never do.
"""

from collections.abc import Iterator
from itertools import groupby

import numpy as np

from charlm.decode.reader import carried
from charlm.model.load import Model
from charlm.model.vocab import UNKNOWN_ID, Floats
from training.batches.sequences import Tokens, as_tokens
from training.corpus.documents import Document
from training.kinds import KINDS

_ENDLESS_WINDOW = 512  # for the families that have no context limit
_BATCH_TOKENS = 2048

Window = tuple[Tokens, int, int]  # tokens to read, how many at their end count, where those go


def token_losses(model: Model, documents: list[Document]) -> Floats:
    """One loss for each token that counts, in order; NaN where the model does not know it."""
    kind, vocab = KINDS[model.config.kind], model.vocab
    context = model.config.architecture.context or _ENDLESS_WINDOW
    texts = list(kind.sequences(documents, vocab))
    windows: list[Window] = []
    at = 0
    for text in texts:
        windows += _windows(as_tokens(text.prefix), text.tokens, context, at)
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
    return losses[kind.scored(documents, tokens, vocab)]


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
