"""What the writer needs of a form's rules: a guide for its beams, and a reading of the result."""

from typing import NamedTuple, Protocol

from charlm.model.vocab import Floats, Ids, Mask
from charlm.prosody.books import RhymeBook
from charlm.prosody.entries import Sound
from charlm.prosody.rules import Found


class Guide(Protocol):
    """`written` holds each beam's tokens [rows, places], with the typed ones in place."""

    def allowed(self, place: int, written: Ids) -> Mask: ...

    def biased(self, place: int, written: Ids, logits: Floats) -> Floats:
        return logits

    def advance(self, place: int, tokens: Ids) -> None: ...

    def select(self, rows: Ids) -> None: ...


class Read(NamedTuple):
    found: list[Found]
    sounds: list[Sound | None]
    groups: dict[int, int]  # of each place that rhymes
    scheme: str | None = None


class Rules(Protocol):
    book: RhymeBook

    def guide(self, rows: int) -> Guide: ...

    def read(self, characters: str) -> Read: ...
