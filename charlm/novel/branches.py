"""`branch_novel`: several short continuations that differ, from one reading and in one batch."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from charlm.decode.loop import Constraint, decode
from charlm.decode.sampler import Sampling, choose_seed
from charlm.model.load import Model
from charlm.model.network import log_probs_of
from charlm.model.vocab import Floats, Ids, Mask, Vocab
from charlm.novel.constraint import NovelConstraint, marks_of
from charlm.novel.spelling import Spelling
from charlm.novel.write import MAX_OPENING, OPENING, Prose, book_named, opening_notices
from charlm.text.errors import check_text, check_whole
from charlm.text.said import Said
from charlm.text.script import output_script

BRANCHES, MAX_BRANCHES = 3, 8
BRANCH_LENGTH, MAX_BRANCH_LENGTH = 50, 300
_RARITY = 0.5  # or the dullest would come first


@dataclass(frozen=True)
class Branch:
    text: str
    seed: int  # of all the branches together
    notices: list[str]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def branch_novel(
    model: Model,
    opening: str = "",
    *,
    branches: int = BRANCHES,
    length: int = BRANCH_LENGTH,
    style: str | None = None,
    script: str | None = None,
    temperature: float = Sampling.temperature,
    top_k: int = Sampling.top_k,
    top_p: float = Sampling.top_p,
    penalty: float = Sampling.penalty,
    seed: int | None = None,
) -> list[Branch]:
    """Ways to go on from `opening`, the likeliest first. No two begin with the same character."""
    model.require("novel")
    sampling, seed = Sampling(temperature, top_k, top_p, penalty), choose_seed(seed)
    rows = check_whole(Said("branches", "分支数"), branches, 1, MAX_BRANCHES)
    length = check_whole(Said("length", "字数"), length, 1, MAX_BRANCH_LENGTH)
    opening, vocab = check_text(OPENING, opening, MAX_OPENING), model.vocab
    spelling = Spelling(model, opening, output_script(script, opening, model.config.script))
    rng = np.random.default_rng(seed)
    prose = Prose(model, book_named(model, style), spelling.opening, sampling, rng)
    lead = "".join(prose.end_heading())

    constraint, scores = _Branches(vocab, prose.text, length, rows), np.zeros(rows)
    for tokens, logits in decode(prose.reader(), constraint, sampling, rng):
        worth = log_probs_of(tokens, logits) - _RARITY * vocab.log_frequencies[tokens]
        scores[constraint.moved] += worth[constraint.moved]
    scores /= np.maximum([len(text) for text in constraint.texts], 1)
    notices = opening_notices(model, spelling.opening)
    return [
        Branch(spelling.for_user(lead + constraint.texts[row]), seed, notices)
        for row in np.argsort(-scores, kind="stable")
    ]


class _Branches(Constraint):
    """A constraint for each row. A row that has ended idles until the last one does."""

    def __init__(self, vocab: Vocab, opening: str, length: int, rows: int) -> None:
        self.rows, self._vocab, self._words = rows, vocab, marks_of(vocab).words
        self._each = [NovelConstraint(vocab, opening, length) for _ in range(rows)]
        self._first_words: dict[int, int] = {}
        self.texts = [""] * rows
        self.moved: list[int] = []  # the rows that took the last step

    @property
    def _going(self) -> list[int]:
        return [row for row, one in enumerate(self._each) if not one.finished]

    @property
    def finished(self) -> bool:
        return not self._going

    def allowed(self) -> Mask:
        return np.vstack([self._words if one.finished else one.allowed() for one in self._each])

    def repeats(self) -> Floats:
        return np.vstack([one.repeats() for one in self._each])

    def refuses(self, tokens: Ids) -> list[int]:
        refused, taken = [], set(self._first_words.values())
        for row in self._going:
            token = int(tokens[row])
            opens = row not in self._first_words and self._words[token]
            if (opens and token in taken) or self._each[row].refuses(tokens[row : row + 1]):
                refused.append(row)
            elif opens:
                taken.add(token)
        return refused

    def advance(self, tokens: Ids) -> Ids:
        written, self.moved = tokens[:, None].copy(), self._going
        for row in self.moved:
            written[row] = token = int(self._each[row].advance(tokens[row : row + 1])[0, 0])
            self.texts[row] += self._vocab.tokens[token]
            if self._words[token]:
                self._first_words.setdefault(row, token)
        return written
