"""`suggest_characters`: the best characters for each blank of a draft."""

import re
from dataclasses import asdict, dataclass
from itertools import islice
from typing import Any

import numpy as np

from charlm.model.load import Model
from charlm.model.network import log_softmax
from charlm.poem.draft import Draft
from charlm.poem.infill import Effort, bias_of, fitting, infill
from charlm.prosody.forms import cut_into
from charlm.prosody.identify import MAX_PASTED
from charlm.prosody.verdict import locate
from charlm.text.errors import CharlmError, check_text, check_whole
from charlm.text.said import Said
from charlm.text.script import BLANK

SUGGESTED, MAX_SUGGESTED, MAX_BLANKS = 10, 40, 16
_THOROUGH = Effort((800, 200, 100, 70, 60, 50, 50, 40), reach=18)
_ROUGH = Effort((100, 30, 10), reach=4)
# Elsewhere it ends a question.
_MARK_AS_BLANK = re.compile(r"\?|？(?=[，。！；？])|(?<=[，。！；？\n])？|^？")


@dataclass(frozen=True)
class Suggestions:
    line: int  # from 1
    position: int  # in its line, from 1
    characters: list[str]  # the best first
    probabilities: list[float]  # among those that were weighed

    @property
    def message(self) -> Said:
        listed = " ".join(self.characters)
        return Said(
            f"Line {self.line}, character {self.position}: {listed or 'nothing fits'}",
            f"第 {self.line} 句第 {self.position} 字：{listed or '没有合适的字'}",
        )

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def suggest_characters(
    model: Model,
    text: str = "",
    *,
    form: str | None = None,
    rhyme_book: str | None = None,
    limit: int = SUGGESTED,
) -> list[Suggestions]:
    """For each □, those that keep the rules. The other blanks are taken to hold their best."""
    limit = check_whole(Said("limit", "个数"), limit, 1, MAX_SUGGESTED)
    text = check_text(Said("The poem", "诗"), text, MAX_PASTED)
    draft = Draft.read(
        model, text if BLANK in text else _MARK_AS_BLANK.sub(BLANK, text), form, rhyme_book
    )
    blanks = [place for place, character in enumerate(draft.characters) if character == BLANK]
    if not 0 < len(blanks) <= MAX_BLANKS:
        raise CharlmError(
            f"Put □ in 1 to {MAX_BLANKS} places to get characters for them; the text has {len(blanks)}.",
            f"请在 1 到 {MAX_BLANKS} 处写上 □；现有 {len(blanks)} 处。",
        )
    for place in blanks[1:] and blanks:  # so that every blank has text on both sides
        draft = next((filled for filled, _ in _ranked(model, draft, place, _ROUGH, 1)), draft)
    found, lines = [], cut_into(draft.characters, draft.judged.lengths)
    for place in blanks:
        ranked = _ranked(model, draft.changed({place: BLANK}), place, _THOROUGH, limit)
        characters = [filled.characters[place] for filled, _ in ranked]
        found.append(Suggestions(*locate(place, lines), characters, [share for _, share in ranked]))
        draft = ranked[0][0] if ranked else draft
    return found


def _ranked(
    model: Model, draft: Draft, place: int, effort: Effort, limit: int
) -> list[tuple[Draft, float]]:
    """The draft with each character that adds no fault, and that character's probability."""
    judged = draft.judged
    others = (at for at, group in judged.groups.items() if group == judged.groups.get(place))
    allowed = fitting(
        model, draft.book, judged, place, all(draft.characters[at] == BLANK for at in others)
    )
    if (source := judged.copies.get(place)) is not None and draft.characters[source] != BLANK:
        return [(draft.changed({place: draft.characters[source]}), 1.0)]
    fills = infill(model, draft.characters, judged, {place: bias_of(allowed)}, effort)
    shares = (
        np.exp(log_softmax(np.array([fill.score for fill in fills] or [0.0]))).round(4).tolist()
    )
    drafts = zip((draft.changed(fill.characters) for fill in fills), shares, strict=False)
    return list(
        islice((pair for pair in drafts if len(pair[0].judged.faults) <= len(judged.faults)), limit)
    )
