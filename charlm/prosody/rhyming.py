"""The one judge of rhyme, for every form."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from charlm.prosody.books import PINGSHUI, RhymeBook
from charlm.prosody.costs import LICENCE, RARE, Costs, tone_costs
from charlm.prosody.entries import PING, Sound
from charlm.prosody.rules import Found, Rule
from charlm.text.script import BLANK, to_simplified


@lru_cache(maxsize=4096)
def _costs_of(book: RhymeBook, sound: Sound | None, tone: int) -> tuple[Costs, Costs]:
    """Of a rhyme in each group: in its own reading, and as a neighbour."""
    own = np.full(len(book.groups), np.inf)
    if sound is None:
        own[: book.ping_groups if tone == PING else None] = 0
        return own, own
    usual = sound.entry.attested_groups if tone == PING else []
    for group, _ in (reading for reading in sound.readings if reading.tone == tone):
        own[group] = max(tone_costs(sound)[tone], RARE * (bool(usual) and group not in usual))
    return own, np.minimum(own, np.where(book.neighbours, own, np.inf).min(1) + LICENCE)


@lru_cache(maxsize=4096)
def _as_rhyme(character: str) -> str:
    """樓 is 楼, but 乾 and 干 are different words that came to share a glyph."""
    entry = PINGSHUI.look_up(plain := to_simplified(character))
    return character if entry and len(entry.sources) > 1 else plain


class Rhymes:
    """Places that must rhyme in one group, each in its tone.

    A `first` line may borrow a neighbouring group, and with `loose` all may. Unless `may_repeat`,
    no character rhymes twice. `faults` has the cost of a fault at each place of the poem.
    """

    def __init__(
        self,
        book: RhymeBook,
        characters: str,
        sounds: Sequence[Sound | None],
        places: dict[int, int],
        faults: Costs,
        *,
        first: int | None = None,
        loose: bool = False,
        may_repeat: bool = False,
    ) -> None:
        self.places, self._first = places, first
        self._own, self._allowed = {}, {}
        for place, tone in places.items():
            self._own[place], near = _costs_of(book, sounds[place], tone)
            self._allowed[place] = near if loose or place == first else self._own[place]
        # Of places with one character, the dearest to change keeps it, or else the first.
        order = sorted(places, key=lambda place: -faults[place])
        plain = [_as_rhyme(characters[place]) for place in order]
        repeats = (p for i, p in enumerate(order) if plain[i] != BLANK and plain[i] in plain[:i])
        self._repeats = [] if may_repeat else list(repeats)
        each = [np.minimum(self._allowed[place], faults[place]) for place in places]
        self.costs: Costs = np.sum(each, 0) + faults[self._repeats].sum()

    def judged(self, costs: Costs) -> tuple[int, list[Found]]:
        """The cheapest group by `costs`, and what is wrong in it. A tie goes to the earlier rhyme."""
        tied = np.flatnonzero(costs == costs.min()).tolist()
        group = min(tied, key=lambda group: [self._own[place][group] for place in self.places])
        found = [Found(place, Rule.SAME_RHYME, None, group) for place in self._repeats]
        for place, tone in self.places.items():
            if np.isinf(self._allowed[place][group]):
                rule = Rule.FIRST_OFF_RHYME if place == self._first else Rule.OFF_RHYME
                found.append(Found(place, rule, tone, group))
            elif np.isinf(self._own[place][group]):
                rule = Rule.BORROWED if place == self._first else Rule.NEAR_RHYME
                found.append(Found(place, rule, None, group))
        return group, found
