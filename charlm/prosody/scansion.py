"""The best ways to read a poem whose characters may be partly blank.

Every choice (line types, the reading of each polyphone, the rhyme group) has a cost, and a shortest
path through the lines finds the cheapest. The checker reports one cheapest reading; the generator
keeps all of them, and may write whatever stays on one.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from itertools import product

import numpy as np
from numpy.typing import NDArray

from charlm.prosody.books import RhymeBook
from charlm.prosody.costs import FAULT, LICENCE, MISPLACED, Costs, tone_costs
from charlm.prosody.entries import PING, ZE
from charlm.prosody.forms import Form
from charlm.prosody.rhyming import Rhymes
from charlm.prosody.rules import (
    LINE_TYPES,
    Found,
    Rule,
    Weight,
    judge_line,
    judge_link,
    key_place,
    rescues,
)
from charlm.text.script import BLANK

Ids = NDArray[np.int64]
Mask = NDArray[np.bool_]

_STATES = 4  # what a line leaves to the next: 2 * its key tone + whether it needs a rescue
_NEVER = 1e3 * FAULT


@dataclass(frozen=True)
class _Shapes:
    """Every tone pattern of one length, as every line type."""

    types: str
    tones: Ids  # [shapes, length]
    findings: list[list[tuple[int, Rule]]]
    faults: Costs  # [shapes, length]
    licences: Costs
    leaves: Ids  # the state after it
    unrescued: Mask  # [states, shapes]
    unlinked: Costs  # in faults [second line or third, states, shapes]


@cache
def _shapes(length: int) -> _Shapes:
    shapes = [
        (name, (*inner, base[-1]))
        for name, base in LINE_TYPES.items()
        for inner in product((PING, ZE), repeat=length - 1)
    ]
    shapes.sort(key=lambda shape: len(judge_line(*shape)))  # a tie goes to the plain one
    findings = [judge_line(*shape) for shape in shapes]
    faults = np.zeros((len(shapes), length))
    for number, found in enumerate(findings):
        for place, rule in found:
            faults[number, place] += rule.weight is Weight.FAULT
    keys = [LINE_TYPES[name][1] for name, _ in shapes]
    twisted = [any(rule is Rule.MAJOR_TWIST for _, rule in found) for found in findings]
    states = range(_STATES)
    # A line is called 失对 or 失粘 only if its own second character bears that out.
    weights = np.where(faults[:, 1] > 0, _NEVER / FAULT, 1 + MISPLACED / FAULT)
    return _Shapes(
        types="".join(name for name, _ in shapes),
        tones=np.array([tones for _, tones in shapes]),
        findings=findings,
        faults=faults,
        licences=np.array(
            [LICENCE * sum(r.weight is Weight.LICENCE for _, r in f) for f in findings]
        ),
        leaves=2 * np.array(keys) + twisted,
        unrescued=np.array([[s % 2 == 1 and not rescues(t) for _, t in shapes] for s in states]),
        unlinked=np.array(
            [[[bool(judge_link(line, s // 2, k)) for k in keys] for s in states] for line in (1, 2)]
        )
        * weights,
    )


@dataclass(frozen=True)
class LineWays:
    """The cheapest ways through one line."""

    shapes: Ids
    tones: Ids  # [ways, length]
    enters: Ids  # states
    leaves: Ids


@dataclass(frozen=True)
class Scan:
    scheme: str
    group: int
    tones: list[int]  # of each place
    found: list[Found]
    rhymes: list[int]  # places


class Scansion:
    def __init__(
        self,
        form: Form,
        characters: str,
        book: RhymeBook,
        *,
        rhyme_tone: int = PING,
        group_costs: Costs | None = None,
        typed: str | None = None,
        change_costs: Costs | None = None,
    ) -> None:
        """`characters` has □ where there is none yet.

        Where a fault could be laid at either of two places, it goes to one that is not blank in
        `typed`. With `change_costs`, no fault is allowed, and any character can be changed instead.
        """
        self.form, self.characters, self.book = form, characters, book
        self._shapes, self._tone = _shapes(form.length), rhyme_tone
        self.sounds = book.read(form.split(characters))
        self._tone_costs = np.array([tone_costs(sound) for sound in self.sounds])
        if change_costs is None:
            self._fault = FAULT + MISPLACED * np.array([c == BLANK for c in typed or characters])
            self._bad_ending = self._fault
        else:
            self._fault, self._bad_ending = np.full(form.size, _NEVER), change_costs
            self._tone_costs = np.minimum(self._tone_costs, change_costs[:, None])

        # By the tone that the first line ends in, since that decides whether it rhymes.
        first, evens = form.ends[0], form.ends[1::2]
        self._rhymes = [
            Rhymes(
                book,
                characters,
                self.sounds,
                dict.fromkeys(places, rhyme_tone),
                self._bad_ending,
                first=first,
            )
            for places in ([first, *evens] if tone == rhyme_tone else evens for tone in (PING, ZE))
        ]
        self._rhyme_costs = np.array([rhymes.costs for rhymes in self._rhymes])
        self._rhyme_costs[1 - rhyme_tone] += self._tone_costs[first, 1 - rhyme_tone]
        if np.isinf(self._tone_costs[first, rhyme_tone]):  # it cannot be heard as a rhyme at all
            self._rhyme_costs[rhyme_tone] = np.inf
        self._rhyme_costs += 0 if group_costs is None else group_costs

        self._steps = [self._weigh_line(line) for line in range(form.lines)]
        self._onward = [np.zeros(_STATES)]
        for step in reversed(self._steps):
            self._onward.append((step + self._onward[-1][self._shapes.leaves]).min(1))
        self._onward.reverse()
        self.faults = int(self._onward[0][0] // FAULT)

    def _weigh_line(self, line: int) -> Costs:
        """The cost [states, shapes] of each shape, after each state."""
        shapes, length = self._shapes, self.form.length
        start, end = line * length, self.form.ends[line]
        inner = self._tone_costs[start:end][np.arange(length - 1), shapes.tones[:, :-1]].sum(1)
        own = inner + shapes.licences + shapes.faults @ self._fault[start : end + 1]
        if line == 0:
            return np.tile(own + self._rhyme_costs.min(1)[shapes.tones[:, -1]], (_STATES, 1))
        if line % 2:
            endings = np.where(np.arange(2) == self._tone, 0, np.inf)
        elif self._tone == PING:
            endings = np.array([np.inf, min(self._tone_costs[end, ZE], self._bad_ending[end])])
        else:  # between 仄 rhymes a line may end either way
            endings = self._tone_costs[end]
        return (
            own
            + endings[shapes.tones[:, -1]]
            + shapes.unlinked[1 - line % 2] * self._fault[start + key_place(length)]
            + shapes.unrescued * (self._fault[start - 2] - LICENCE)
        )

    @cached_property
    def _through(self) -> list[Costs]:
        """For each line, the cost of the whole poem with each of its shapes."""
        leaves, before, through = self._shapes.leaves, np.array([0, *[np.inf] * (_STATES - 1)]), []
        leaving = np.where(leaves == np.arange(_STATES)[:, None], 0, np.inf)
        for line, step in enumerate(self._steps):
            so_far = (before[:, None] + step).min(0)
            through.append(so_far + self._onward[line + 1][leaves])
            before = (so_far + leaving).min(1)
        return through

    def allows(self, place: int, tone: int) -> bool:
        """Whether the place can have this tone with no more faults."""
        line, position = divmod(place, self.form.length)
        costs = self._through[line][self._shapes.tones[:, position] == tone]
        return bool(costs.min() < (self.faults + 1) * FAULT)

    def groups(self) -> Mask:
        """The cheapest rhyme groups [the first line's last tone, groups]."""
        cheapest: Mask = self._rhyme_costs == self._rhyme_costs.min(1, keepdims=True)
        return cheapest

    def ways(self) -> list[LineWays]:
        shapes, reached, ways = self._shapes, np.arange(_STATES) == 0, []
        for line, step in enumerate(self._steps):
            cheapest = step + self._onward[line + 1][shapes.leaves] == self._onward[line][:, None]
            enters, chosen = np.nonzero(cheapest & reached[:, None])
            ways.append(LineWays(chosen, shapes.tones[chosen], enters, shapes.leaves[chosen]))
            reached = np.isin(np.arange(_STATES), ways[-1].leaves)
        return ways

    def scan(self) -> Scan:
        """One cheapest reading. At a faulty ending, its tone is the one that is needed."""
        shapes, length = self._shapes, self.form.length
        scheme, state = "", 0
        tones: list[int] = []
        found: list[Found] = []
        for line, step in enumerate(self._steps):
            shape = int((step[state] + self._onward[line + 1][shapes.leaves]).argmin())
            start, end = line * length, self.form.ends[line]
            tones += shapes.tones[shape].tolist()
            if shapes.unrescued[state, shape]:
                found[found.index(Found(start - 2, Rule.MAJOR_TWIST))] = Found(
                    start - 2, Rule.UNRESCUED, PING
                )
            for place, rule in shapes.findings[shape]:
                needed = 1 - tones[start + place] if rule.weight is Weight.FAULT else None
                found.append(Found(start + place, rule, needed))
            if link := judge_link(line, state // 2, int(shapes.leaves[shape]) // 2):
                found.append(Found(start + 1, link, 1 - tones[start + 1]))
            if line % 2 == 0 and np.isinf(self._tone_costs[end, tones[end]]):
                found.append(Found(end, Rule.PING_ENDING, ZE))
            scheme, state = scheme + shapes.types[shape], int(shapes.leaves[shape])

        rhymes, costs = self._rhymes[tones[length - 1]], self._rhyme_costs[tones[length - 1]]
        group, of_rhymes = rhymes.judged(costs)
        return Scan(
            scheme,
            group,
            tones,
            sorted(found + of_rhymes, key=lambda f: f.place),
            list(rhymes.places),
        )


def scheme_name(scheme: str, length: int, rhyme_tone: int) -> str:
    """As poets name it: by the first line's second character, and by whether that line rhymes."""
    first = LINE_TYPES[scheme[0]]
    opening = first[1] if length == 5 else 1 - first[1]
    return f"{'平仄'[opening]}起首句{'不' * (first[-1] != rhyme_tone)}入韵"
