"""What prose may do next: no loops, quotes in order, sane punctuation, and a proper ending."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from charlm.decode.loop import Constraint
from charlm.decode.sampler import PENALTY_WINDOW
from charlm.model.prefix import PARAGRAPH
from charlm.model.vocab import Floats, Ids, Mask, Vocab
from charlm.text.script import SENTENCE_ENDS

_REPEAT = 2.0  # at a penalty of 1.2, a recent character's odds are divided by 1.44
_SPAN = 12  # no span this long is written twice
_PERIOD = 6  # nothing up to this long is written more than twice running
# Characters past the length asked for, after which a pause becomes a full stop, and one is forced.
_GRACE, _OVERRUN = 12, 40
_CLOSER = {"“": "”", "‘": "’", "《": "》", "（": "）"}
_DOUBLED = "…—"  # written as …… and ——
# How a storyteller closes a chapter: at the start of a sentence of his own, or anywhere.
_CLOSING = re.compile(
    "(?:[。！？”\n](?:[欲要未]知|[毕畢]竟|且[听聽看]|正是：)|，且[听聽看]|如何，且|下[回文]|分解|[后後]事如)$"
)
_RECALLED = 4  # characters, enough for that
_STOPS = "，、；：" + SENTENCE_ENDS + _DOUBLED


class Repetition:
    """The penalty's window, and the tokens that would start a loop."""

    def __init__(self, vocab: Vocab, text: list[int]) -> None:
        self._weights = np.where(vocab.punctuation | ~vocab.ordinary, 0, _REPEAT).astype(np.float32)
        self.repeats = np.zeros((1, len(vocab)), dtype=np.float32)
        self._counts: dict[int, int] = defaultdict(int)
        self._text: list[int] = []
        self._tail: tuple[int, ...] = ()
        self._after: dict[tuple[int, ...], list[int]] = defaultdict(list)
        for token in text:
            self.add(token)

    def add(self, token: int) -> None:
        self._after[self._tail].append(token)
        self._tail = (*self._tail[2 - _SPAN :], token)
        self._text.append(token)
        self._counts[token] += 1
        self.repeats[0, token] = self._weights[token]
        if len(self._text) > PENALTY_WINDOW:
            oldest = self._text[-PENALTY_WINDOW - 1]
            self._counts[oldest] -= 1
            if not self._counts[oldest]:
                self.repeats[0, oldest] = 0

    def looping(self) -> list[int]:
        text = self._text
        return self._after.get(self._tail, []) + [
            text[-period]
            for period in range(1, _PERIOD + 1)
            # One more would complete a third copy in a row.
            if len(text) >= 3 * period - 1
            and text[-1] == text[-1 - period]
            and text[1 - 2 * period :] == text[1 - 3 * period : -period]
        ]


@dataclass(frozen=True)
class Marks:
    """A vocabulary's punctuation, by what may follow what."""

    words: Mask
    stops: Mask  # pauses and sentence ends, which follow a word or a closing mark
    ends: Mask


@lru_cache(maxsize=8)
def marks_of(vocab: Vocab) -> Marks:
    in_fonts = np.array([token[0] <= "\uffff" for token in vocab.tokens])
    words = vocab.ordinary & ~vocab.punctuation & in_fonts
    # In a Chinese text, the few Latin letters and signs are slips of whoever typed it.
    if vocab.han.sum() > words.sum() / 2:
        words &= vocab.han
    return Marks(words, vocab.mask(_STOPS), vocab.mask(SENTENCE_ENDS))


@lru_cache(maxsize=256)
def _words_and(vocab: Vocab, stops: bool, others: str) -> Mask:
    marks = marks_of(vocab)
    closable = (mark for mark in others if _CLOSER.get(mark, mark) in vocab.ids)
    return (marks.words | (marks.stops & stops) | vocab.mask(closable))[None]


class NovelConstraint(Constraint):
    rows = 1

    def __init__(self, vocab: Vocab, opening: str, length: int) -> None:
        """`opening` is in the model's script and punctuation."""
        self._vocab, self._marks, self._length = vocab, marks_of(vocab), length
        self._repetition = Repetition(vocab, vocab.encode(opening))
        self._open: list[str] = []  # the closing marks that are owed, innermost last
        self._last = PARAGRAPH * _RECALLED
        self._sentence_ended = True
        self._written = 0
        for character in opening:
            self._note(character)

    @property
    def finished(self) -> bool:
        whole = self._sentence_ended and not self._open
        return (whole and self._written >= self._length) or not self._can_end()

    def _can_end(self) -> bool:
        """A text with no sentence marks can only be cut off."""
        return self._written < self._length or bool(self._marks.ends.any())

    def allowed(self) -> Mask:
        last, marks, over = self._last[-1], self._marks, self._written - self._length
        closer = self._open[-1] if self._open else ""
        if last in _DOUBLED and self._last[-2] != last and last in self._vocab.ids:
            return self._vocab.mask(last)[None]
        after_word = last not in PARAGRAPH + _STOPS + "".join(_CLOSER)
        may_stop = after_word and not self._sentence_ended
        may_close = bool(closer) and (
            after_word or (closer in "”’" and last in SENTENCE_ENDS + _DOUBLED)
        )
        overdue = over >= _OVERRUN
        if may_close and over >= 0 and (self._sentence_ended or (overdue and closer in "》）")):
            loops = self._vocab.ids[closer] in self._repetition.looping()
            if overdue or not loops:
                return self._vocab.mask(closer)[None]
        if may_stop and overdue:
            return marks.ends[None]

        others = closer * may_close + "“" * (
            last == "：" and not closer
        )  # a speech that is announced
        if over < 0 and last not in _CLOSER:  # past the length, nothing new is opened
            others += "“" * (not closer) + "‘" * (closer == "”") + "《" * (closer != "》")
            if not closer and (self._sentence_ended or last == "：") and last != PARAGRAPH:
                others += PARAGRAPH
        return _words_and(self._vocab, may_stop, others)

    def refuses(self, tokens: Ids) -> list[int]:
        token = int(tokens[0])
        closes = not self._open and _CLOSING.search(self._last + self._vocab.tokens[token])
        return [0] if closes or token in self._repetition.looping() else []

    def repeats(self) -> Floats:
        return self._repetition.repeats

    def advance(self, tokens: Ids) -> Ids:
        token = int(tokens[0])
        late = self._written - self._length >= min(_GRACE, self._length // 4)
        if late and self._vocab.tokens[token] in "，；":
            token = self._vocab.ids.get("。", token)
        self._repetition.add(token)
        self._note(self._vocab.tokens[token])
        self._written += 1
        return np.array([[token]])

    def _note(self, character: str) -> None:
        if character in _CLOSER and _CLOSER[character] in self._vocab.ids:
            if _CLOSER[character] in self._open:  # a long speech opens each paragraph anew
                del self._open[self._open.index(_CLOSER[character]) :]
            self._open.append(_CLOSER[character])
        elif character in self._open:
            del self._open[self._open.index(character) :]
        if character not in "”’）" + PARAGRAPH:
            self._sentence_ended = character in SENTENCE_ENDS
        self._last = self._last[1:] + character


class LineConstraint(Constraint):
    """Plain sampling, until the end symbol or the length."""

    rows = 1

    def __init__(self, vocab: Vocab, text: list[int], end: int, length: int) -> None:
        self._repetition, self._end, self._left = Repetition(vocab, text), end, length
        self._allowed = vocab.ordinary[None].copy()
        self._allowed[0, end] = bool(text)  # no empty lines

    @property
    def finished(self) -> bool:
        return self._left == 0

    def allowed(self) -> Mask:
        return self._allowed

    def repeats(self) -> Floats:
        return self._repetition.repeats

    def advance(self, tokens: Ids) -> Ids:
        self._repetition.add(int(tokens[0]))
        self._left = 0 if tokens[0] == self._end else self._left - 1
        self._allowed[0, self._end] = True
        return tokens[:, None]
