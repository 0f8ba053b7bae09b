"""A novel's file, as chapters of paragraphs."""

import re
from collections import Counter
from collections.abc import Iterator

from charlm.text.script import HAN, SENTENCE_ENDS
from training.corpus.clean import clean_paragraph, is_site_line
from training.corpus.documents import Document
from training.corpus.files import TextFile

_NUMERAL = r"[\d〇○零一二三四五六七八九十百千两兩廿卅壹贰貳叁參肆伍陆陸柒捌玖拾佰—Oo]"
_NUMBERED = rf"第\s*(?:{_NUMERAL}\s*){{1,8}}[回章]"
_OPENER = re.compile(
    rf"(?:正文\s*)?(?P<opener>{_NUMBERED}|(?:楔\s*子|引\s*子|尾\s*[声聲]|序\s*[章幕]|[缘緣]起首回)(?=\s|$))"
    r"[\s:：、.]*"
)
_SENTENCE_MARK = re.compile("[，。！？；,!?]")
_PARAGRAPH_ENDS = SENTENCE_ENDS + '：”’」』…）!?."'
_SPACE_AFTER_SENTENCE = re.compile(f"(?<=[{_PARAGRAPH_ENDS}])\\s+")
_INDENT_INSIDE = re.compile(f"(?<=[{_PARAGRAPH_ENDS}])\\s*\u3000\u3000")
_NOTES_BEGIN = re.compile(r"[【\[]?[注註][释釋解](?:[】\]：:].*)?")
_GLOSS = re.compile(r"[^，。！？：“”\[［【]{1,8}(?:（[^（）]{1,20}）)?——[^“].{0,200}")
_MAX_HEADING = 50
_RUN_TOGETHER = 2000  # a line this long holds several paragraphs
_MAX_GLOSSES = 60
_MIN_PREFACE = 300


def read_novel(file: TextFile, dropped: Counter[str]) -> tuple[str, list[Document]]:
    lines = [line.rstrip() for line in file.text.split("\n")]
    layout, paragraphs = _paragraphs(lines, dropped)

    chapters: list[tuple[str, list[str]]] = [("", [])]
    for paragraph in paragraphs:
        if heading := heading_of(paragraph):
            chapters.append((heading, []))
        else:
            chapters[-1][1].append(paragraph)

    book = file.path.stem
    if book.isdecimal() or heading_of(book):  # a file for each chapter
        book = file.path.parent.name or book
    documents = []
    for heading, body in chapters:
        cleaned = (clean_paragraph(p, dropped) for p in _before_glosses(body, dropped))
        text = "\n".join(filter(None, cleaned))
        if not heading and len(chapters) > 1 and len(text) < _MIN_PREFACE:
            dropped.update({"lines above the first chapter": len(body)})
        elif HAN.search(text):
            documents.append(Document(text, heading, book))
        elif heading:
            dropped["headings with no text under them"] += 1
    return layout, documents


def heading_of(line: str) -> str | None:
    """The line in its usual spelling, `第一回 phrase phrase`, if it is a heading."""
    match = _OPENER.match(line)
    if not match or len("".join(line.split())) > _MAX_HEADING:
        return None
    rest = line[match.end() :]
    # 第四回中既将…，… is a sentence that mentions a chapter.
    if match.end() == match.end("opener") and _SENTENCE_MARK.search(rest):
        return None
    phrases = [clean_paragraph(phrase, Counter()) for phrase in rest.split()]
    if len(phrases) > 3:  # spaces between words, not phrases
        whole = "".join(phrases)
        half = len(whole) // 2
        phrases = [whole[:half], whole[half:]] if len(whole) % 2 == 0 and half > 4 else [whole]
    return " ".join(["".join(match["opener"].split()), *filter(None, phrases)])


def _paragraphs(lines: list[str], dropped: Counter[str]) -> tuple[str, Iterator[str]]:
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
        if (run_together or _OPENER.match(part)) and not heading_of(part):
            # Up to a title and an author, then the heading's number and phrases, then a sentence.
            joined = re.match(
                rf"((?:[^\s，。]+\s+){{0,3}}?)({_NUMBERED}(?:\s+[^\s，。：“]{{3,12}}){{0,2}})\s+(?=\S)",
                part,
            )
            if joined:
                yield from filter(None, (joined[1].strip(), joined[2]))
                part = part[joined.end() :]
        if part:
            yield part


def _before_glosses(paragraphs: list[str], dropped: Counter[str]) -> list[str]:
    """A chapter without the list of modern glosses that some editions put at its end."""
    tail = range(max(len(paragraphs) - _MAX_GLOSSES, 0), len(paragraphs))
    end = next((i for i in tail if _NOTES_BEGIN.fullmatch(paragraphs[i])), len(paragraphs))
    first = end
    while first and _GLOSS.fullmatch(paragraphs[first - 1]):
        first -= 1
    # One line with a dash may be the story's own, unless the chapter has already taken its leave.
    if end - first > 1 or (first and "下回" in paragraphs[first - 1][-12:]):
        end = first
    dropped.update({"modern glosses": len(paragraphs) - end})
    return paragraphs[:end]
