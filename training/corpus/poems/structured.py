"""Poems in JSON, however it is nested, and in tables."""

import csv
import io
import re
from collections.abc import Iterator
from statistics import median
from typing import Any

from charlm.prosody.forms import form_of
from charlm.text.errors import CharlmError
from charlm.text.script import HAN
from training.corpus.files import TextFile
from training.corpus.poems.verse import (
    MARK,
    Titled,
    count_lines,
    is_note,
    line_length,
    verse_lines,
    without_markup,
)
from training.corpus.records import BODY_NAMES, TITLE_NAMES, field, strings_of

_PROSE_KEYS = re.compile(
    "(?i)desc|note|comment|transl|abstract|intro|prologue|preface|bio|author|tag|keyword|strain"
    "|[注註][释釋解]|[译譯]文|[赏賞]析|[简簡]介|作者"
)
_LONGEST_LINE = 11  # of verse under a key that does not say what it holds


def from_json(values: list[Any]) -> Titled:
    return list(_poems_in(values, ""))


def _poems_in(value: Any, title: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        yield from _poems_in_record(value, title)
    elif strings := strings_of(value):
        one_poem = median(count_lines(without_markup(string)) for string in strings) < 2
        bodies = [_joined(strings)] if one_poem else [_joined([string]) for string in strings]
        yield from ((title, body) for body in bodies if _looks_like_verse(body))
    elif isinstance(value, list):
        for item in value:
            lines = isinstance(item, list) and strings_of(item) and len(value) > 1
            yield from _poems_in(_joined(item) if lines else item, "")


def _poems_in_record(record: dict[str, Any], title: str) -> Iterator[tuple[str, str]]:
    title = "".join(field(record, (*TITLE_NAMES, "name")) or [title])
    if (body := field(record, BODY_NAMES)) is not None:
        several = not title and body and all(form_of(verse_lines(part)) for part in body)
        yield from ((title, _joined(poem)) for poem in ([[p] for p in body] if several else [body]))
        return
    entries = {key: value for key, value in record.items() if not _PROSE_KEYS.search(key)}
    texts = {k: _joined(parts) for k, v in entries.items() if (parts := strings_of(v))}
    verse = {key: text for key, text in texts.items() if _looks_like_verse(text)}
    nested = [
        poem for k, v in entries.items() if k not in texts for poem in _poems_in(v, _as_title(k))
    ]
    if nested:
        yield from nested
    elif not title and len(verse) == len(texts):  # the keys are titles or numbers
        for key in verse:
            yield from _poems_under(entries[key], _as_title(key))
    elif verse:
        best = max(verse, key=lambda key: bool(line_length(without_markup(verse[key]))))
        yield from _poems_under(entries[best], title)


def _poems_under(value: Any, title: str) -> Iterator[tuple[str, str]]:
    """A key's strings are whole poems, or the lines or couplets of one."""
    strings = strings_of(value) or []
    whole = median(count_lines(without_markup(string)) for string in strings) >= 4
    return ((title, _joined(poem)) for poem in ([[s] for s in strings] if whole else [strings]))


def _as_title(key: str) -> str:
    return key if HAN.search(key) else ""


def _looks_like_verse(text: str) -> bool:
    lengths = [len(run) for run in re.findall(f"{HAN.pattern}+", without_markup(text))]
    return (
        len(lengths) > 1
        and sum(lengths) >= max(10, 3 * len(lengths))
        and max(lengths) <= _LONGEST_LINE
    )


def _joined(parts: list[str]) -> str:
    """A space keeps apart the lines that have no mark between them."""
    first, *rest = "\n".join(parts).split("\n")
    lines = [first, *(line for line in rest if not is_note(line.strip()))]
    return "".join(line if MARK.match(line[-1:]) else line + " " for line in lines)


def from_table(file: TextFile) -> Titled | None:
    """The rows under a header, which may have a title or blank rows above it."""
    top = file.text[:5000].split("\n")[:30]
    for skipped, line in enumerate(top):
        for separator in ",\t;|，":
            header = [cell.strip(" \"'\u3000\xa0").lower() for cell in line.split(separator)]
            if (len(header) > 1 or separator == "，") and set(header) & set(BODY_NAMES):
                body = file.text.split("\n", skipped + 1)[skipped + 1 :]
                return list(_rows(file, "".join(body), header, separator, skipped + 1))
    return None


def _rows(
    file: TextFile, text: str, header: list[str], separator: str, above: int
) -> Iterator[tuple[str, str]]:
    one_column = len(header) == 1
    rows = csv.reader(
        io.StringIO(text), delimiter="\x00" if one_column else separator, skipinitialspace=True
    )
    body_last = header[-1] in BODY_NAMES
    try:
        for row in rows:
            if not any(cell.strip() for cell in row) or [c.strip().lower() for c in row] == header:
                continue
            if len(row) > len(header) and any(row[len(header) :]):
                if not body_last:
                    raise csv.Error("it has more cells than the header")
                row[len(header) - 1 :] = [separator.join(row[len(header) - 1 :])]
            record = dict(zip(header, row, strict=False))
            yield (
                "".join(field(record, TITLE_NAMES) or []),
                _joined(field(record, BODY_NAMES) or []),
            )
    except csv.Error as error:
        raise CharlmError(
            f"Cannot read line {above + rows.line_num} of {file.path.name}: {error}."
        ) from None
