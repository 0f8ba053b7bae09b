"""An EPUB as plain text, with its headings as in Markdown."""

import io
import posixpath
import re
import warnings
import zlib
from urllib.parse import unquote
from xml.etree import ElementTree
from zipfile import BadZipFile, ZipFile

from bs4 import BeautifulSoup, XMLParsedAsHTMLWarning

from charlm.text.errors import CharlmError
from training.corpus.html import lines_of
from training.corpus.order import natural_order

_NOT_THE_STORY = re.compile(
    r"(?i)\b(?:cover|toc|nav|contents|copyright|colophon|title_?(?:page)?)\b"
)


def epub_text(content: bytes, name: str, most_bytes: int) -> tuple[str, str]:
    """Its title, and its text."""
    try:
        with ZipFile(io.BytesIO(content)) as book:
            title, pages = _contents(book)
            sizes = (book.getinfo(page).file_size for page in pages)
            if sum(sizes) > most_bytes:
                raise CharlmError(f"{name} unpacks to over the limit of {most_bytes // 10**6} MB.")
            story = (page for page in pages if not _NOT_THE_STORY.search(posixpath.basename(page)))
            return title, "\n".join(line for page in story for line in _lines(book.read(page)))
    except CharlmError:
        raise
    except (BadZipFile, KeyError, ElementTree.ParseError, zlib.error, RuntimeError, ValueError):
        raise CharlmError(f"{name} is cut short, damaged or encrypted.") from None


def _contents(book: ZipFile) -> tuple[str, list[str]]:
    """The title, and the pages in reading order."""
    package = next((name for name in book.namelist() if name.endswith(".opf")), None)
    if not package:
        pages = [name for name in book.namelist() if name.endswith(("html", ".htm"))]
        return "", sorted(pages, key=natural_order)
    with book.open(package) as file:
        root = ElementTree.fromstring(file.read(10_000_000))
    files = {item.get("id"): item.get("href", "") for item in root.iterfind(".//{*}item")}
    order = (files[entry.get("idref")] for entry in root.iterfind(".//{*}itemref"))
    paths = (posixpath.join(posixpath.dirname(package), unquote(file)) for file in order)
    return root.findtext(".//{*}title", "").strip(), list(map(posixpath.normpath, paths))


def _lines(content: bytes) -> list[str]:
    with warnings.catch_warnings(action="ignore", category=XMLParsedAsHTMLWarning):
        page = BeautifulSoup(content.decode("utf-8-sig"), "html.parser")
    for tag in page.find_all(["head", "script", "style", "nav", "rt", "aside", "sup"]):
        tag.extract()
    for heading in page.find_all(["h1", "h2", "h3"]):
        heading.string = "# " + " ".join(heading.get_text(" ").split())
    for text in page.find_all(string=True):
        if text.find_parent("p") and "\n" in text:  # a new line in the source is none on the page
            text.replace_with(re.sub(r"[ \t\r]*\n(?![ \t]*\u3000)[ \t]*", "", text))
    return lines_of(page)
