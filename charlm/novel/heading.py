"""A new chapter's 回目: a couplet of two equal halves, the best of several."""

from contextlib import suppress

import numpy as np

from charlm.decode.loop import Constraint, decode
from charlm.decode.reader import Reader
from charlm.decode.sampler import Sampling
from charlm.model import prefix
from charlm.model.load import Model
from charlm.model.network import log_probs_of
from charlm.model.vocab import Floats, Ids, Mask, Vocab
from charlm.novel.constraint import marks_of
from charlm.prosody.usage import parallelism
from charlm.text.script import to_simplified

_CANDIDATES = 16
_HALVES = (7, 8)
_REPEAT = 20.0  # as in a poem
_RARITY, _PARALLEL = 0.5, 20.0


def next_number(text: str) -> str:
    """第二回 after a text with no heading, and one more than the last after a text with some."""
    import cn2an  # slow to import, and only headings need it

    last = int(bool(text.strip()))
    for numeral in prefix.HEADING.findall(text):
        with suppress(ValueError):
            last = int(cn2an.cn2an(to_simplified(numeral), "smart"))
    return f"第{cn2an.an2cn(last + 1)}回"


class _Couplet(Constraint):
    def __init__(self, vocab: Vocab, half: int, rows: int) -> None:
        self.rows, self._half, self._written = rows, half, 0
        self._words, self._space = marks_of(vocab).words[None], vocab.encode(" ")[0]
        self._used = np.zeros((rows, len(vocab)), dtype=np.float32)

    @property
    def finished(self) -> bool:
        return self._written == 2 * self._half

    def allowed(self) -> Mask:
        return self._words

    def repeats(self) -> Floats:
        return self._used

    def advance(self, tokens: Ids) -> Ids:
        self._used[np.arange(self.rows), tokens] = _REPEAT
        self._written += 1
        if self._written == self._half:
            return np.column_stack([tokens, np.full(self.rows, self._space)])
        return tokens[:, None]


def write_heading(
    model: Model,
    book: str | None,
    before: list[int],
    number: str,
    sampling: Sampling,
    rng: np.random.Generator,
) -> str:
    """`before` ends with the chapter symbol."""
    vocab, half = model.vocab, int(rng.choice(_HALVES)) if sampling.temperature else _HALVES[0]
    reader = Reader(model, prefix.novel_prefix(vocab, book), before + vocab.encode(number + " "))
    scores, columns = np.zeros(_CANDIDATES), []
    for tokens, logits in decode(reader, _Couplet(vocab, half, _CANDIDATES), sampling, rng):
        scores += log_probs_of(tokens, logits) - _RARITY * vocab.log_frequencies[tokens]
        columns.append(tokens)
    texts = ["".join(vocab.tokens[token] for token in row) for row in np.transpose(columns)]
    scores += [_PARALLEL * parallelism(t[:half], t[half:]) for t in map(to_simplified, texts)]
    best = texts[scores.argmax()]
    return f"{number} {best[:half]} {best[half:]}"
