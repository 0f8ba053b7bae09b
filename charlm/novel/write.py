"""`continue_novel`: prose, streamed a clause at a time."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from charlm.decode.loop import decode
from charlm.decode.reader import Reader
from charlm.decode.sampler import Sampling, choose_seed
from charlm.model import prefix
from charlm.model.load import Model
from charlm.novel.constraint import LineConstraint, NovelConstraint, marks_of
from charlm.novel.heading import next_number, write_heading
from charlm.novel.pointer_bias import pointer_bias
from charlm.novel.spelling import Spelling
from charlm.text.errors import CharlmError, check_switch, check_text, check_whole, shown
from charlm.text.said import Said
from charlm.text.script import output_script, to_simplified

LENGTH, MAX_LENGTH, MAX_OPENING = 300, 100_000, 20_000
OPENING = Said("The opening", "开头")
_LONGEST_PIECE = 24


@dataclass
class Continuation(Iterator[str]):
    """Yields the text piece by piece as it is written."""

    pieces: Iterator[str]
    seed: int
    notices: list[str]
    text: str = ""  # all that was yielded so far

    def __next__(self) -> str:
        piece = next(self.pieces)
        self.text += piece
        return piece

    def to_dict(self) -> dict[str, Any]:
        return {"text": self.text, "seed": self.seed, "notices": self.notices}


def as_line(opening: str) -> str:
    return re.sub(r"\s+", " ", opening.lstrip())


def continue_novel(
    model: Model,
    opening: str = "",
    *,
    length: int = LENGTH,
    style: str | None = None,
    heading: bool = False,
    script: str | None = None,
    temperature: float = Sampling.temperature,
    top_k: int = Sampling.top_k,
    top_p: float = Sampling.top_p,
    penalty: float = Sampling.penalty,
    seed: int | None = None,
) -> Continuation:
    """Go on from `opening` for `length` characters, and then to the end of the sentence.

    A `lines` model samples the rest of one line. Bad input is refused here, not when iterating.
    """
    model.require("novel", "lines")
    sampling, seed = Sampling(temperature, top_k, top_p, penalty), choose_seed(seed)
    length = check_whole(Said("length", "字数"), length, 1, MAX_LENGTH)
    opening = check_text(OPENING, opening, MAX_OPENING)
    script = output_script(script, opening, model.config.script)
    heading, book = check_switch("heading", heading), book_named(model, style)
    rng = np.random.default_rng(seed)

    if model.config.kind == "lines":
        text = as_line(opening)
        pieces = _line(model, text, length, sampling, rng, spaced=bool(opening[-1:].strip()))
    else:
        spelling = Spelling(model, opening, script)
        writer = Prose(model, book, text := spelling.opening, sampling, rng)
        clauses = writer.new_chapter(length) if heading else writer.go_on(length)
        pieces = map(spelling.for_user, clauses)
    return Continuation(pieces, seed, opening_notices(model, text))


def opening_notices(model: Model, text: str) -> list[str]:
    if marks_of(model.vocab).words[model.vocab.encode(text)].any() or not any(
        map(str.isalnum, text)
    ):
        return []
    return [
        Said(
            "The model knows no word of the opening, so it cannot follow on from it.",
            "开头的字模型都不认得，续写与开头无关。",
        )
    ]


class Prose:
    def __init__(
        self,
        model: Model,
        book: str | None,
        text: str,
        sampling: Sampling,
        rng: np.random.Generator,
    ) -> None:
        self.model, self.book, self.sampling, self.rng = model, book, sampling, rng
        self.text = text
        self.tokens = prefix.novel_opening(model.vocab, text)
        lead = len(prefix.NOVEL_LEAD)
        self.bias = pointer_bias(book, lead, len(self.tokens) - lead)

    def _add(self, piece: str) -> str:
        self.text += piece
        self.tokens += self.model.vocab.encode(piece)
        return piece

    def end_heading(self) -> Iterator[str]:
        if prefix.HEADING.match(self.text.rpartition(prefix.PARAGRAPH)[2]):
            yield self._add(prefix.PARAGRAPH)

    def reader(self) -> Reader:
        opening = prefix.novel_prefix(self.model.vocab, self.book)
        return Reader(self.model, opening, self.tokens, self.bias)

    def go_on(self, length: int) -> Iterator[str]:
        """A clause at a time."""
        yield from self.end_heading()
        vocab, reader = self.model.vocab, self.reader()
        piece = ""
        for written, _ in decode(
            reader, NovelConstraint(vocab, self.text, length), self.sampling, self.rng
        ):
            piece += vocab.tokens[written[0]]
            if vocab.punctuation[written[0]] or len(piece) >= _LONGEST_PIECE:
                yield self._add(piece)
                piece = ""
        if piece:
            yield self._add(piece)

    def new_chapter(self, length: int) -> Iterator[str]:
        yield from self.go_on(0)  # to the end of the sentence
        if self.text and not self.text.endswith(prefix.PARAGRAPH):
            yield self._add(prefix.PARAGRAPH)
        self.tokens.append(self.model.vocab.symbol_ids[prefix.CHAPTER])
        number = next_number(self.text)
        heading = write_heading(self.model, self.book, self.tokens, number, self.sampling, self.rng)
        yield self._add(heading + prefix.PARAGRAPH)
        yield from self.go_on(max(length - len(heading), 1))


def _line(
    model: Model, text: str, length: int, sampling: Sampling, rng: np.random.Generator, spaced: bool
) -> Iterator[str]:
    """`spaced`: the first word needs a space before it."""
    vocab, tokens = model.vocab, model.vocab.encode(text)
    (end,) = prefix.line_prefix(vocab)
    constraint = LineConstraint(vocab, tokens, end, length)
    for i, (written, _) in enumerate(
        decode(Reader(model, [end], tokens), constraint, sampling, rng)
    ):
        if written[0] != end:
            yield " " * (vocab.unit == "word" and (spaced or i > 0)) + vocab.tokens[written[0]]


def book_named(model: Model, style: str | None) -> str | None:
    name = to_simplified(check_text(Said("The style", "文风"), style, 200).strip("《》 "))
    books = {to_simplified(book): book for book in prefix.books(model.vocab)}
    if name and name not in books:
        listed = ", ".join(books.values()) or "none"
        raise CharlmError(
            f"{model.name} has no style {shown(style)}; its styles are {listed}.",
            f"没有 {shown(style)} 这种文风；可选：{listed}。",
        )
    return books.get(name)
