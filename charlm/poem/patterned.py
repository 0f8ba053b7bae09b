"""Writing to a pattern, as a 词 has one: a tone for each place, rhyme slots, and 叠."""

import numpy as np

from charlm.model.load import Model
from charlm.model.vocab import Ids, Mask
from charlm.poem.lexicon import Lexicon, lexicon_of, too_few_rhymes
from charlm.poem.rules import Guide, Read, Rules
from charlm.prosody.books import RhymeBook
from charlm.prosody.costs import FAULT, LICENCE, UNASKED_RHYME
from charlm.prosody.entries import TONE_NAMES
from charlm.prosody.forms import cut_into
from charlm.prosody.meters import Tune
from charlm.prosody.patterns import EITHER, Pattern
from charlm.prosody.rhyming import Rhymes
from charlm.prosody.tunes import Variant
from charlm.text.script import BLANK


class TuneRules(Rules):
    """Keeps to the 词谱 itself, and takes none of the liberties that the checker allows."""

    def __init__(
        self, model: Model, variant: Variant, typed: str, book: RhymeBook, asked: int | None
    ) -> None:
        """`asked` is the group for the first rhyme."""
        self.book, self._variant, self._typed = book, variant, typed
        self._lexicon, pattern = lexicon_of(model.vocab, book), variant.pattern
        counts = self._lexicon.safe_rhymes.sum(2)
        sounds, faults = book.read(cut_into(typed, pattern.lengths)), np.full(len(typed), FAULT)
        self._groups = []
        for number, places in enumerate(pattern.slots):
            enough = (counts[list(places.values())] > len(places)).all(0)
            if not enough.any():
                raise too_few_rhymes(model.name)
            costs = Rhymes(book, typed, sounds, places, faults, may_repeat=True).costs
            costs = np.where(enough, np.resize(costs, len(enough)), np.inf)
            if asked is not None and number == 0:
                costs += UNASKED_RHYME * (np.arange(len(costs)) != asked)
            self._groups.append(costs < costs.min() + LICENCE)

    def guide(self, rows: int) -> Guide:
        pattern = self._variant.pattern
        return PatternGuide(pattern, pattern.copies, self._lexicon, self._typed, self._groups, rows)

    def read(self, characters: str) -> Read:
        judged = Tune(self._variant).judge(characters, self.book)
        return Read(judged.found, judged.sounds, judged.groups)


class PatternGuide(Guide):
    def __init__(
        self,
        pattern: Pattern,
        copies: dict[int, int],
        lexicon: Lexicon,
        typed: str,
        groups: list[Mask],
        rows: int,
    ) -> None:
        """`copies` gives the earlier place that a place repeats, and `groups` each slot's choices."""
        self._lexicon, self._copies, self._typed = lexicon, copies, typed
        self._slots, self._tones = pattern.slots, list(pattern.tones)
        self._slot_of = {place: n for n, places in enumerate(pattern.slots) for place in places}
        self._groups = [np.tile(choices, (rows, 1)) for choices in groups]
        for place in sorted(copies, reverse=True):  # a character must suit its copy's place too
            if self._tones[copies[place]] == EITHER:
                self._tones[copies[place]] = self._tones[place]
            if place in self._slot_of:
                self._slot_of.setdefault(copies[place], self._slot_of[place])

    def select(self, rows: Ids) -> None:
        self._groups = [groups[rows] for groups in self._groups]

    def allowed(self, place: int, written: Ids) -> Mask:
        tones, name = self._lexicon.tones, self._tones[place]
        if place in self._copies:
            return np.arange(len(tones)) == written[:, [self._copies[place]]]
        if place not in self._slot_of:
            return np.atleast_2d(tones[:, [name in (tone, EITHER) for tone in TONE_NAMES]].any(1))
        slot = self._slot_of[place]
        rhymes = self._lexicon.safe_rhymes[TONE_NAMES.index(name)]
        allowed: Mask = self._groups[slot].astype(np.float32) @ rhymes > 0
        np.put_along_axis(allowed, written[:, list(self._slots[slot])], False, axis=1)
        return allowed

    def advance(self, place: int, tokens: Ids) -> None:
        if place not in self._slot_of or self._typed[place] != BLANK or place in self._copies:
            return
        slot, tone = self._slot_of[place], TONE_NAMES.index(self._tones[place])
        self._groups[slot] &= self._lexicon.safe_rhymes[tone][:, tokens].T
        for later in range(slot + 1, len(self._slots)):  # 换韵 changes the group
            rest = self._groups[later] & ~self._groups[slot]
            self._groups[later] = np.where(rest.any(1, keepdims=True), rest, self._groups[later])
