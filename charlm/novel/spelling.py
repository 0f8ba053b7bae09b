"""Between what a user types and what a prose model reads, so that a name comes back as typed."""

import re

import numpy as np

from charlm.model import prefix
from charlm.model.load import Model
from charlm.model.vocab import UNKNOWN_ID
from charlm.novel.constraint import marks_of
from charlm.text.script import STRAY_SPACES, Script, script_of, standard_punctuation, to_script

_SPARE_SHARE = 0.05  # of the vocabulary, from its rare end


def _tidied(opening: str) -> str:
    lines = re.sub(
        r"\s+", lambda gap: "\n" if {"\r", "\n"} & set(gap[0]) else " ", opening.lstrip()
    ).split("\n")
    # A heading's spaces part its number and its halves.
    lines = [line if prefix.HEADING.match(line) else STRAY_SPACES.sub("", line) for line in lines]
    return prefix.PARAGRAPH.join(map(standard_punctuation, lines))


def _stand_ins(model: Model, text: str) -> dict[str, str]:
    """A rare character for each letter that the model cannot write. Its pointer can copy that."""
    vocab, present = model.vocab, dict.fromkeys(text)
    words = marks_of(vocab).words
    letters = [c for c in present if c.isalpha()]
    strange = [c for c in letters if not words[vocab.ids.get(c, UNKNOWN_ID)]]
    if not model.config.architecture.window or strange == letters:
        return {}
    rarest = np.flatnonzero(words)[: -1 - int(_SPARE_SHARE * len(vocab)) : -1]
    spare = (vocab.tokens[token] for token in rarest if vocab.tokens[token] not in present)
    return dict(zip(strange, spare, strict=False))


class Spelling:
    def __init__(self, model: Model, opening: str, script: Script | None = None) -> None:
        """`script` is that of the answer."""
        own, typed = model.config.script, _tidied(opening)
        converted = to_script(typed, own)
        stand_ins = _stand_ins(model, converted)
        # The opening as the model's training text would have had it.
        self.opening = converted.translate(str.maketrans(stand_ins))
        self._stood_for = {ord(spare): character for character, spare in stand_ins.items()}
        self._script = None if script == own else script
        # Conversion loses what was typed: 陈昇 would return as 陈升, and 范冲 as 範衝.
        self._typed_pairs: dict[str, str] = {}
        if (self._script or converted != typed) and script == (script_of(typed) or own):
            pairs = ((self.opening[i : i + 2], typed[i : i + 2]) for i in range(len(typed) - 1))
            self._typed_pairs = {read: pair for read, pair in pairs if pair.isalnum()}

    def for_user(self, clause: str) -> str:
        """A whole clause, because a character's traditional form depends on its neighbours."""
        spelled = to_script(clause.translate(self._stood_for), self._script)
        for i in range(len(clause) - 1) if self._typed_pairs else ():
            if pair := self._typed_pairs.get(clause[i : i + 2]):
                spelled = spelled[:i] + pair + spelled[i + 2 :]
        return spelled
