"""A book's title, which names its style in public. It never comes from a folder's name."""

import re

from charlm.text.script import HAN_RANGES
from training.corpus.files import TextFile
from training.corpus.novels.headings import heading_of

_TITLE = re.compile(rf"[{HAN_RANGES}][{HAN_RANGES}·0-9]{{0,29}}")
_IN_A_LINE = re.compile(
    r"#*\s*(?:[书書]名[：:]\s*)?(?:《(.+?)》[^。]*|([^\s（(]+)\s*(?:[（(].*|作者.*)?)"
)
_NO_TITLE = re.compile(
    "目[录錄]|正文|前言|序言?|自序|[诗詩词詞]曰|[内內]容[简簡]介|未命名.*|新建.*"
)


def is_title(text: str) -> bool:
    return bool(_TITLE.fullmatch(text)) and not _NO_TITLE.fullmatch(text) and not heading_of(text)


def title_of(file: TextFile, above_the_chapters: list[str]) -> str:
    """A file that is named in Chinese is taken to be named after its book. Empty if nothing tells."""
    lines = [file.path.stem, file.title, *above_the_chapters[:1]]
    found = (match[1] or match[2] for line in lines if (match := _IN_A_LINE.fullmatch(line)))
    return next(filter(is_title, found), "")
