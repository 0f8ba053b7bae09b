"""A novel's file, as chapters of paragraphs."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from charlm.text.script import HAN, SENTENCE_ENDS, usual_glyphs
from training.corpus.clean import clean_paragraph
from training.corpus.documents import Document
from training.corpus.files import TextFile
from training.corpus.novels.headings import heading_of
from training.corpus.novels.paragraphs import paragraphs_of
from training.corpus.novels.titles import title_of
from training.corpus.records import BODY_NAMES, TITLE_NAMES, field, is_json, read_json

_NOTES_BEGIN = re.compile(r"[【\[]?[注註][释釋解](?:[】\]：:].*)?")
_GLOSS = re.compile(r"[^，。！？：“”\[［【]{1,8}(?:（[^（）]{1,20}）)?——[^“].{0,200}")
_MAX_GLOSSES = 60
_MIN_PREFACE = 300


def read_novel(file: TextFile, dropped: Counter[str]) -> tuple[str, list[Document]]:
    if is_json(file):
        texts = _texts_in(read_json(file))
        layout, chapters = "JSON", [c for text in texts for c in _chapters(text, dropped)[1]]
    else:
        layout, chapters = _chapters(file.text, dropped)
    book = file.path.stem
    if book.isdecimal() or heading_of(book):  # a file for each chapter
        book = file.path.parent.name or book
    style = title_of(file, _front(file.text))
    return layout, [replace(chapter, book=book, style=style) for chapter in chapters]


def _front(text: str) -> list[str]:
    """The lines above the first chapter, if that begins near the top."""
    lines = [line.strip() for line in text[:_MIN_PREFACE].split("\n")[:-1] if line.strip()]
    first = next((i for i, line in enumerate(lines) if heading_of(line.lstrip("# "))), None)
    return [line for line in lines[:1] if line.startswith(("《", "# ", "书名", "書名")) or first]


def _texts_in(value: Any) -> Iterator[str]:
    """Strings of prose in lists, as GPT2-Chinese has them, or under a key such as `text`."""
    if isinstance(value, list):
        for item in value:
            if not isinstance(item, str):
                yield from _texts_in(item)
            elif any(mark in usual_glyphs(item) for mark in SENTENCE_ENDS):
                yield item
    elif isinstance(value, dict):
        if body := field(value, BODY_NAMES):
            title = "".join(field(value, TITLE_NAMES) or [])
            yield "\n".join([title, *body] if heading_of(title) else body)
        else:
            yield from _texts_in([item for item in value.values() if not isinstance(item, str)])


def _chapters(text: str, dropped: Counter[str]) -> tuple[str, list[Document]]:
    lines = [line.rstrip() for line in usual_glyphs(text).split("\n")]
    layout, paragraphs = paragraphs_of(lines, dropped)

    chapters: list[tuple[str, list[str]]] = [("", [])]
    for paragraph in paragraphs:
        if heading := heading_of(paragraph):
            chapters.append((heading, []))
        else:
            chapters[-1][1].append(paragraph)

    documents = []
    for heading, body in chapters:
        cleaned = (clean_paragraph(p, dropped) for p in _before_glosses(body, dropped))
        text = "\n".join(filter(None, cleaned))
        if not heading and len(chapters) > 1 and len(text) < _MIN_PREFACE:
            dropped.update({"lines above the first chapter": len(body)})
        elif HAN.search(text):
            documents.append(Document(text, heading))
        elif heading:
            dropped["headings with no text under them"] += 1
    return layout, documents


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
