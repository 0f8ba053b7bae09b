"""Bytes into text, and files that are written whole."""

import codecs
import os
from pathlib import Path
from typing import NamedTuple

import cchardet

from charlm.text.errors import CharlmError, shown

LOST = "\ufffd"
_CODECS = {"BIG5": "cp950", "GB18030": "gb18030", "UTF-8-SIG": "utf-8-sig", "UTF-16": "utf-16"}
_SAMPLE = 300_000  # bytes
_FEW_LOST, _MOST_LOST = 3, 0.05  # more than both is another encoding, and not damage


class Decoded(NamedTuple):
    text: str
    encoding: str
    lost: int  # characters that could not be read, and stand as LOST


def decode_text(content: bytes, name: str, encoding: str | None = None) -> Decoded:
    found = encoding or _CODECS.get(cchardet.detect(content[:_SAMPLE])["encoding"] or "", "utf-8")
    try:
        text = content.decode(found, errors="replace")
    except (LookupError, UnicodeError):
        raise CharlmError(f"{shown(found)} is not the name of an encoding.") from None
    if (lost := text.count(LOST)) > max(_FEW_LOST, _MOST_LOST * len(text)):
        expected = encoding or "UTF-8, GBK, Big5, or UTF-16 with a byte order mark"
        raise CharlmError(f"{name} is not {expected}: {lost / len(text):.0%} of it is unreadable.")
    return Decoded(text, codecs.lookup(found).name, lost)


def write_whole(path: Path, content: bytes | str) -> None:
    """The file is wholly old or wholly new, whatever happens on the way."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
