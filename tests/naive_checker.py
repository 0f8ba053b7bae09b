"""Regulated verse by the textbook, written apart from charlm's scansion to be its oracle.

It takes from charlm only the table of readings, and tries every scheme and every reading.
"""

import re
from functools import cache
from itertools import product

from charlm.prosody.books import DATA

LINES = {  # the last five characters, of the shapes that a writer may use
    "A": ".仄.平仄",
    "B": "平平.仄平|仄平平仄平",
    "C": ".平平仄仄|平平仄平仄",
    "D": ".仄仄平平",
}
SCHEMES = ("ABCDABCD", "DBCDABCD", "CDABCDAB", "BDABCDAB")


@cache
def _table(file):
    """Each character's (group, tone) pairs, less the tones that it has in under 5% of its uses."""
    table = {}
    for row in (DATA / file).read_text("utf-8").splitlines():
        if not row.startswith("#"):
            character, readings, tallies, *_ = [*row.split("\t"), ""]
            uses = dict(zip("平仄", map(int, tallies.split() or "00"), strict=True))
            pairs = re.findall(r"(\d+)([平仄])", readings)
            table[character] = {p for p in pairs if uses[p[1]] >= 0.05 * sum(uses.values())}
    return table


def is_regulated(lines, file="pingshui.tsv"):
    table = _table(file)

    def fits(line, line_type):
        for tones in map("".join, product(*({tone for _, tone in table[c]} for c in line))):
            if re.fullmatch(LINES[line_type], tones[-5:]) and (
                len(line) == 5 or tones[1] != tones[3]
            ):
                return True
        return False

    for scheme in SCHEMES:
        rhymes = [
            line[-1] for line, line_type in zip(lines, scheme, strict=False) if line_type in "BD"
        ]
        shared = set.intersection(*({g for g, tone in table[c] if tone == "平"} for c in rhymes))
        if shared and len(set(rhymes)) == len(rhymes) and all(map(fits, lines, scheme)):
            return True
    return False
