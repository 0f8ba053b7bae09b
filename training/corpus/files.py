"""Files, folders, tar archives and EPUBs, as text."""

import lzma
import re
import tarfile
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath

from charlm.text.errors import CharlmError, shown
from charlm.text.files import LOST, decode_text
from charlm.text.script import BLANK
from training.corpus.epub import epub_text
from training.corpus.order import natural_order

MAX_BYTES = 300_000_000

_ARCHIVES = (".tar", ".tar.xz", ".tar.gz", ".tar.bz2", ".tgz")
_LINE_END = re.compile("\r*\n|[\r\x0b\x0c\x85\u2028\u2029]")
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1f\x7f\u00ad\u200b\u2060\ufeff]")

_GUTENBERG_START = re.compile(
    r"(?im)^[* ]*START OF .{0,10}PROJECT GUTENBERG.*\n(?:\s*Produced by.*(?:\n[ -~]+)*)?"
)
_GUTENBERG_END = re.compile(r"(?im)^[* ]*END OF .{0,10}PROJECT GUTENBERG")


@dataclass(frozen=True)
class TextFile:
    path: PurePath
    text: str  # lines end in \n
    encoding: str
    title: str = ""  # if its wrapping gives one


def read_files(
    paths: Sequence[Path], suffixes: set[str], encoding: str | None, dropped: Counter[str]
) -> Iterator[TextFile]:
    def is_text(path: PurePath) -> bool:
        if any(part.startswith((".", "__MACOSX")) for part in path.parts):
            return False
        if path.name.lower() == "readme.md":
            dropped["README files"] += 1
            return False
        if path.suffix.lower() not in suffixes:
            dropped[f"files that are not {', '.join(sorted(suffixes))}"] += 1
        return path.suffix.lower() in suffixes

    files: list[Path] = []
    for path in paths:
        if path.is_dir():
            inside = (file for file in path.rglob("*") if file.is_file())
            files += sorted((f for f in inside if is_text(f.relative_to(path))), key=natural_order)
        elif path.exists():
            files.append(path)
        else:
            raise CharlmError(f"There is no file or folder {shown(str(path))}.")
    total = _within_limit(sum(file.stat().st_size for file in files))

    for file in files:
        if not file.name.lower().endswith(_ARCHIVES):
            with file.open("rb") as stream:
                yield _decode(file, stream.read(MAX_BYTES), encoding, dropped)
            continue
        members = {}
        try:
            with tarfile.open(file, "r|*") as archive:
                for member in archive:
                    total = _within_limit(total + member.size)
                    if member.isfile() and is_text(name := PurePath(member.name)):
                        members[name] = archive.extractfile(member).read()  # type: ignore[union-attr]
        except (tarfile.TarError, EOFError, lzma.LZMAError, zlib.error) as error:
            raise CharlmError(
                f"The archive {file.name} is cut short or damaged ({error})."
            ) from None
        for name in sorted(members, key=natural_order):
            yield _decode(name, members.pop(name), encoding, dropped)


def _within_limit(size: int) -> int:
    if size > MAX_BYTES:
        raise CharlmError(f"The corpus is over the limit of {MAX_BYTES // 10**6} MB of files.")
    return size


def _decode(
    path: PurePath, content: bytes, encoding: str | None, dropped: Counter[str]
) -> TextFile:
    title = ""
    if path.suffix.lower() == ".epub":
        (title, text), encoding = epub_text(content, path.name, MAX_BYTES), "EPUB"
    else:
        text, encoding, lost = decode_text(content, path.name, encoding)
        dropped.update({"unreadable bytes (kept as □, never learnt)": lost})
    text = _INVISIBLE.sub("", _LINE_END.sub("\n", text)).replace(LOST, BLANK)
    if start := _GUTENBERG_START.search(text[:20_000]):
        named = re.search(r"(?m)^Title: *(.+)", text[: start.start()])
        title, text = named[1] if named else title, text[start.end() :]
        dropped["Project Gutenberg notices"] += 1
    if end := _GUTENBERG_END.search(text, max(len(text) - 50_000, 0)):
        text = text[: end.start()]
        dropped["Project Gutenberg notices"] += 1
    return TextFile(path, text, encoding, title)
