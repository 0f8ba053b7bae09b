"""A user's draft, whose characters can be changed while all around them stays as it was typed."""

from dataclasses import dataclass, replace
from functools import cached_property

from charlm.model.load import Model
from charlm.prosody.books import RhymeBook, chosen_book
from charlm.prosody.checker import shape_verdict
from charlm.prosody.glyphs import verse_in_script
from charlm.prosody.identify import Misshapen, identify
from charlm.prosody.meters import Judgement, Meter
from charlm.text.errors import CharlmError
from charlm.text.said import chinese
from charlm.text.script import Script, output_script, to_simplified


@dataclass(frozen=True)
class Draft:
    typed: str
    spots: list[int]  # where each character of the verse stands in `typed`
    characters: str
    meter: Meter
    book: RhymeBook
    script: Script | None  # for new characters, if it is not the model's own

    @classmethod
    def read(cls, model: Model, text: str, form: str | None, rhyme_book: str | None) -> "Draft":
        model.require("poem")
        found = identify(text, form, chosen_book(rhyme_book))
        if isinstance(found, Misshapen):
            fault = shape_verdict(found).faults[0].message
            raise CharlmError(
                f"{fault} Put its shape right first, with □ for a character that is missing.",
                f"{chinese(fault)}请先补齐句式，缺字处可写 □。",
            )
        characters = found.pasted.characters
        script = output_script(None, characters, model.config.script)
        script = None if script == model.config.script else script
        return cls(text, found.pasted.spots, characters, found.meter, found.book, script)

    @cached_property
    def judged(self) -> Judgement:
        return self.meter.judge(self.characters, self.book)

    @property
    def text(self) -> str:
        text = list(self.typed)
        for spot, character in zip(self.spots, self.characters, strict=True):
            text[spot] = character
        return "".join(text)

    def changed(self, changes: dict[int, str]) -> "Draft":
        """The new characters are put into the draft's script, each by its word."""
        plain = "".join(changes.get(place, c) for place, c in enumerate(self.characters))
        spelled = verse_in_script(to_simplified(plain), self.script) if self.script else plain
        pairs = enumerate(zip(self.characters, spelled, strict=True))
        return replace(
            self, characters="".join(new if at in changes else old for at, (old, new) in pairs)
        )
