"""The variants of the 钦定词谱, from a table that has faults: each is tested on its own example."""

import csv
import json
import re
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from string import ascii_uppercase

from charlm.prosody.books import RhymeBook
from charlm.prosody.patterns import EITHER, Clause, Pattern, PatternScan
from charlm.prosody.rules import Rule, Weight
from charlm.prosody.tunes import Variant
from charlm.text.script import HAN, to_simplified

_MARK = re.compile("换[平仄]?[韵叶]|[句读韵叶叠换重]")


def read_variants(table: Path, book: RhymeBook) -> Iterator[Variant | None]:
    """None for each that is garbled."""
    rows = csv.DictReader(
        table.read_text("utf-8").splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE
    )
    for row in rows:
        example = to_simplified("".join(HAN.findall(row["example"])))
        pattern = _pattern(row, example, book)
        aliases = " ".join(re.findall(f"{HAN.pattern}+", row["aliases"]))
        tune = to_simplified(row["tune"])
        number = int(row["variant"])
        yield Variant(tune, aliases, number, len(example), 0, str(pattern)) if pattern else None


def _pattern(row: dict[str, str], example: str, book: RhymeBook) -> Pattern | None:
    tones, lengths = row["tones"], list(map(int, row["clause_lengths"].split()))
    if not re.fullmatch("[平仄中]+", tones) or not sum(lengths) == len(tones) == len(example):
        return None
    groups = json.loads(row["rhyme_groups"] or "{}").values()
    slots = {abs(place): slot for slot, places in enumerate(groups) for place in places}
    stops, marks = list(accumulate(lengths)), _MARK.findall(row["marked"])
    if len(marks) != len(lengths):
        marks = ["韵" if stop - 1 in slots else "句" for stop in stops]
    stanzas = set(map(int, re.findall(r"\d+", row["stanza_starts"])))
    if not stanzas and row["description"].startswith("双调") and len(tones) / 2 in stops:
        stanzas = {len(tones) // 2}

    clauses: list[Clause] = []
    letters: dict[int, str] = {}
    slot = 0
    for length, stop, mark in zip(lengths, stops, marks, strict=True):
        own, start = tones[stop - length : stop], stop - length
        repeats = mark in "叠重" and example[start:stop] == example[max(start - length, 0) : start]
        rhymes = mark not in "句读" and (
            mark not in "叠重" or stop - 1 in slots or clauses[-1].rhymes
        )
        if rhymes:
            slot = slots.get(stop - 1, slot)
            if own[-1] == EITHER and (sound := book.read([example[start:stop]])[-1]):
                own = own[:-1] + "平仄"[sound.likeliest_tone]
        ending = (
            letters.setdefault(slot, ascii_uppercase[len(letters)])
            if rhymes
            else "、，"[mark != "读"]
        )
        clauses.append(Clause(own, ending, repeats, stop in stanzas))
    pattern = Pattern(tuple(clauses))
    if not pattern.slots:
        return None
    found = PatternScan(pattern, example, book, Rule.OFF_PATTERN).found
    faults = sum(one.rule.weight is Weight.FAULT for one in found)
    return pattern if faults <= 2 + len(tones) // 25 else None
