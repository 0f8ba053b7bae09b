"""Poems in plain text: each line is verse, a heading or a note, and poems are made of those."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from statistics import median, mode
from typing import Literal

from charlm.text.script import HAN, HAN_RANGES
from training.corpus.clean import is_site_line
from training.corpus.poems.verse import MARK, NOTES_BEGIN, Titled, count_lines, is_note, line_length

_TITLED = re.compile(r"([^:：\t]{0,80})(?:::|[:：\t])(?:[^，。:：\t]*(?:::|[:\t]))*(.*)")
_SERIAL = re.compile(r"^卷?\d+(?:[_-]\d+)?[\s.．、:：]*")
# Page references, counters, and the source or the author below a poem.
_REFERENCE = re.compile(
    r"(?=.*\d)[\W\d_A-Za-z第頁页卷冊册筆笔首见見]*|[（(][^（()）]*[）)]。?|(?:——|--).{1,30}"
    r"|(?:[见見]|出自|[选選]自)?《[^》]*》[^，。]{0,20}(?:，[^，。]{0,8}\d[^，。]{0,8})*。|《[^》]*》.{0,12}[卷頁页].{0,12}"
)
_MAX_BLOCK = 16  # where the usual block is longer, blank lines do not part poems
_MAX_TITLE = 40
_NOT_VERSE = "lines that are not verse"


@dataclass
class _Line:
    text: str
    sort: Literal["blank", "verse", "heading", "note"]


@dataclass
class _Poem:
    heading: list[str] = field(default_factory=list)
    verse: list[str] = field(default_factory=list)


def from_text(text: str, dropped: Counter[str]) -> tuple[str, Titled]:
    lines = list(_sorted_lines(text))
    dropped[_NOT_VERSE] += sum(line.sort == "note" for line in lines)
    filled = [line for line in lines if line.sort in ("verse", "heading")]
    if not filled:
        return "empty", []

    titled = [_TITLED.fullmatch(line.text) for line in filled]
    if sum(len(match[2]) >= 10 for match in titled if match) > len(filled) / 2:
        pairs = zip(titled, filled, strict=True)
        poems = [(m[1], m[2]) if m else ("", line.text) for m, line in pairs]
        return "title:poem", _only_verse(poems, dropped)
    _find_titles_with_marks(lines)
    if _blanks_part_poems(lines):
        return "blocks between blank lines", _with_titles(_poems(lines, blanks_part=True))
    verse = [line.text for line in filled if line.sort == "verse"]
    headed = len(filled) - len(verse) > len(filled) / 20
    halves = bool(verse) and median(map(count_lines, verse)) <= 2
    if headed or (halves and sum(line.sort == "note" for line in lines) > len(filled) / 10):
        return "poems under their titles", _with_titles(_poems(lines, blanks_part=False))
    dropped[_NOT_VERSE] += len(filled) - len(verse)
    return "a couplet a line" if halves else "a poem a line", list(map(_headed, verse))


def _sorted_lines(text: str) -> Iterator[_Line]:
    notes = -1  # how many lines a section of notes has had, while there is one
    for line in (raw.strip().strip("|").strip() for raw in text.split("\n")):
        if notes > 0 and not (MARK.search(line) or is_note(line)):
            notes = -1
        if not line:
            yield _Line("", "blank")
        elif NOTES_BEGIN.fullmatch(line) or notes >= 0:
            notes = 0 if NOTES_BEGIN.fullmatch(line) else notes + 1
            yield _Line(line, "note")
        elif line.startswith("#") and HAN.search(line) and not MARK.search(line):
            yield _Line(line.lstrip("# "), "heading")
        elif line.startswith("#") or is_site_line(line) or is_note(line) or _is_reference(line):
            yield _Line(line, "note")
        else:
            yield _Line(line, "verse" if _is_verse(line) else "heading")


def _is_reference(line: str) -> bool:
    return len(line) < 80 and _REFERENCE.fullmatch(line) is not None


def _is_verse(line: str) -> bool:
    return bool(MARK.search(line.lstrip("0123456789. ")) or line_length(_headed(line)[1]))


def _headed(line: str) -> tuple[str, str]:
    """A title and an author may stand before a poem on its line."""

    def is_whole(text: str) -> bool:
        return bool(line_length(text)) and count_lines(text) % 2 == 0

    line = line.lstrip("0123456789. ")
    gaps = list(re.finditer(r"[\s|]+", MARK.split(line[:100])[0]))
    for gap in gaps[:3] if gaps and not is_whole(line) else ():
        if is_whole(verse := line[gap.end() :]) and count_lines(verse) >= 4:
            return line[: gaps[0].start()], verse
    return "", line


def _find_titles_with_marks(lines: list[_Line]) -> None:
    """A title may hold a comma. It does not end in a mark, nor fit the verse below it."""
    filled = [line for line in lines if line.sort in ("verse", "heading")]
    for i, line in enumerate(filled):
        text = line.text
        if line.sort != "verse" or MARK.match(text[-1]) or "。" in text or len(text) > _MAX_TITLE:
            continue
        after = filled[i + 1 : i + 4]
        below = next((other.text for other in after if other.sort == "verse"), "")
        own, other = line_length(_headed(text)[1]), line_length(below)
        if own:  # the end of a poem that lacks its last stop, unless its lines are very short
            is_title = own == 4 < other
        else:  # and wrapped verse fills its line
            is_title = bool(below) and (
                bool(other) or after[0].sort == "heading" or len(text) < len(below) - 2
            )
        if is_title:
            line.sort = "heading"


def _blanks_part_poems(lines: list[_Line]) -> bool:
    """Or are they only blank rows, in a file of one poem a line?"""
    blocks: list[list[str]] = [[]]
    for line in lines:
        if line.sort == "blank":
            blocks.append([])
        elif line.sort != "note":
            blocks[-1].append(line.text)
    sizes = [len(block) for block in blocks for _ in block]
    if sum(map(bool, blocks)) < 2 or not 1 < median(sizes) <= _MAX_BLOCK:
        return False
    texts = [text for block in blocks for text in block]
    return sum(map(_is_part_of_a_poem, texts)) > len(texts) / 6


def _is_part_of_a_poem(line: str) -> bool:
    if count_lines(line) < 4 or line[-1] in "，,":
        return True
    return not MARK.match(line[-1]) and not line_length(_headed(line)[1])


def _poems(lines: list[_Line], blanks_part: bool) -> list[_Poem]:
    poems = [_Poem()]
    for line in [*lines, _Line("", "note")]:
        poem = poems[-1]
        last = poem.verse[-1][-1] if poem.verse else "。"
        unfinished = last in "，," or (blanks_part and not MARK.match(last))
        if line.sort == "verse" or (line.sort == "heading" and unfinished):
            poem.verse.append(line.text)
            continue
        if line.sort == "blank" and not blanks_part:
            continue
        if not poem.verse and line.sort != "heading":
            _take_unmarked_verse(poem)
        if poem.verse:
            poems.append(poem := _Poem())
        if line.sort == "heading":
            poem.heading.append(line.text)
    return poems[:-1]


def _take_unmarked_verse(poem: _Poem) -> None:
    """A line of verse a row, with no marks at all, looks like a long heading."""
    rows = poem.heading
    alike = next((i for i, row in enumerate(rows[::-1]) if len(row) != len(rows[-1])), len(rows))
    if (alike := alike - alike % 2) and len(rows[-1]) >= (4 if alike > 2 else 5):
        poem.heading, poem.verse = rows[:-alike], rows[-alike:]


def _with_titles(poems: list[_Poem]) -> Titled:
    sizes = [len(poem.heading) for poem in poems[1:]] or [2]
    if poems:  # above the first poem's own heading stands the book's
        del poems[0].heading[: max(len(poems[0].heading) - mode(sizes), 0)]
    titles = [_title(poem.heading[0]) if poem.heading else "" for poem in poems]
    named = [re.fullmatch(rf"(.+?)\s+(?:\S[·•])?(?!其)[{HAN_RANGES}]{{2,4}}", t) for t in titles]
    if mode(sizes) == 1 and sum(map(bool, named)) >= 0.9 * len(poems):  # each ends in its author
        titles = [match[1] if match else title for match, title in zip(named, titles, strict=True)]
    pairs = zip(titles, poems, strict=True)
    return [(title, body) for title, poem in pairs for body in _bodies(poem.verse)]


def _bodies(rows: list[str]) -> list[str]:
    """A series has a whole poem on each row. Two rows of four lines may be one 律诗."""
    whole = all(line_length(row) and count_lines(row) in (4, 8) for row in rows)
    one = len(rows) == 2 and count_lines(" ".join(rows)) == 8 and line_length(" ".join(rows))
    return rows if whole and not one else [" ".join(rows)]


def _title(line: str) -> str:
    line = re.sub("[①-⑳]", "", _SERIAL.sub("", line))
    bracketed = re.match("[【《「](.+?)[】》」]", line)
    return bracketed[1] if bracketed else re.split("--|——", line)[0].strip()


def _only_verse(poems: Titled, dropped: Counter[str]) -> Titled:
    kept = [(title, body) for title, body in poems if _is_verse(body) or (title and body)]
    dropped[_NOT_VERSE] += len(poems) - len(kept)
    return kept
