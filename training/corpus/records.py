"""JSON and JSON Lines, and the names under which they and tables keep a text."""

import json
import re
from typing import Any

from charlm.text.errors import CharlmError
from training.corpus.files import TextFile

BODY_NAMES = (
    *("内容", "內容", "正文", "诗文", "詩文", "诗句", "詩句", "原文"),
    *("paragraphs", "content", "contents", "body", "text", "poem"),
)
TITLE_NAMES = (
    *("题目", "題目", "标题", "標題", "诗名", "詩名", "诗题", "詩題"),
    *("title", "rhythmic", "chapter"),
)


def is_json(file: TextFile) -> bool:
    named = file.path.suffix.lower() in (".json", ".jsonl")
    return named or re.match(r'[\s\[]*\{\s*"|\s*\[[\s\[]*"', file.text) is not None


def read_json(file: TextFile) -> list[Any]:
    """Its one value, or one for each line."""
    try:
        return [json.loads(file.text, strict=False)]
    except json.JSONDecodeError as error:
        if not error.msg.startswith("Extra data"):
            raise CharlmError(f"{file.path.name} is not valid JSON: {error}.") from None
    values = []
    for number, line in enumerate(file.text.split("\n"), 1):
        try:
            values += [json.loads(line, strict=False)] if line.strip() else []
        except json.JSONDecodeError as error:
            raise CharlmError(
                f"Line {number} of {file.path.name} is not valid JSON: {error.msg}."
            ) from None
    return values


def strings_of(value: Any) -> list[str] | None:
    """Of a string, or of a list that holds nothing else."""
    parts = value if isinstance(value, list) else [value]
    return parts if all(isinstance(part, str) for part in parts) else None


def field(record: dict[str, Any], names: tuple[str, ...]) -> list[str] | None:
    """The text under the first of these keys that holds any, in either case."""
    lowered = {key.lower(): value for key, value in record.items()}
    found = (strings_of(lowered[name]) for name in names if name in lowered)
    return next((strings for strings in found if strings is not None), None)
