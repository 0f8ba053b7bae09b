"""Filling places inside a text: a beam search in which the text on both sides has its say."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from charlm.decode.reader import Reader
from charlm.model import prefix
from charlm.model.load import Model
from charlm.model.network import log_probs_of, log_softmax
from charlm.model.vocab import UNKNOWN_ID, Floats, Ids, Mask
from charlm.poem.lexicon import lexicon_of
from charlm.prosody.books import RhymeBook
from charlm.prosody.entries import PING, ZE
from charlm.prosody.forms import as_learnt, cut_into, form_of
from charlm.prosody.meters import Judgement
from charlm.text.script import BLANK, to_script

_BARRED = -1e9


class Filled(NamedTuple):
    characters: dict[int, str]  # by place, in the model's script
    score: float  # the log-probability of the text, as far as it was read


@dataclass(frozen=True)
class Effort:
    """The left side alone proposes poorly, so the search starts wide and narrows as it reads on."""

    widths: tuple[int, ...]  # the beams that are kept at an open place, and after each next token
    reach: int  # tokens that are read past the last open place


def fitting(
    model: Model, book: RhymeBook, judged: Judgement, place: int, rhyme_is_open: bool
) -> Mask:
    """The tokens that have a tone, and a rhyme, that the place allows in some usual reading."""
    lexicon = lexicon_of(model.vocab, book)
    if place in judged.groups and not rhyme_is_open:
        return lexicon.usual_rhymes(judged.groups[place], judged.tones[place])
    tones = [tone for tone in (PING, ZE) if judged.allows(place, tone)]
    return np.asarray(lexicon.usual_tones[tones].any(0))


def infill(
    model: Model,
    characters: str,
    judged: Judgement,
    biases: dict[int, Floats],
    effort: Effort,
    span: Collection[int] = (),
) -> list[Filled]:
    """The best first. `biases` is the logit bias at each open place; a later blank ends the reading.

    The score takes in the places of `span` too.
    """
    lines, vocab = cut_into(characters, judged.lengths), model.vocab
    text = "".join(line + mark for line, mark in zip(lines, judged.marks, strict=True))
    tokens = vocab.encode(to_script(as_learnt(text), model.config.script))
    spots = [at for at, c in enumerate(text) if c not in judged.marks]
    open_spots = {spots[place]: bias for place, bias in biases.items()}
    first, last = spots[min(*biases, *span, len(spots))], spots[max(*biases, *span, 0)]
    stop = min(last + 1 + effort.reach, text.find(BLANK, last + 1) % (len(text) + 1), len(text))

    reader = Reader(model, prefix.poem_prefix(vocab, form_of(lines)), tokens[:first])
    scores, chosen, since = np.zeros(1, dtype=np.float32), np.zeros((1, 0), dtype=np.int64), 0
    for at in range(first, stop):
        if at in open_spots:
            since, totals = (
                0,
                (scores[:, None] + log_softmax(reader.logits) + open_spots[at]).ravel(),
            )
            best = _best(totals, effort.widths[0])
            rows, column = np.divmod(best, len(vocab))
            scores, chosen = totals[best], np.column_stack([chosen[rows], column])
        else:
            since, column = since + 1, np.full(len(scores), tokens[at])
            if tokens[at] != UNKNOWN_ID:
                scores = scores + log_probs_of(column, reader.logits)
            rows = _best(scores, effort.widths[min(since, len(effort.widths) - 1)])
            scores, chosen, column = scores[rows], chosen[rows], column[rows]
        if not len(rows):
            return []
        if at + 1 < stop:
            reader.select(rows)
            reader.read(column[:, None])
    places = sorted(biases)
    return [
        Filled(dict(zip(places, (vocab.tokens[token] for token in row), strict=True)), score)
        for row, score in zip(chosen.tolist(), scores.tolist(), strict=True)
    ]


def bias_of(allowed: Mask) -> Floats:
    return np.where(allowed, 0, _BARRED).astype(np.float32)


def _best(scores: Floats, count: int) -> Ids:
    top = np.argpartition(-scores, count)[:count] if len(scores) > count else np.arange(len(scores))
    top = top[np.argsort(-scores[top], kind="stable")]
    return top[scores[top] > _BARRED / 2]
