"""The one parser of verse as people paste it: any punctuation or none, and other text around it."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, takewhile
from typing import NamedTuple

from charlm.prosody.forms import Form, any_form_of
from charlm.text.script import BLANK, HAN_RANGES, usual_glyphs

# Text is blanked out in place, so that each character of the verse keeps its index.
_GONE = "\0"
_CHARACTER = f"[{HAN_RANGES}{BLANK}]"
_RUN = re.compile(f"({_CHARACTER}(?:{_GONE}*{_CHARACTER})*)([^{HAN_RANGES}{BLANK}]*)")
_WITHIN_A_LINE = re.compile(
    "[“”‘’「」『』《》\"'\u200b\ufeff\ufe00-\ufe0f①-⑳¹²³⁴-⁹*]|[（(\\[［〔][^（()）\n]{0,30}?[）)\\]］〕]"
    f"|(?<={_CHARACTER})[0-9]{{1,2}}(?={_CHARACTER})"
    f"|(?<={_CHARACTER})(?<!{_CHARACTER}{{2}}) (?={_CHARACTER}(?!{_CHARACTER}))"  # s p a c e d
)
_LABELS = (
    "[注註][释釋解]?|[译譯]文|[赏賞简簡]析|[鉴鑒][赏賞]|[说說]明|"
    "作者|朝代|[来來]源|出[处處自]|[时時][间間]|日期|[横橫][批额額]"
)
NOTES_BEGIN = re.compile(rf"(?m)^\s*[【\[]?(?:{_LABELS})[】\]]?[：:]?\s*$")
_AROUND = re.compile(
    r"(?m)(?:https?://|www\.)\S+"
    rf"|(?:^|(?<=[。！？\s]))(?:[【\[](?:{_LABELS})[】\]]|(?:{_LABELS})\d*[：:]).*"
    r"|(?:^|(?<=[。！？.!?”」\s]))(?:——|--|—|―).{0,60}$"  # a signature
    r"|^\s*(?:[①-⑳]|[\[［〔(（]\d+[\]］〕)）]|\d+[.．、])[^，。\n]{1,10}[：:].*"  # a footnote
    r"|^.{0,20}(?:\d{4}|[一二][〇○零九][〇○零一二三四五六七八九]{2}年).*"  # a date
)
_SIDES = re.compile(r"[上下][联聯句][：:\s]|[出对對]句[：:\s]")
_TITLE = re.compile(r"[^，。]{0,30}?[》】](?=[^，。]{4}|\s*\n)")
VERSE_MARK = re.compile("[，。？！；,.?!;]")
_SENTENCE_END = re.compile("[。？！；.?!;]")
_MOST_ABOVE, _MOST_BELOW = 4, 2  # runs of a heading or a signature with no marks
_MOST_ROWS = 3  # of a preface, or of remarks


class Run(NamedTuple):
    """Characters with nothing between them."""

    text: str
    spots: list[int]  # where they stand in what was pasted
    after: str
    row: int

    @property
    def marked(self) -> bool:
        return VERSE_MARK.search(self.after.partition("\n")[0]) is not None


def runs_of(text: str) -> list[Run]:
    runs, row = [], 0
    for match in _RUN.finditer(_blanked(_WITHIN_A_LINE, usual_glyphs(text), _GONE)):
        spots = [at for at, c in enumerate(match[1], match.start()) if c != _GONE]
        runs.append(Run(match[1].replace(_GONE, ""), spots, match[2].replace(_GONE, ""), row))
        row += "\n" in match[2]
    return runs


def _blanked(pattern: re.Pattern[str], text: str, filler: str) -> str:
    return pattern.sub(lambda match: filler * len(match[0]), text)


def without_notes(text: str) -> str:
    if notes := NOTES_BEGIN.search(text):
        text = text[: notes.start()]
    return _blanked(_SIDES, _blanked(_AROUND, text, " "), " ")


@dataclass(frozen=True)
class Pasted:
    """One way to tell the verse from what stands around it."""

    runs: list[Run]
    heading: str
    outside: list[Run]  # the runs that are left out, and could be taken for verse
    sided: bool  # its lines are labelled 上联 and 下联

    @cached_property
    def lines(self) -> list[str]:
        return [run.text for run in self.runs]

    @cached_property
    def characters(self) -> str:
        return "".join(self.lines)

    @property
    def spots(self) -> list[int]:
        return [spot for run in self.runs for spot in run.spots]

    @cached_property
    def form(self) -> Form | None:
        """Lines may be run together. Spare ones must not pass for a title, or for remarks."""
        for length in (7, 5):
            if not any(len(line) % length for line in self.lines):
                alike = sum(len(run.text) == length for run in self.outside)
                lines = [
                    self.characters[i : i + length] for i in range(0, len(self.characters), length)
                ]
                if (form := any_form_of(lines)) and 2 * alike < max(len(self.outside), 1):
                    return form
        return None

    @cached_property
    def halves(self) -> tuple[list[str], list[str]] | None:
        """The two sides of the one strongest break."""
        strengths = [
            2 * ("\n" in r.after) + bool(_SENTENCE_END.search(r.after)) for r in self.runs[:-1]
        ]
        if self.outside or not strengths or strengths.count(max(strengths)) > 1:
            return None
        at = strengths.index(max(strengths)) + 1
        return self.lines[:at], self.lines[at:]


def read_pasted(text: str) -> list[Pasted]:
    """The likeliest first. Empty if the text has no verse."""
    plain, sided = without_notes(text), _SIDES.search(text) is not None
    title = _TITLE.match(plain)
    above = re.findall(f"{_CHARACTER}+", title[0]) if title else []
    runs = runs_of(" " * title.end() + plain[title.end() :] if title else plain)
    spans = _marked_spans(runs) if any(run.marked for run in runs) else _unmarked_spans(runs)
    return [
        Pasted(runs[start:stop], " ".join(above + [r.text for r in runs[:start]]), outside, sided)
        for start, stop, outside in spans
        if start < stop
    ]


Span = tuple[int, int, list[Run]]


def _marked_spans(runs: list[Run]) -> Iterator[Span]:
    marked = [i for i, run in enumerate(runs) if run.marked]
    first, stop = marked[0], marked[-1] + 1
    while first and runs[first - 1].after.strip() == "、":
        first -= 1
    starts, stops = [first], [stop]
    # A line without a mark of its own may stand on either side.
    if (
        first
        and ":" not in runs[first - 1].after.replace("：", ":")
        and _SENTENCE_END.search(runs[first].after)
    ):
        starts.insert(len(runs[first - 1].text) != len(runs[first].text), first - 1)
    if stop < len(runs):
        last, after = runs[stop - 1], runs[stop]
        belongs = not _SENTENCE_END.search(last.after) or (
            after.row == last.row and len(after.text) >= min(5, len(last.text))
        )
        stops.insert(not belongs, stop + 1)
        # Some mark one couplet and leave the rest bare.
        alike = list(takewhile(lambda run: len(run.text) == len(last.text), runs[stop:]))
        if len(alike) > 1:
            stops.insert(0, stop + len(alike))
    yield from ((start, end, []) for start in starts for end in stops)

    # Whole rows may be a title with a comma, a preface, or remarks.
    rows = [
        next(row)[0] for _, row in groupby(list(enumerate(runs))[first:stop], lambda e: e[1].row)
    ]
    for start in rows[: _MOST_ROWS + 1]:
        for end in [stop, *rows[: -_MOST_ROWS - 1 : -1]]:
            if (start, end) != (first, stop):
                yield start, end, runs[first:start] + runs[end:stop]


def _unmarked_spans(runs: list[Run]) -> Iterator[Span]:
    """Those come first that hold the most lines of one length, and a usual number of them."""
    lengths = [len(run.text) for run in runs]
    usual = max(Counter(lengths).items(), key=lambda item: item[0] * item[1], default=(0, 0))[0]

    def unlikeliness(span: tuple[int, int]) -> tuple[bool, int, int]:
        start, stop = span
        inside = lengths[start:stop]
        left_out = lengths[1:start].count(usual) + lengths[stop:].count(usual)
        return (
            bool(left_out),
            len(inside) not in (1, 2, 4, 8),
            len(inside) - 2 * inside.count(usual),
        )

    spans = [
        (start, len(runs) - below)
        for start in range(_MOST_ABOVE + 1)
        for below in range(_MOST_BELOW + 1)
    ]
    for start, stop in sorted((span for span in spans if span[0] < span[1]), key=unlikeliness):
        yield start, stop, [run for run in runs[1:start] + runs[stop:] if len(run.text) == usual]
