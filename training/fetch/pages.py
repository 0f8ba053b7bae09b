"""From a chapter's HTML to its paragraphs."""

import re
from collections import Counter

from bs4 import BeautifulSoup, Tag

from charlm.text.script import HAN
from training.corpus.clean import is_site_line
from training.corpus.html import lines_of

_NEVER_TEXT = [
    "head",
    "script",
    "style",
    "noscript",
    "nav",
    "header",
    "footer",
    "iframe",
    "h1",
    "rt",
]
_MARK = re.compile("[，。！？]")
_CONTAINERS = ["div", "td", "article", "section", "main", "pre", "body"]


def parse(html: str) -> BeautifulSoup:
    return BeautifulSoup(html, "html.parser")


def paragraphs(page: BeautifulSoup, whole: bool = False) -> list[str]:
    """The lines of the element that holds most of the text; `whole` for a page that is only text."""
    for tag in page.find_all(_NEVER_TEXT):
        tag.extract()
    for link in page.find_all("a", href=True):
        # A link in a sentence is text. Others are navigation.
        beside = (link.previous_sibling, link.next_sibling)
        in_sentence = any(isinstance(text, str) and _MARK.search(text) for text in beside)
        if not in_sentence or re.search("[上下]一|目[录錄]|返回", link.get_text()):
            link.extract()
    body = page if whole else _main_element(page)
    return [line for line in lines_of(body) if HAN.search(line) and not is_site_line(line)]


def _main_element(page: BeautifulSoup) -> Tag:
    """The innermost element with most of the page's sentence marks."""
    marks: Counter[int] = Counter()
    for text in page.find_all(string=True):
        count = len(_MARK.findall(text))
        marks.update(dict.fromkeys(map(id, text.parents), count))
    holders = [tag for tag in page.find_all(_CONTAINERS) if marks[id(tag)] > 0.75 * marks[id(page)]]
    return holders[-1] if holders else page
