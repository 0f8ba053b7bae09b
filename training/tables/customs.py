"""What the corpus shows of tunes: the usual variants, their other names, and common liberties."""

import csv
import logging
import lzma
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from charlm.prosody.books import RhymeBook
from charlm.prosody.patterns import EITHER
from charlm.prosody.rules import Rule
from charlm.prosody.tunes import Match, Tunes, Variant
from charlm.text.script import BLANK, HAN, to_simplified

log = logging.getLogger(__name__)

_COMMON, _SEEN = 0.06, 3  # the share and the number of 词 that must take a liberty
_OWN_WEIGHT = 40  # 词 of a variant that weigh as much as all clauses of the same pattern
_ALIAS_SHARE = 0.25  # of the 词 under a name
_PLAIN_NAME = re.compile(f"(?!失调|前调|.*(?:其[一二三四五六七八九十]|首|赠)){HAN.pattern}{{2,7}}")


def read_ci(path: Path) -> Iterator[tuple[str, list[str]]]:
    """Each 词's tune and lines, from a table with the columns `tune` and `content`."""
    with (lzma.open if path.suffix == ".xz" else open)(path, "rt", encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            if BLANK not in row["content"]:
                yield to_simplified(row["tune"]), re.findall(f"{HAN.pattern}+", row["content"])


def with_customs(
    variants: list[Variant], corpus: list[tuple[str, list[str]]], book: RhymeBook
) -> list[Variant]:
    tunes, under_name = Tunes(variants), Counter[str]()
    matches: list[Match] = []
    names: dict[str, Counter[str]] = defaultdict(Counter)
    for title, lines in corpus:
        own = [name for name in title.split("・") if _PLAIN_NAME.fullmatch(name)]
        named = [variant for name in own for variant in tunes.named(name)]
        match = tunes.nearest(lines, book, named) if named else None
        if not (match and match.is_close):
            match = tunes.nearest(lines, book)
        if match and match.is_close and match.misplaced <= len(lines) / 4:
            matches.append(match)
            under_name.update(own)
            for name in own:
                names[match.variant.tune][name] += 1
    _report_near_rhymes(matches, book)

    uses = Counter(match.variant for match in matches)
    tones, endings = _departures(matches)
    rates = _rates_by_clause(uses, tones)
    known = []
    for variant in variants:
        seen = names[variant.tune].items()
        aliases = [name for name, n in seen if n >= max(_SEEN, _ALIAS_SHARE * under_name[name])]
        aliases = list(dict.fromkeys([*variant.aliases.split(), *aliases]))
        free = (
            _free_tones(variant, uses[variant], tones, rates),
            _free_endings(variant, uses[variant], endings),
        )
        row = "\t".join([variant.row, *(" ".join(map(str, places)) for places in free)]).rstrip(
            "\t"
        )
        known.append(
            replace(
                variant,
                aliases=" ".join(a for a in aliases if a != variant.tune),
                uses=uses[variant],
                row=row,
            )
        )
    return known


Departures = Counter[tuple[Variant, int]]


def _departures(matches: list[Match]) -> tuple[Departures, Departures]:
    """How many 词 have the other tone at a place, and how many leave out a rhyme or a 叠 there."""
    tones, endings = Departures(), Departures()
    for match in matches:
        variant, found = match.variant, match.scan.found
        tones.update((variant, one.place) for one in found if one.rule is Rule.OFF_PATTERN)
        left_out = {one.place for one in found if one.rule in (Rule.OFF_RHYME, Rule.NOT_REPEATED)}
        endings.update((variant, place) for place in left_out & set(variant.pattern.ends))
    return tones, endings


def _clause_places(variant: Variant) -> Iterator[tuple[int, tuple[str, int]]]:
    """Each place with a tone, and what it is in any tune: a clause's pattern and a position."""
    pattern = variant.pattern
    for end, clause in zip(pattern.ends, pattern.clauses, strict=True):
        for position, tone in enumerate(clause.tones):
            if tone != EITHER:
                yield end + 1 - len(clause.tones) + position, (clause.tones, position)


def _rates_by_clause(uses: Counter[Variant], tones: Departures) -> dict[tuple[str, int], float]:
    """How often poets depart from each place of a clause, in whatever tune it stands."""
    departed, total = Counter[tuple[str, int]](), Counter[tuple[str, int]]()
    for variant, count in uses.items():
        for place, key in _clause_places(variant):
            departed[key] += tones[variant, place]
            total[key] += count
    return {key: departed[key] / (count + 10) for key, count in total.items()}


def _free_tones(
    variant: Variant, uses: int, tones: Departures, rates: dict[tuple[str, int], float]
) -> list[int]:
    """A variant with few 词 goes by what poets do with the same clause in other tunes."""
    return [
        place
        for place, key in _clause_places(variant)
        if (tones[variant, place] + _OWN_WEIGHT * rates.get(key, 0)) / (uses + _OWN_WEIGHT)
        >= _COMMON
    ]


def _free_endings(variant: Variant, uses: int, endings: Departures) -> list[int]:
    return [
        end
        for end in variant.pattern.ends
        if endings[variant, end] >= max(_SEEN, 2 * _COMMON * uses)
    ]


def _report_near_rhymes(matches: list[Match], book: RhymeBook) -> None:
    pairs = Counter[tuple[int, ...]]()
    for match in matches:
        crossed = (
            (min(own)[0], one.group)
            for one in match.scan.found
            if one.group is not None and (sound := match.scan.sounds[one.place])
            if (
                own := [
                    reading
                    for reading in sound.readings
                    if reading.tone == one.tone or one.tone is None
                ]
            )
        )
        pairs.update({tuple(sorted(pair)) for pair in crossed})
    listed = (
        f"{'+'.join(book.groups[g] for g in pair)} {n:,}" for pair, n in pairs.most_common(24)
    )
    log.info("Of %s 词, so many rhyme across: %s.", f"{len(matches):,}", ", ".join(listed))
