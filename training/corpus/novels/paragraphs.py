"""A novel's paragraphs, whether they are wrapped, run together or a line each."""

import re
from collections import Counter
from collections.abc import Iterator

from charlm.text.script import SENTENCE_ENDS
from training.corpus.clean import is_site_line
from training.corpus.novels.headings import NUMBERED, OPENER, heading_of

_PARAGRAPH_ENDS = SENTENCE_ENDS + '：”’」』…）!?."'
_SPACE_AFTER_SENTENCE = re.compile(f"(?<=[{_PARAGRAPH_ENDS}])\\s+")
_INDENT_INSIDE = re.compile(f"(?<=[{_PARAGRAPH_ENDS}])\\s*\u3000\u3000")
_RUN_TOGETHER = 2000  # a line this long holds several paragraphs


def paragraphs_of(lines: list[str], dropped: Counter[str]) -> tuple[str, Iterator[str]]:
    kept = [line for line in lines if not is_site_line(line.strip())]
    dropped.update({"site banners and ruled lines": len(lines) - len(kept)})
    width = _wrap_width(kept)
    if width:
        return f"wrapped at about {width} characters", _unwrap(kept, width)
    return "a paragraph a line", (part for line in kept for part in _split_line(line.strip()))


def _length(line: str) -> int:
    return len("".join(line.split()))


def _wrap_width(lines: list[str]) -> int | None:
    """Hard-wrapped lines are mostly of one length, and most of those stop in mid-sentence."""
    lengths = sorted(_length(line) for line in lines if line)
    if len(lengths) < 3:
        return None
    width = lengths[len(lengths) * 4 // 5]
    full = [line for line in lines if line and abs(_length(line) - width) <= 2 + width // 10]
    cut = sum(line[-1] not in _PARAGRAPH_ENDS for line in full)
    return width if len(full) > len(lengths) / 4 and cut > len(full) / 2 else None


def _unwrap(lines: list[str], width: int) -> Iterator[str]:
    """A paragraph starts at an indent; without indents, after a blank or a short line."""
    indents = Counter(len(line) - len(line.lstrip()) for line in lines if line)
    margin, filled = indents.most_common(1)[0][0], indents.total()
    margin = min(
        indent for indent, count in indents.items() if count > filled / 5 or indent == margin
    )
    indented = sum(count for indent, count in indents.items() if indent > margin) > filled / 50
    double_spaced = lines.count("") > filled * 0.9

    paragraph: list[str] = []
    ended = False
    for line in lines:
        if not line:
            if not indented and not double_spaced and paragraph:
                ended = ended or paragraph[-1][-1] in _PARAGRAPH_ENDS
            continue
        text = line.strip()
        is_heading = heading_of(text) is not None
        if paragraph and (ended or is_heading or (indented and len(line) - len(text) > margin)):
            yield "".join(paragraph)
            paragraph = []
        paragraph.append(text)
        ended = is_heading or (not indented and _length(text) < width * 0.85)
    if paragraph:
        yield "".join(paragraph)


def _split_line(line: str) -> Iterator[str]:
    """Paragraphs that were joined by spaces or indents, and a heading joined to its text."""
    spaces = len(line.split()) - 1
    run_together = len(line) > _RUN_TOGETHER and spaces < len(line) / 10
    for part in (_SPACE_AFTER_SENTENCE if run_together else _INDENT_INSIDE).split(line):
        if (run_together or OPENER.match(part)) and not heading_of(part):
            # Up to a title and an author, then the heading's number and phrases, then a sentence.
            joined = re.match(
                rf"((?:[^\s，。]+\s+){{0,3}}?)({NUMBERED}(?:\s+[^\s，。：“]{{3,12}}){{0,2}})\s+(?=\S)",
                part,
            )
            if joined:
                yield from filter(None, (joined[1].strip(), joined[2]))
                part = part[joined.end() :]
        if part:
            yield part
