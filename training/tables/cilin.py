"""词林正韵: the groups of 平水韵, merged into 19 部."""

import csv
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

from charlm.prosody.books import CILIN_PARTS
from charlm.prosody.entries import PING, ZE, Entry, Reading


def build_cilin(pingshui: dict[str, Entry], table: Path) -> dict[str, Entry]:
    """`table` says where the characters of a parted group go, and adds what 平水韵 lacks."""
    listed = defaultdict(set)
    for row in csv.DictReader(table.read_text("utf-8").splitlines(), delimiter="\t"):
        listed[row["char"]].add(Reading(int(row["bu"]) - 1, PING if row["tone"] == "平" else ZE))
    book = {}
    for character, entry in pingshui.items():
        own = {reading for glyph in character + entry.sources for reading in listed[glyph]}
        counts = Counter(dict.fromkeys((r for r in own if r.tone in entry.tones), 0))
        for (group, tone), count in entry.readings.items():
            parts = {
                Reading(part, tone) for part, groups in enumerate(CILIN_PARTS) if group in groups
            }
            counts.update(dict.fromkeys(parts & own or parts, count))
        if counts:
            book[character] = replace(entry, readings=dict(counts))
    return book
