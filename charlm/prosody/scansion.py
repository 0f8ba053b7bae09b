"""The best ways to read a poem whose characters may be partly blank.

Every choice (line types, the reading of each polyphone, the rhyme group) has a cost, and a shortest
path through the lines finds the cheapest. The checker reports one cheapest reading; the generator
keeps all of them, and may write whatever stays on one.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np
from numpy.typing import NDArray

from charlm.prosody.forms import Form
from charlm.prosody.rhymes import NEIGHBOURS, PING, PING_GROUPS, ZE, Entry, look_up
from charlm.prosody.rules import (
    LINE_TYPES,
    Rule,
    Weight,
    judge_line,
    judge_link,
    key_place,
    rescues,
)
from charlm.text.script import BLANK

Costs = NDArray[np.float64]
Ids = NDArray[np.int64]
Mask = NDArray[np.bool_]

# Each outweighs any number of those before it.
MINORITY, LICENCE, RARE, UNASKED_RHYME, MISPLACED, FAULT = 1.0, 1e2, 1e4, 1e6, 1e7, 1e9
_STATES = 4  # what a line leaves to the next: 2 * its key tone + whether it needs a rescue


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
    unlinked: Mask  # [second line or third, states, shapes]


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
        ),
    )


def _tone_cost(entry: Entry | None, tone: int) -> float:
    if entry is None or tone in entry.safe_tones:
        return 0.0
    if tone not in entry.tones:
        return np.inf
    if not entry.attested_tones:  # too rare a character to have a usual tone
        return 0.0
    return MINORITY if tone in entry.attested_tones else RARE


def _group_costs(entry: Entry | None) -> Costs:
    if entry is None:
        return np.zeros(PING_GROUPS)
    costs = np.full(PING_GROUPS, np.inf)
    for group in entry.groups:
        if group < PING_GROUPS:
            unusual = bool(entry.attested_groups) and group not in entry.attested_groups
            costs[group] = max(_tone_cost(entry, PING), RARE * unusual)
    return costs


@dataclass(frozen=True)
class LineWays:
    """The cheapest ways through one line."""

    shapes: Ids
    tones: Ids  # [ways, length]
    enters: Ids  # states
    leaves: Ids


@dataclass(frozen=True)
class Reading:
    scheme: str
    group: int
    tones: list[int]  # of each place
    findings: list[tuple[int, Rule]]  # by place in the poem


class Scansion:
    def __init__(
        self,
        form: Form,
        characters: str,
        group_costs: Costs | None = None,
        typed: str | None = None,
        barred: tuple[int, int] | None = None,
    ) -> None:
        """`characters` has □ where there is none yet.

        Where a fault could be laid at either of two places, it goes to one that is not blank in
        `typed`. `barred` is a place and a tone that it may not take.
        """
        self.form, self.characters = form, characters
        self._shapes = _shapes(form.length)
        self.entries = [None if c == BLANK else look_up(c) for c in characters]
        self._tone_costs = np.array(
            [[_tone_cost(e, PING), _tone_cost(e, ZE)] for e in self.entries]
        )
        if barred:
            self._tone_costs[barred] = np.inf
        self._fault = FAULT + MISPLACED * np.array([c == BLANK for c in typed or characters])
        self._ends = range(form.length - 1, form.size, form.length)

        # By the tone that the first line ends in, since that decides whether it rhymes.
        self._rhyme_costs = self._weigh_groups() + (0 if group_costs is None else group_costs)
        self._steps = [self._weigh_line(line) for line in range(form.lines)]
        self._onward = [np.zeros(_STATES)]
        for step in reversed(self._steps):
            self._onward.insert(0, (step + self._onward[0][self._shapes.leaves]).min(1))
        self.cost = float(self._onward[0][0])

    @property
    def faults(self) -> int:
        return int(self.cost // FAULT)

    def _rhyming(self, place: int) -> Costs:
        barred = np.isinf(self._tone_costs[place, PING])
        return np.full(PING_GROUPS, np.inf) if barred else _group_costs(self.entries[place])

    def _repeats(self, places: Sequence[int]) -> list[int]:
        rhymes = [self.characters[place] for place in places]
        return [p for i, p in enumerate(places) if rhymes[i] != BLANK and rhymes[i] in rhymes[:i]]

    def _weigh_groups(self) -> Costs:
        first, evens = self._ends[0], self._ends[1::2]
        costs = np.sum([np.minimum(self._rhyming(place), self._fault[place]) for place in evens], 0)
        own = self._rhyming(first)
        borrowed = np.where(NEIGHBOURS, own, np.inf).min(1) + LICENCE
        off = self._fault[first] + self._tone_costs[first, PING]
        rhymed = np.minimum(np.minimum(own, borrowed), off)
        rhymed += self._fault[self._repeats([first, *evens])].sum()
        unrhymed = self._tone_costs[first, ZE] + self._fault[self._repeats(evens)].sum()
        return np.array([costs + rhymed, costs + unrhymed])

    def _weigh_line(self, line: int) -> Costs:
        """The cost [states, shapes] of each shape, after each state."""
        shapes, length = self._shapes, self.form.length
        start, end = line * length, self._ends[line]
        inner = self._tone_costs[start:end][np.arange(length - 1), shapes.tones[:, :-1]].sum(1)
        own = inner + shapes.licences + shapes.faults @ self._fault[start : end + 1]
        if line == 0:
            return np.tile(own + self._rhyme_costs.min(1)[shapes.tones[:, -1]], (_STATES, 1))
        unrhymed = min(self._tone_costs[end, ZE], self._fault[end])
        endings = np.array([0, np.inf] if line % 2 else [np.inf, unrhymed])
        return (
            own
            + endings[shapes.tones[:, -1]]
            + shapes.unlinked[1 - line % 2] * self._fault[start + key_place(length)]
            + shapes.unrescued * (self._fault[start - 2] - LICENCE)
        )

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

    def reading(self) -> Reading:
        """One cheapest reading."""
        shapes, length = self._shapes, self.form.length
        scheme, state = "", 0
        tones: list[int] = []
        findings: list[tuple[int, Rule]] = []
        for line, step in enumerate(self._steps):
            shape = int((step[state] + self._onward[line + 1][shapes.leaves]).argmin())
            start = line * length
            if shapes.unrescued[state, shape]:
                findings[findings.index((start - 2, Rule.MAJOR_TWIST))] = (
                    start - 2,
                    Rule.UNRESCUED,
                )
            findings += [(start + place, rule) for place, rule in shapes.findings[shape]]
            if rule := judge_link(line, state // 2, int(shapes.leaves[shape]) // 2):
                findings.append((start + key_place(length), rule))
            scheme, state = scheme + shapes.types[shape], int(shapes.leaves[shape])
            tones += shapes.tones[shape].tolist()

        group = int(self._rhyme_costs[tones[length - 1]].argmin())
        findings += self._judge_endings(group, rhymes_first=tones[length - 1] == PING)
        for end in self._ends:  # a wrong ending shows the tone that it has
            if np.isinf(self._tone_costs[end, tones[end]]):
                tones[end] = 1 - tones[end]
        return Reading(scheme, group, tones, sorted(findings, key=lambda finding: finding[0]))

    def _judge_endings(self, group: int, rhymes_first: bool) -> list[tuple[int, Rule]]:
        first, evens = self._ends[0], list(self._ends[1::2])
        found = [
            (p, Rule.PING_ENDING) for p in self._ends[2::2] if np.isinf(self._tone_costs[p, ZE])
        ]
        found += [(p, Rule.OFF_RHYME) for p in evens if np.isinf(self._rhyming(p)[group])]
        found += [(p, Rule.SAME_RHYME) for p in self._repeats([first] * rhymes_first + evens)]
        if rhymes_first and np.isinf(self._rhyming(first)[group]):
            near = np.isfinite(self._rhyming(first)[NEIGHBOURS[group]]).any()
            found.append((first, Rule.BORROWED if near else Rule.FIRST_OFF_RHYME))
        return found
