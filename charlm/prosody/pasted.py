"""Poems as people paste them: any punctuation or none, a line each, a title and author on top."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from charlm.prosody.forms import FORMS, Form
from charlm.text.script import BLANK, HAN_RANGES, usual_glyphs

_CHARACTER = f"[{HAN_RANGES}{BLANK}]"
_RUN = re.compile(f"({_CHARACTER}+)([^{HAN_RANGES}{BLANK}]*)")
_NOTHING = re.compile(
    "[“”‘’「」『』《》\"'\u200b\ufeff\ufe00-\ufe0f①-⑳]|[（(\\[][^（()）\n]{0,30}[）)\\]]"
)
_BRACKETED_TITLE = re.compile(r"\s*[《【]([^》】\n]*)[》】]")
_SIGNATURE = re.compile(r"(?<=[。！？.!?”」\s])(?:——|--)[^，。\n]{2,12}\s*$")
_SPACED_OUT = re.compile(f"(?<!{_CHARACTER})({_CHARACTER}) (?={_CHARACTER}(?!{_CHARACTER}))")
_VERSE_MARK = re.compile("[，。？！；,.?!;]")
_SMALLEST = min(form.size for form in FORMS.values())
_MAX_HEADING_RUNS = 8


@dataclass(frozen=True)
class Pasted:
    form: Form | None
    lines: list[str]
    heading: str  # what stood above the verse


def read_pasted(text: str) -> Pasted:
    text = usual_glyphs(text)
    title = _BRACKETED_TITLE.match(text)
    above = [title[1]] if title else []
    text = _NOTHING.sub("", _SIGNATURE.sub("", text[title.end() if title else 0 :]))
    runs = _RUN.findall(_SPACED_OUT.sub(r"\1", text))
    words = [word for word, _ in runs]
    for skipped in range(min(len(runs), _MAX_HEADING_RUNS)):
        for form in FORMS.values():
            if _fills(form, words[skipped:]) and _is_heading(
                runs[:skipped], form.length, runs[skipped:]
            ):
                lines = form.split("".join(words[skipped:]))
                return Pasted(form, lines, " ".join(above + words[:skipped]))
    first = next((i for i, (_, after) in enumerate(runs) if _VERSE_MARK.search(after)), 0)
    return Pasted(None, words[first:], " ".join(above + words[:first]))


def _fills(form: Form, words: list[str]) -> bool:
    return sum(map(len, words)) == form.size and not any(len(w) % form.length for w in words)


def _is_heading(above: list[tuple[str, str]], length: int, verse: list[tuple[str, str]]) -> bool:
    """Spare lines of verse must not pass for a title, or a poem of six lines would be regulated."""
    if any(_VERSE_MARK.search(after) for _, after in verse[:-1]):
        marked = [len(word) for word, after in above if _VERSE_MARK.search(after)]
        return length not in marked and not (above and _VERSE_MARK.search(above[-1][1]))
    return not any(len(word) % length == 0 for word, _ in above[1:])


def _size(text: str) -> int:
    return len(re.findall(_CHARACTER, usual_glyphs(text)))


def separate_poems(lines: Iterable[str]) -> Iterator[str]:
    """The poems in a file of one poem a line, or of poems with blank lines between."""
    waiting: list[str] = []  # too little for a poem: a title, or a poem with every other line blank
    for block in _blocks(lines):
        whole = [_size(line) >= _SMALLEST for line in block]
        if sum(whole) > 1 and sum(whole) >= len(block) / 3:
            for line in block:
                waiting.append(line)
                if _size(line) >= _SMALLEST or _VERSE_MARK.search(line):
                    yield "\n".join(waiting)
                    waiting = []
            continue
        waiting += block
        if _size("".join(block)) >= _SMALLEST:
            yield "\n".join(waiting)
            waiting = []
    if _size("".join(waiting)):
        yield "\n".join(waiting)


def _blocks(lines: Iterable[str]) -> Iterator[list[str]]:
    block: list[str] = []
    for line in lines:
        if line.strip():
            block.append(line.strip())
        elif block:
            yield block
            block = []
    if block:
        yield block
