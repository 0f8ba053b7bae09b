"""Writing regulated verse."""

import numpy as np

from charlm.model.load import Model
from charlm.model.vocab import Ids, Mask
from charlm.poem.lexicon import Lexicon, lexicon_of, too_few_rhymes
from charlm.poem.rules import Guide, Read, Rules
from charlm.prosody.books import RhymeBook
from charlm.prosody.costs import UNASKED_RHYME
from charlm.prosody.entries import PING, ZE
from charlm.prosody.forms import Form
from charlm.prosody.scansion import Scansion
from charlm.text.script import BLANK, to_script

_TONE_BITS = np.array([1, 2])


class RegulatedRules(Rules):
    def __init__(
        self, model: Model, form: Form, typed: str, book: RhymeBook, asked: int | None = None
    ) -> None:
        """Rules out the groups in which the model knows too few characters to finish a poem."""
        self.book, self._form, self._typed = book, form, typed
        self._lexicon = lexicon = lexicon_of(model.vocab, book)
        enough = lexicon.rhymes.sum(1) > form.lines // 2
        if not enough.any() or not (lexicon.tones[:, ZE] & ~lexicon.tones[:, PING]).any():
            raise too_few_rhymes(model.name)
        self._costs = np.full(len(book.groups), np.inf)
        for group in np.flatnonzero(enough):
            self._costs[group] = UNASKED_RHYME * (asked not in (None, group))
        self._scansion = Scansion(form, typed, book, group_costs=self._costs)
        endings = typed[form.length - 1 :: form.length]
        self._endings = model.vocab.encode(to_script(endings, model.config.script))

    def guide(self, rows: int) -> Guide:
        return _ScansionGuide(self._scansion, self._lexicon, self._endings, rows)

    def read(self, characters: str) -> Read:
        scansion = Scansion(
            self._form, characters, self.book, group_costs=self._costs, typed=self._typed
        )
        scan = scansion.scan()
        return Read(
            scan.found, scansion.sounds, dict.fromkeys(scan.rhymes, scan.group), scan.scheme
        )


class _ScansionGuide(Guide):
    """Keeps each beam on one of the cheapest ways through the scansion.

    Every such way can be finished, so no beam meets a dead end.
    """

    def __init__(
        self, scansion: Scansion, lexicon: Lexicon, typed_rhymes: list[int], rows: int
    ) -> None:
        self._lexicon, self._length = lexicon, scansion.form.length
        self._ways = scansion.ways()
        self._groups_by_ending = scansion.groups()[:, : len(lexicon.rhymes)]
        self._typed = [character != BLANK for character in scansion.characters]
        self._takes = [  # for each place, the ways that have 平 there, and those with 仄 [tone, ways]
            takes for ways in self._ways for takes in ways.tones.T[:, None] == [[PING], [ZE]]
        ]
        ping, ze = lexicon.tones.T
        self._masks = np.array([ping & ze, ping, ze, ping | ze])  # by 平 open + 2 * 仄 open
        self._alive = np.ones((rows, len(self._ways[0].shapes)), dtype=bool)
        self._groups = np.tile(self._groups_by_ending[PING], (rows, 1))
        self._used = np.zeros((rows, len(ping)), dtype=bool)
        self._used[:, typed_rhymes] = True

    def select(self, rows: Ids) -> None:
        self._alive, self._groups = self._alive[rows], self._groups[rows]
        self._used = self._used[rows]

    def _open_tones(self, place: int) -> Mask:
        """Whether each beam may still take 平, and 仄, here [tone, rows]."""
        return self._takes[place] @ self._alive.T

    def _may_rhyme(self, place: int) -> bool:
        line, position = divmod(place, self._length)
        return position == self._length - 1 and (line == 0 or line % 2 == 1)

    def allowed(self, place: int, written: Ids) -> Mask:
        if not self._may_rhyme(place):
            return self._masks[_TONE_BITS @ self._open_tones(place)]
        ping, ze = self._open_tones(place)
        rhymes = self._lexicon.rhyming_in(self._groups)
        only_ze = self._masks[2] & ~self._masks[1]  # an ending that could be 平 is heard as a rhyme
        return (rhymes & ~self._used & ping[:, None]) | (only_ze & ze[:, None])

    def advance(self, place: int, tokens: Ids) -> None:
        line, position = divmod(place, self._length)
        if not self._typed[place]:
            self._alive &= self._lexicon.tones[tokens] @ self._takes[place]
            if self._may_rhyme(place):
                rhymed = self._lexicon.tones[tokens, PING]
                self._alive[rhymed] &= self._takes[place][PING]
                self._groups[rhymed] &= self._lexicon.rhymes[:, tokens[rhymed]].T
                self._used[rhymed, tokens[rhymed]] = True
        if position < self._length - 1 or line + 1 == len(self._ways):
            return
        if line == 0:
            ping, ze = self._open_tones(place)
            self._groups = (self._groups & ping[:, None]) | (
                self._groups_by_ending[ZE] & ze[:, None]
            )
        self._alive = self._alive @ (
            self._ways[line].leaves[:, None] == self._ways[line + 1].enters
        )
