"""Files, folders and tar archives, as text."""

import codecs
import lzma
import re
import tarfile
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath

from charlm.text.errors import CharlmError, shown
from charlm.text.files import decode_text

MAX_BYTES = 300_000_000

_ARCHIVES = (".tar", ".tar.xz", ".tar.gz", ".tar.bz2", ".tgz")
_LINE_END = re.compile("\r*\n|[\r\x0b\x0c\x85\u2028\u2029]")
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1f\x7f\u00ad\u200b\u2060\ufeff]")


@dataclass(frozen=True)
class TextFile:
    path: PurePath
    text: str  # lines end in \n
    encoding: str


def read_files(
    paths: Sequence[Path], suffixes: set[str], encoding: str | None, dropped: Counter[str]
) -> Iterator[TextFile]:
    def is_text(path: PurePath) -> bool:
        if any(part.startswith((".", "__MACOSX")) for part in path.parts):
            return False
        if path.suffix.lower() not in suffixes:
            dropped[f"files that are not {', '.join(sorted(suffixes))}"] += 1
        return path.suffix.lower() in suffixes

    files: list[Path] = []
    for path in paths:
        if path.is_dir():
            inside = (file for file in path.rglob("*") if file.is_file())
            files += sorted((f for f in inside if is_text(f.relative_to(path))), key=_in_order)
        elif path.exists():
            files.append(path)
        else:
            raise CharlmError(f"There is no file or folder {shown(str(path))}.")
    total = _within_limit(sum(file.stat().st_size for file in files))

    for file in files:
        if not file.name.lower().endswith(_ARCHIVES):
            with file.open("rb") as stream:
                yield _decode(file, stream.read(MAX_BYTES), encoding)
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
        for name in sorted(members, key=_in_order):
            yield _decode(name, members.pop(name), encoding)


def _in_order(path: PurePath) -> list[str | int]:
    """2.txt comes before 10.txt."""
    parts = re.split("([0-9]+)", path.as_posix())
    return [int(part) if i % 2 else part for i, part in enumerate(parts)]


def _within_limit(size: int) -> int:
    if size > MAX_BYTES:
        raise CharlmError(f"The corpus is over the limit of {MAX_BYTES // 10**6} MB of files.")
    return size


def _decode(path: PurePath, content: bytes, encoding: str | None) -> TextFile:
    if encoding:
        try:
            text = content.decode(encoding)
        except LookupError:
            raise CharlmError(f"{shown(encoding)} is not the name of an encoding.") from None
        except UnicodeError as error:
            raise CharlmError(f"{path.name} is not {encoding}: {error}.") from None
    else:
        text, encoding = decode_text(content, path.name)
    return TextFile(
        path, _INVISIBLE.sub("", _LINE_END.sub("\n", text)), codecs.lookup(encoding).name
    )
