"""The poems in a file: a poem a row, under titles, or between blank lines."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from charlm.prosody.identify import MAX_PASTED, Identified, identify
from charlm.prosody.meters import COUPLET
from charlm.prosody.pasted import NOTES_BEGIN, VERSE_MARK, runs_of, without_notes

_SMALLEST_POEM = 20
_MOST_PARTS = 8  # of one poem with blank lines in it
_COUPLET_SIGNS = re.compile("[；;]|[上下][联聯]")


@dataclass
class _Part:
    rows: list[str] = field(default_factory=list)
    titled: bool = False
    lengths: list[int] = field(default_factory=list)  # of its lines of verse

    @property
    def text(self) -> str:
        return "\n".join(self.rows)

    @property
    def is_couplet(self) -> bool:
        """By how it is written: a poem's couplets have a comma and a full stop."""
        unmarked = len(self.lengths) == 2 and not VERSE_MARK.search(self.text)
        return unmarked or _COUPLET_SIGNS.search(self.text) is not None


def separate_poems(rows: Iterable[str]) -> Iterator[str]:
    parts, at = list(_parts(rows)), 0
    if len(parts) > 1 and not parts[-1].lengths:  # a title of nothing is a signature
        signature = parts.pop()
        parts[-1].rows += signature.rows
    while at < len(parts):
        count = _parts_of_one_poem(parts[at : at + _MOST_PARTS])
        yield "\n".join(part.text for part in parts[at : at + count])
        at += count


def _parts(rows: Iterable[str]) -> Iterator[_Part]:
    """Each ends at a blank line, at a title, or around a row that is a whole poem."""
    part, closed, in_notes = _Part(), False, False
    for row in map(str.strip, rows):
        runs = runs_of(without_notes(row))
        marked, lengths = any(run.marked for run in runs), [len(run.text) for run in runs]
        in_notes = NOTES_BEGIN.match(row) is not None or (
            in_notes and bool(row) and (marked or not runs)
        )
        if in_notes or not runs:
            closed = closed or (bool(part.lengths) and not row)
            part.rows += [row] * (bool(row) and not in_notes)
            continue
        is_verse = (
            marked or (set(lengths) <= {5, 7} and not _ends_verse(part)) or sum(lengths) >= 10
        )
        after_whole = (
            len(part.rows) > 0 and _is_whole(part.rows[-1]) and _is_whole(row, or_couplet=True)
        )
        sided = re.match("上[联聯]", row) or (
            len(part.lengths) == 2 and _is_whole(row, or_couplet=part.is_couplet)
        )
        if part.lengths and (closed or not is_verse or after_whole or sided):
            yield part
            part, closed = _Part(), False
        part.rows.append(row)
        part.titled = part.titled or not is_verse
        part.lengths += lengths * is_verse
    if part.lengths or part.titled:
        yield part


def _ends_verse(part: _Part) -> bool:
    """After verse with marks, a row without any is a title, whatever its length."""
    return bool(part.lengths) and part.rows[-1][-1] in "。！？"


def _is_whole(row: str, or_couplet: bool = False) -> bool:
    if len(row) > MAX_PASTED:
        return True
    if len(row) < (8 if or_couplet else _SMALLEST_POEM) or not (found := _identified(row)):
        return False
    return or_couplet or found.meter.kind != COUPLET


def _identified(text: str) -> Identified | None:
    found = identify(text) if len(text) <= MAX_PASTED and runs_of(without_notes(text)) else None
    return found if isinstance(found, Identified) else None


def _parts_of_one_poem(parts: list[_Part]) -> int:
    """A poem may have blank lines between its lines, couplets or stanzas."""
    first, count = parts[0], 1
    if first.is_couplet:
        return 1
    whole = _is_whole(first.text)
    if whole and (len(first.lengths) > 4 or not first.titled):
        return 1
    for more, part in enumerate(parts[1:], 2):
        if part.titled or part.is_couplet or len(first.lengths) <= 2 < len(part.lengths):
            break
        found = _identified("\n".join(part.text for part in parts[:more]))
        # What is whole already grows only if the rhyme goes on.
        if found and not found.pasted.outside and not (whole and _misses_a_rhyme(found)):
            count, whole = more, found.meter.kind != COUPLET
    return count


def _misses_a_rhyme(poem: Identified) -> bool:
    return any(fault.group is not None for fault in poem.judgement.faults)
