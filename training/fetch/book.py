"""A book's chapters, saved one by one so that a broken download goes on where it stopped."""

import hashlib
import logging
import re
import shutil
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urldefrag, urljoin, urlsplit

from bs4 import BeautifulSoup
from rich.console import Console
from rich.progress import track

from charlm.text.errors import CharlmError
from charlm.text.files import decode_text, write_whole
from training.corpus.novels.headings import heading_of
from training.fetch.pages import paragraphs, parse
from training.fetch.web import Unavailable, Web, same_site

log = logging.getLogger(__name__)

MAX_CHAPTERS = 5000
_MAX_PAGES = 50  # of one chapter
_NEXT_PAGE = re.compile("下一?[页頁]")

Chapters = dict[str, str]  # address -> heading, in reading order


def save_book(path: Path, chapters: Chapters, read: Callable[[str], list[str]]) -> int:
    """Gives the number of chapters saved. One that the site will never give is named and left out."""
    parts = path.with_name(f".{path.stem}.chapters")
    parts.mkdir(parents=True, exist_ok=True)
    texts = []
    for url, heading in track(
        chapters.items(), path.stem, console=Console(stderr=True), transient=True
    ):
        part = parts / hashlib.sha256(url.encode()).hexdigest()[:16]
        if not part.exists():
            try:
                lines = [line for line in read(url) if line.split() != heading.split()]
            except Unavailable as error:
                log.warning("Left out %s: %s", heading, error)
                continue
            if not lines:
                log.warning("%s (%s) has no text.", heading, url)
            write_whole(part, "".join(line + "\n" for line in [heading, *lines]))
        texts.append(part.read_bytes())
    if texts:
        write_whole(path, b"".join(texts))
    shutil.rmtree(parts)
    if not texts:
        raise CharlmError(f"No chapter of {path.stem} could be fetched.")
    return len(texts)


def fetch_book(url: str, out: Path, delay: float) -> Path:
    web = Web(delay, obey_robots=True)
    contents, url = _page(web, url)
    chapters = _chapters(contents, url)
    heading = contents.find("h1") or contents.find("title")
    name = re.search(r"[^\W_][\w ]*", heading.get_text() if heading else "")
    path = out / f"{name[0][:50].strip() if name else 'book'}.txt"
    if path.exists():
        log.info("%s is there already and was left as it is; delete it to fetch it again.", path)
    else:
        saved = save_book(path, chapters, lambda page: _chapter(web, page, {url, *chapters}))
        log.info("Saved %s of %s chapters.", saved, len(chapters))
    return path


def _page(web: Web, url: str) -> tuple[BeautifulSoup, str]:
    content, url = web.get(url)
    try:
        return parse(decode_text(content, url).text), url
    except CharlmError as error:  # and it never will be text
        raise Unavailable(str(error)) from None


def _links(page: BeautifulSoup, url: str) -> list[tuple[str, str]]:
    base = page.find("base", href=True)
    found = []
    for link in page.find_all("a", href=True):
        try:
            address = urldefrag(
                urljoin(urljoin(url, str(base["href"]) if base else ""), str(link["href"]))
            ).url
            if (
                address != url
                and urlsplit(address).scheme.startswith("http")
                and same_site(url, address)
            ):
                found.append((address, " ".join(link.get_text().split())))
        except ValueError:  # not an address at all
            continue
    return found


def _chapters(contents: BeautifulSoup, url: str) -> Chapters:
    links = [(address, text) for address, text in _links(contents, url) if heading_of(text)]
    if not links:  # headings without 第…回: take the longest list of links, and number them
        lists = [
            _links(parse(str(tag)), url) for tag in contents.find_all(["ul", "ol", "dl", "table"])
        ]
        listed = dict(sorted(lists, key=len)[-1] if lists else [])
        links = [
            (address, f"第{i}章 {text}") for i, (address, text) in enumerate(listed.items(), 1)
        ]
    # Sites list the newest chapters on top as well, so a chapter's last mention gives its place.
    chapters = dict(reversed(dict(reversed(links)).items()))
    if len(chapters) < 2:
        raise CharlmError(
            f"{url} has no list of chapters; give the address of the table of contents."
        )
    if len(chapters) > MAX_CHAPTERS:
        raise CharlmError(f"{url} lists {len(chapters):,} chapters; the limit is {MAX_CHAPTERS:,}.")
    return chapters


def _chapter(web: Web, url: str, others: set[str]) -> list[str]:
    """With the further pages that some sites cut a chapter into."""
    lines: list[str] = []
    seen = set(others)
    for _ in range(_MAX_PAGES):
        page, url = _page(web, url)
        seen.add(url)
        onward = [
            a for a, text in _links(page, url) if _NEXT_PAGE.fullmatch(text) and a not in seen
        ]
        lines += paragraphs(page)
        if not onward:
            break
        url = onward[0]
    return lines
