"""Bytes into text, and files that are written whole."""

import os
from pathlib import Path

import charset_normalizer

from charlm.text.errors import CharlmError

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "gb18030", "cp950"]


def decode_text(content: bytes, name: str) -> tuple[str, str]:
    """The text, and the encoding that it was in."""
    match = charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS).best()
    if match is None:
        raise CharlmError(f"{name} is not UTF-8, UTF-16, GBK or Big5 text.")
    return str(match), match.encoding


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
