"""`mend_poem`: a draft with the fewest changes that make it pass."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import accumulate, islice
from typing import Any

import numpy as np

from charlm.model.load import Model
from charlm.model.vocab import Floats
from charlm.poem.draft import Draft
from charlm.poem.infill import Effort, bias_of, fitting, infill
from charlm.poem.lexicon import lexicon_of
from charlm.prosody.costs import FAULT, MISPLACED
from charlm.prosody.forms import cut_into
from charlm.prosody.verdict import locate
from charlm.text.errors import CharlmError
from charlm.text.said import Said
from charlm.text.script import BLANK, to_script

MAX_CHANGES = 24
_EFFORT = Effort((64, 32, 16, 12, 8), reach=10)
_PLANS, _ROUNDS, _ALTERNATIVES = 2, 3, 5
# In nats: for changing a character that need not change, using one twice, and an unsure reading.
_NEEDLESS, _REPEAT, _POLYPHONE = 6.0, 5.0, 2.0
_WRECKED = 4.0  # nats that a change loses when it leaves half a word, as 葡 without 萄


@dataclass(frozen=True)
class Change:
    line: int  # from 1
    position: int  # in its line, from 1
    old: str
    new: str

    @property
    def message(self) -> Said:
        return Said(
            f"Line {self.line}, character {self.position}: {self.old} → {self.new}",
            f"第 {self.line} 句第 {self.position} 字：{self.old} → {self.new}",
        )


@dataclass(frozen=True)
class Mended:
    text: str  # as it was typed, but for the changes
    changes: list[Change]
    alternatives: list[str]
    notices: list[str]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def mend_poem(
    model: Model, text: str = "", *, form: str | None = None, rhyme_book: str | None = None
) -> Mended:
    """Mend a 诗, a 词 or a couplet. Any □ is filled too."""
    first = Draft.read(model, text, form, rhyme_book)
    drafts = [first]
    # A new character can change how its neighbour is read, and a 叠 must wait for its source.
    for _ in range(_ROUNDS):
        if not _passes(drafts[0]):
            drafts = _mended(model, drafts[0]) or drafts
    best, lines = drafts[0], cut_into(first.characters, first.judged.lengths)
    pairs = enumerate(zip(first.characters, best.characters, strict=True))
    changes = [Change(*locate(place, lines), old, new) for place, (old, new) in pairs if old != new]
    notices: list[str] = []
    if not _passes(best):
        notices.append(
            Said("No change was found that mends every fault.", "未能找到可改正全部毛病的字。")
        )
    elif not changes:
        notices.append(Said("It has no fault to mend.", "没有需要修改之处。"))
    return Mended(best.text, changes, [d.text for d in drafts[1:] if _passes(d)], notices)


def _passes(draft: Draft) -> bool:
    return not draft.judged.faults and BLANK not in draft.characters


def _mended(model: Model, draft: Draft) -> list[Draft]:
    """The best first. Where a lone change would break a word, the whole word may change."""
    plans = list(_plans(draft))
    span = set().union(*plans)
    scored = [pair for places in plans for pair in _filled(model, draft, places, set(), span)]
    if not scored:
        return []
    scored.sort(key=lambda pair: -pair[1])
    # The filter of words lets some strange pairs through, so the model is asked too.
    sound = scored[0][1] > _own_score(model, draft, span) - _WRECKED * len(plans[0])
    whole = (
        pair
        for pair in scored
        if sound and _passes(pair[0]) and not _broken_words(model, draft, pair[0])
    )
    if kept := [new for new, _ in islice(whole, 1 + _ALTERNATIVES)]:
        return kept
    best = scored[0][0]
    places = {
        at
        for at, pair in enumerate(zip(draft.characters, best.characters, strict=True))
        if pair[0] != pair[1]
    }
    if partners := _broken_words(model, draft, best, surely=not sound) - places:
        scored = _filled(model, draft, places, partners, span | partners) + scored
    scored.sort(
        key=lambda pair: (len(pair[0].judged.faults), len(_broken_words(model, draft, pair[0])))
    )
    return list({new.characters: new for new, _ in scored}.values())[: 1 + _ALTERNATIVES]


def _plans(draft: Draft) -> Iterator[set[int]]:
    """Different sets of places, each as small as can be."""
    blanks = {place for place, character in enumerate(draft.characters) if character == BLANK}
    costs, plans = np.full(len(draft.characters), FAULT), list[set[int]]()
    costs -= MISPLACED * np.linspace(0, 1, len(costs))  # the earlier lines set the pattern
    for _ in range(_PLANS):
        places = blanks.union(draft.meter.to_change(draft.characters, draft.book, costs))
        if len(places) > MAX_CHANGES:
            raise CharlmError(
                f"It would take {len(places)} changes, and the limit is {MAX_CHANGES}.",
                f"须改 {len(places)} 字，最多只能改 {MAX_CHANGES} 字。",
            )
        if not places or places in plans or (plans and len(places) > len(plans[0])):
            return
        plans.append(places)
        yield places
        costs[list(places)] += 10 * MISPLACED


def _filled(
    model: Model, draft: Draft, places: set[int], partners: set[int], span: set[int]
) -> list[tuple[Draft, float]]:
    """`places` must change, and `partners` may. All of `span` is scored, so that plans compare."""
    vocab, copies = model.vocab, draft.judged.copies
    blanked = draft.changed(dict.fromkeys(places | partners, BLANK))
    judged = blanked.judged
    own = to_script(draft.characters, model.config.script)
    repeats = vocab.mask(own) * np.float32(_REPEAT)
    unsure = lexicon_of(vocab, draft.book).unsure * np.float32(_POLYPHONE)
    biases: dict[int, Floats] = {}
    for place in places | partners:
        allowed = fitting(model, draft.book, judged, place, rhyme_is_open=False)
        if place in copies:
            allowed = vocab.mask(own[copies[place]]) if own[copies[place]] in vocab.ids else allowed
        biases[place] = bias_of(allowed)
        biases[place] -= repeats + unsure + _NEEDLESS * (place in partners)
        if place in partners and own[place] in vocab.ids:
            biases[place][vocab.ids[own[place]]] = 0
    fills = infill(model, blanked.characters, judged, biases, _EFFORT, span)
    return [
        (
            draft.changed({at: new for at, new in fill.characters.items() if new != own[at]}),
            fill.score,
        )
        for fill in fills
    ]


def _own_score(model: Model, draft: Draft, span: set[int]) -> float:
    """Of the draft as it is, to compare with those of `_filled`."""
    own = to_script(draft.characters, model.config.script)
    biases = {place: bias_of(model.vocab.mask(own[place].strip(BLANK))) for place in span}
    fills = infill(model, draft.characters, draft.judged, biases, _EFFORT)
    return fills[0].score if fills else -np.inf


def _broken_words(model: Model, old: Draft, new: Draft, surely: bool = False) -> set[int]:
    """The places that made a word with a changed character, and make none with the new one."""
    before, after = (to_script(draft.characters, model.config.script) for draft in (old, new))
    broken = set()
    for length, stop in zip(old.judged.lengths, accumulate(old.judged.lengths), strict=True):
        start = stop - length
        for place in (at for at in range(start, stop) if before[at] != after[at] and length > 1):
            # Words go in twos, and the last three characters of a line part either way.
            in_tail = length % 2 and place >= stop - 3
            firsts = [place - 1, place] if in_tail else [place - (place - start) % 2]
            firsts = [
                at for at in firsts if max(start, (stop - 3) * bool(in_tail)) <= at < stop - 1
            ]
            was, now = (
                model.seen.has_words([text[at : at + 2] for at in firsts])
                for text in (before, after)
            )
            if was.any() and (surely or not now.any()):
                broken.add(2 * firsts[was.argmax()] + 1 - place)
    return broken
