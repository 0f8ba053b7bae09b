"""The rules of 对联. The first line gives the pattern, and the second must oppose it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, product

from charlm.prosody.books import RhymeBook
from charlm.prosody.entries import PING, TONE_NAMES, ZE, Sound
from charlm.prosody.forms import cut_into
from charlm.prosody.patterns import EITHER, Clause, Pattern, fits
from charlm.prosody.rules import Found, Rule
from charlm.text.script import BLANK, to_simplified

Pair = tuple[str, str]  # the tones of one stretch of the first line, and of the second

_OPPOSITE = str.maketrans("平仄", "仄平")
_LONGEST_ALTERNATING = 7  # a longer clause is several phrases, and no rule tells where they part
_PARTICLES = "之而乎也者以于其兮矣哉焉"  # may face themselves
_OTHER_RHYTHM = 1.5  # faults that reading a clause as 3 + 4 or 1 + 4 must spare


def _opposed(tones: str) -> Pair:
    return tones, tones.translate(_OPPOSITE)


def _ways(length: int) -> Iterator[tuple[Pair, float]]:
    """Every way for two facing clauses to go, and what it costs."""
    rhythms = [(range(1, length, 2), 0.0)]
    if length in (5, 7):
        rhythms.append((range(2, length, 2), _OTHER_RHYTHM))
    if length == 6:
        rhythms.append((range(2, length, 3), _OTHER_RHYTHM))
    for (stressed, cost), start, last in product(rhythms, (PING, ZE), TONE_NAMES):
        tones = [*EITHER * (length - 1), last]
        for i, place in enumerate(stressed):
            tones[place] = TONE_NAMES[(start + i) % 2]
        yield _opposed("".join(tones)), cost
    if length in (5, 7):  # 特拗
        first, second = _opposed("中仄"[: length - 5] + "中平中仄仄")
        yield (first[:-3] + "仄平仄", second), 0.0


def couplet_pattern(characters: str, lengths: Sequence[int], book: RhymeBook) -> Pattern:
    """The one that the text departs from least. `lengths` are those of one line's clauses."""
    half, sounds = sum(lengths), book.read(cut_into(characters, [*lengths, *lengths]))
    pairs = []
    for length, end in zip(lengths, accumulate(lengths), strict=True):
        starts = [end - length] if length <= _LONGEST_ALTERNATING else range(end - length, end, 2)
        parts = [
            _nearest(sounds[start:stop], sounds[half + start : half + stop], stop == half)
            for start, stop in zip(starts, [*starts[1:], end], strict=True)
        ]
        pairs.append(["".join(side) for side in zip(*parts, strict=True)])
    marks = "，" * (len(lengths) - 1) + "；"
    sides = zip(*pairs, strict=True)
    return Pattern(
        tuple(Clause(*clause) for side in sides for clause in zip(side, marks, strict=True))
    )


def _nearest(first: Sequence[Sound | None], second: Sequence[Sound | None], last: bool) -> Pair:
    def cost(way: tuple[Pair, float]) -> float:
        wrong = [
            sum(not fits(*pair) for pair in zip(*side, strict=True))
            for side in zip(way[0], (first, second), strict=True)
        ]
        return 1.01 * wrong[0] + wrong[1] + way[1]

    return min((way for way in _ways(len(first)) if not last or way[0][0][-1] == "仄"), key=cost)[0]


def strictly(pattern: Pattern) -> Pattern:
    """For a writer: clauses of five and seven also shun 三平尾, 三仄尾 and 孤平."""

    def strict(tones: str) -> str:
        if len(tones) in (5, 7) and tones[-3:] in ("中平平", "中仄仄"):
            return tones[:-3] + tones[-1].translate(_OPPOSITE) + tones[-2:]
        return tones[:-5] + "平平中仄平" if tones.endswith("中平中仄平") else tones

    return Pattern(tuple(replace(clause, tones=strict(clause.tones)) for clause in pattern.clauses))


def judge_repeats(characters: str) -> list[Found]:
    plain, half = to_simplified(characters), len(characters) // 2
    first, second = plain[:half], plain[half:]
    found = {
        half + at: Rule.IN_BOTH_LINES
        for at, character in enumerate(second)
        if character in first
        and character != BLANK
        and not (character == first[at] and character in _PARTICLES)
    }
    for start, line, other in ((0, first, second), (half, second, first)):
        for at, character in enumerate(line):
            facing = {other[line.index(character)], other[at]}
            if len(facing) > 1 and BLANK not in (character, *facing):
                found.setdefault(start + at, Rule.UNANSWERED_REPEAT)
    return [Found(place, rule) for place, rule in found.items()]
