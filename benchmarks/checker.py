"""How right the checker is, and how well `mend` and `suggest` do.

python -m benchmarks.checker CORPUS LABELS ANTHOLOGIES [PART…]

CORPUS is what `training fetch poems` saves, and only its held-back poems are used. The other two
are tables with a header: `form` and `content` as 搜韵 labels them; `anthology`, `title` and `content`.
"""

import csv
import random
import re
import sys
from collections import Counter
from functools import cache
from pathlib import Path

import charlm
from benchmarks.timing import seconds
from charlm.prosody.books import PINGSHUI
from charlm.prosody.entries import PING, ZE
from charlm.prosody.forms import cut_into, form_of, punctuate
from charlm.prosody.tunes import tunes
from charlm.prosody.verdict import Verdict
from charlm.text.script import BLANK, HAN
from training.corpus.poems.verse import verse_lines
from training.kinds import KINDS

_COMMON = 1500  # characters
_MOSTLY = 0.95  # of a planted character's uses have the wrong tone


@cache
def held_back() -> list[list[str]]:
    kind = KINDS["poem"]
    poems = kind.distinct(kind.in_script(kind.read([Path(sys.argv[1])]).documents, "simplified"))
    every = (
        verse_lines(poem.text) for poem in kind.split(poems).validation if BLANK not in poem.text
    )
    return [lines for lines in every if form_of(lines)]


@cache
def regulated() -> list[Verdict]:
    return [v for lines in held_back() if (v := charlm.check_poem(punctuate(lines))).regulated]


@cache
def common(tone: int) -> list[str]:
    """The common characters that mostly have this tone, polyphones among them."""
    counts = Counter("".join(line for lines in held_back() for line in lines))
    entries = filter(None, (PINGSHUI.look_up(c) for c, _ in counts.most_common(_COMMON)))
    return [e.character for e in entries if e.tallies[tone] >= _MOSTLY * sum(e.tallies) > 0]


def planted(poem: Verdict, count: int, rng: random.Random) -> tuple[str, list[tuple[int, int]]]:
    """Each in a line of its own: a wrong tone where no licence allows one, or a wrong rhyme."""
    lines, places = [list(line) for line in poem.lines], []
    for line in rng.sample(range(len(lines)), count):
        length = len(lines[line])
        fixed = {1, length - 4, *[length - 2] * (line % 2), *[length - 1] * (line > 0)}
        at = rng.choice(sorted(fixed))
        choices = common(ZE if poem.tones[line][at] == "平" else PING)
        if at == length - 1 and line % 2 and rng.random() < 0.7:
            group = PINGSHUI.groups.index(poem.rhyme or "")
            entries = filter(None, map(PINGSHUI.look_up, common(PING)))
            choices = [e.character for e in entries if group not in e.attested_groups]
        lines[line][at] = rng.choice(choices)
        places.append((line + 1, at + 1))
    return punctuate(["".join(line) for line in lines]), places


def faults(rng: random.Random) -> None:
    caught, polyphones = Counter[bool](), Counter[bool]()
    for poem in rng.choices(regulated(), k=1000):
        text, ((line, at),) = planted(poem, 1, rng)
        found = (line, at) in [
            (f.line, f.position) for f in charlm.check_poem(text).faults if not f.whole_lines
        ]
        entry = PINGSHUI.look_up(verse_lines(text)[line - 1][at - 1])
        caught[found] += 1
        polyphones[found] += bool(entry and len(entry.tones) > 1)
    print(
        f"Planted faults caught at their place: {caught[True]} of 1,000; "
        f"of polyphones, {polyphones[True]} of {polyphones.total()}"
    )
    weak = [any(note.kind == "对仗" for note in v.notes) for v in regulated() if len(v.lines) == 8]
    poems = [v.lines for v in regulated() if v.form == "七律"]
    mixed = (punctuate([rng.choice(poems)[i] for i in range(8)]) for _ in range(300))
    flagged = sum(
        any(note.kind == "对仗" for note in charlm.check_poem(text).notes) for text in mixed
    )
    print(
        f"A note on 对仗: {sum(weak)} of {len(weak)} 律诗; {flagged} of 300 made of unrelated lines"
    )


def _rows(path: str) -> list[dict[str, str]]:
    return list(
        csv.DictReader(
            Path(path).read_text("utf-8").splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE
        )
    )


def labels(_: random.Random) -> None:
    passed: dict[str, list[bool]] = {"绝句 and 律诗": [], "排律": []}
    for row in _rows(sys.argv[2]):
        passed["排律" if "排律" in row["form"] else "绝句 and 律诗"].append(
            bool(charlm.check_poem(row["content"]).regulated)
        )
    for name, results in passed.items():
        print(
            f"Labelled {name}: {sum(results):,} of {len(results):,} pass ({sum(results) / len(results):.1%})"
        )


def ci(rng: random.Random) -> None:
    rows, counts = (
        [row for row in _rows(sys.argv[3]) if row["anthology"] == "宋词三百首"],
        Counter[str](),
    )
    for row in rows:
        verdict, lines = (
            charlm.check_poem(row["content"]),
            re.findall(f"{HAN.pattern}+", row["content"]),
        )
        meant = {
            variant.tune for name in row["title"].split("・") for variant in tunes().named(name)
        }
        characters = "".join(lines)
        shuffled = cut_into("".join(rng.sample(characters, len(characters))), list(map(len, lines)))
        counts["get their tune"] += verdict.form in meant
        counts["pass"] += bool(verdict.regulated)
        counts["lack characters, or have too many"] += verdict.kind is None
        counts["pass when shuffled"] += bool(charlm.check_poem(punctuate(shuffled)).passes)
    print(
        f"Of {len(rows)} 词:",
        ", ".join(f"{n} {what} ({n / len(rows):.1%})" for what, n in counts.items()),
    )


def mend(rng: random.Random) -> None:
    model, passed, changes, count = charlm.load("poem"), 0, 0, 0
    for poem in rng.choices(regulated(), k=300):
        text, places = planted(poem, rng.randint(1, 3), rng)
        mended = charlm.mend_poem(model, text)
        passed += bool(charlm.check_poem(mended.text).regulated)
        changes, count = changes + len(mended.changes), count + len(places)
    print(f"Mended: {passed} of 300 pass, with {changes / count:.2f} changes a fault")


def suggest(rng: random.Random) -> None:
    model, ranks = charlm.load("poem"), []
    for lines in rng.choices(held_back(), k=1000):
        text = punctuate(lines)
        at = rng.choice([at for at, character in enumerate(text) if HAN.match(character)])
        (found,) = charlm.suggest_characters(model, text[:at] + BLANK + text[at + 1 :])
        ranks.append(found.characters.index(text[at]) if text[at] in found.characters else None)
    print(
        f"Of 1,000 blanks, the poet's character is first in {ranks.count(0)}, and among ten in {1000 - ranks.count(None)}"
    )


def times(rng: random.Random) -> None:
    model = charlm.load("poem")
    poem = seconds(lambda seed: charlm.write_poem(model, seed=seed), 15)
    for form in ("七绝", "七律"):
        drafts = [planted(p, rng.randint(1, 3), rng)[0] for p in regulated() if p.form == form][:16]
        mending = seconds(lambda i: charlm.mend_poem(model, drafts[i]), 15)  # noqa: B023
        print(f"Mending a {form} takes {mending / poem:.2f} times as long as writing a 七绝")


if __name__ == "__main__":
    for part in (faults, labels, ci, mend, suggest, times):
        if part.__name__ in sys.argv[4:] or not sys.argv[4:]:
            part(random.Random(0))
