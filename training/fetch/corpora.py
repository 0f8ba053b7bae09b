"""The corpora of the bundled models, from pinned commits on GitHub."""

import csv
import json
import logging
import re
from pathlib import Path
from urllib.parse import quote

from rich.console import Console
from rich.progress import track

from charlm.text.errors import CharlmError
from charlm.text.files import decode_text, write_whole
from training.corpus.novels.headings import heading_of
from training.fetch.book import save_book
from training.fetch.pages import paragraphs, parse
from training.fetch.web import Web

log = logging.getLogger(__name__)

GITHUB = "https://raw.githubusercontent.com"
_POEMS = "chinese-poetry/chinese-poetry/99ebbef7e1345c0985c44b9fd96a3f9e776f117b/全唐诗"
_POEM_FILES = {"tang": 58, "song": 255}  # of a thousand poems each
# Such pages may be a modern editor's, and so not in the public domain.
_APPARATUS = re.compile("序|跋|前言|后记|附录|说明|简介|导读|凡例|校|作者")


def fetch_poems(out: Path, source: str) -> None:
    web = Web(delay=0, obey_robots=False)  # named files of a repository, not a crawl
    out.mkdir(parents=True, exist_ok=True)
    names = [
        f"poet.{era}.{n * 1000}.json" for era, count in _POEM_FILES.items() for n in range(count)
    ]
    for name in track(names, "poems", console=Console(stderr=True), transient=True):
        if not (out / name).exists():
            write_whole(out / name, _get_json(web, _address(source, f"{_POEMS}/{name}")))
    log.info("Saved %s files of poems.", len(names))


def fetch_novels(out: Path, source: str) -> None:
    web = Web(delay=0, obey_robots=False)
    out.mkdir(parents=True, exist_ok=True)
    listing = Path(__file__).with_name("novels.tsv").read_text("utf-8").splitlines()
    for book in csv.DictReader(listing, delimiter="\t"):
        path, url = out / f"{book['title']}.txt", _address(source, book["source"])
        if path.exists():
            continue
        if url.endswith(".txt"):
            write_whole(path, _get_text(web, url))
        else:
            headings = json.loads(_get_json(web, f"{url}/info.json"))["catalogues"]
            chapters = {
                f"{url}/{i}.html": " ".join(heading.split())
                for i, heading in enumerate(headings)
                if heading_of(heading.strip()) or not _APPARATUS.search(heading)
            }
            save_book(
                path, chapters, lambda page: paragraphs(parse(_get_text(web, page)), whole=True)
            )
        log.info("Saved %s.", path.name)


def _address(source: str, path: str) -> str:
    return f"{source.rstrip('/')}/{quote(path)}"


def _get_text(web: Web, url: str) -> str:
    return decode_text(web.get(url)[0], url).text


def _get_json(web: Web, url: str) -> bytes:
    content = web.get(url)[0]
    try:
        json.loads(content)
    except ValueError:
        raise CharlmError(f"{url} is not the JSON file that was expected.") from None
    return content
