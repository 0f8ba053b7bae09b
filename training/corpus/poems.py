"""Files of poems: JSON, tables, and the usual layouts of plain text."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from statistics import median

from charlm.text.errors import CharlmError
from charlm.text.script import HAN
from training.corpus.clean import clean_verse, is_site_line, without_notes
from training.corpus.documents import Document
from training.corpus.files import TextFile

Titled = Iterable[tuple[str, str]]  # each poem's title and body, as found

_BODY_NAMES = (
    *("内容", "內容", "正文", "诗文", "詩文", "诗句", "詩句", "原文"),
    *("paragraphs", "content", "contents", "body", "text", "poem"),
)
_TITLE_NAMES = ("题目", "題目", "标题", "標題", "诗名", "詩名", "诗题", "詩題", "title", "rhythmic")
_MARK = re.compile("[，。？！；,.?!;]")
_TITLED = re.compile(r"([^:：\t]{0,80})(?:::|[:：\t])(?:[^，。:：\t]*(?:::|[:\t]))*(.*)")
_MAX_BLOCK = 16  # where the usual block is longer, blank lines do not part poems


def verse_lines(text: str) -> list[str]:
    return re.findall("[^，。？！；：、]+", text)


def read_poems(file: TextFile, dropped: Counter[str]) -> tuple[str, list[Document]]:
    suffix = file.path.suffix.lower()
    if suffix == ".json" or re.match(r'\s*(\[\s*)?\{\s*"', file.text):
        layout, poems = "JSON", _from_json(file)
    elif (table := _from_table(file)) is not None:
        layout, poems = "table", table
    elif suffix == ".csv":
        raise CharlmError(
            f"{file.path.name} has no header that names the poems' column; "
            "call that column 内容 or content."
        )
    else:
        layout, poems = _from_text(file.text, dropped)
    documents = []
    for title, body in poems:
        if body.strip():
            text = clean_verse(body, dropped)
            documents.append(
                Document(text if HAN.search(text) else "", without_notes(title)[0].strip())
            )
        else:
            dropped["entries with no poem"] += 1
    return layout, documents


def _from_json(file: TextFile) -> Titled:
    try:
        records = json.loads(file.text)
    except json.JSONDecodeError as error:
        if not error.msg.startswith("Extra data"):
            raise CharlmError(f"{file.path.name} is not valid JSON: {error}.") from None
        try:
            records = [json.loads(line) for line in file.text.split("\n") if line.strip()]
        except json.JSONDecodeError:
            raise CharlmError(f"{file.path.name} is not valid JSON: {error}.") from None
    except RecursionError:
        raise CharlmError(f"{file.path.name} is nested too deeply to be poems.") from None
    return [
        (_field(record, _TITLE_NAMES), _field(record, _BODY_NAMES))
        for record in (records if isinstance(records, list) else [records])
        if isinstance(record, dict)
    ]


def _field(record: dict[str, object], names: tuple[str, ...]) -> str:
    value = next((record[name] for name in names if name in record), "")
    parts = [p for p in (value if isinstance(value, list) else [value]) if isinstance(p, str)]
    return _join(parts)


def _join(parts: list[str]) -> str:
    """Where there are no marks, spaces keep the lines apart."""
    return ("" if any(map(_MARK.search, parts)) else " ").join(parts)


def _from_table(file: TextFile) -> Titled | None:
    """The rows under a header, which may have a title or blank rows above it."""
    top = file.text[:5000].split("\n")[:30]
    for skipped, line in enumerate(top):
        for separator in ",\t;|，":
            header = [cell.strip(" \"'\u3000\xa0").lower() for cell in line.split(separator)]
            if (len(header) > 1 or separator == "，") and set(header) & set(_BODY_NAMES):
                body = file.text.split("\n", skipped + 1)[skipped + 1 :]
                return _rows(file, "".join(body), header, separator, skipped + 1)
    return None


def _rows(file: TextFile, text: str, header: list[str], separator: str, above: int) -> Titled:
    one_column = len(header) == 1
    rows = csv.reader(
        io.StringIO(text), delimiter="\x00" if one_column else separator, skipinitialspace=True
    )
    body_last = header[-1] in _BODY_NAMES
    try:
        for row in rows:
            if not any(cell.strip() for cell in row) or [c.strip().lower() for c in row] == header:
                continue
            if len(row) > len(header) and any(row[len(header) :]):
                if not body_last:
                    raise csv.Error("it has more cells than the header")
                row[len(header) - 1 :] = [separator.join(row[len(header) - 1 :])]
            record: dict[str, object] = dict(zip(header, row, strict=False))
            yield _field(record, _TITLE_NAMES), _field(record, _BODY_NAMES)
    except csv.Error as error:
        raise CharlmError(
            f"Cannot read line {above + rows.line_num} of {file.path.name}: {error}."
        ) from None


def _from_text(text: str, dropped: Counter[str]) -> tuple[str, Titled]:
    blocks: list[list[str]] = [[]]
    for line in map(str.strip, text.split("\n")):
        if not line:
            blocks.append([])
        elif is_site_line(line) or line.startswith("#"):
            dropped["lines that are not verse"] += 1
        else:
            blocks[-1].append(line)
    blocks = [block for block in blocks if block]
    lines = [line for block in blocks for line in block]
    if not lines:
        return "empty", []

    titled = [_TITLED.fullmatch(line) for line in lines]
    if sum(len(match[2]) >= 10 for match in titled if match) > len(lines) / 2:
        poems = [(m[1], m[2]) if m else ("", line) for m, line in zip(titled, lines, strict=True)]
        return "title:poem", _only_verse(poems, dropped)
    if _are_poems(blocks):
        return "blocks between blank lines", _only_verse(map(_from_block, blocks), dropped)
    if sum(not _is_verse(line) for line in lines) > len(lines) / 20:
        return "poems under their titles", _only_verse(map(_from_block, _at_titles(lines)), dropped)
    couplets = median(len(_MARK.findall(line)) for line in lines) == 2
    layout = "a couplet a line" if couplets else "a poem a line"
    return layout, _only_verse((("", line) for line in lines), dropped)


def _is_verse(line: str) -> bool:
    if _MARK.search(line.lstrip("0123456789. ")):
        return True
    parts = line.split()  # lines with spaces for marks
    return len(parts) > 1 and len(set(map(len, parts))) == 1 and len(parts[0]) >= 4


def _are_poems(blocks: list[list[str]]) -> bool:
    """Whether blank lines part poems, or are only blank rows in a file of one poem a line."""
    sizes = sorted(len(block) for block in blocks for _ in block)
    if len(blocks) < 2 or not 1 < median(sizes) <= _MAX_BLOCK:
        return False
    lines = [line for block in blocks for line in block]
    partial = sum(len(_MARK.findall(line)) < 4 or line[-1] in "，," for line in lines)
    return partial > len(lines) / 6


def _at_titles(lines: list[str]) -> Iterator[list[str]]:
    block: list[str] = []
    for line in lines:
        if block and _is_verse(block[-1]) and not _is_verse(line):
            yield block
            block = []
        block.append(line)
    yield block


def _from_block(block: list[str]) -> tuple[str, str]:
    """The lines above the verse are a title and an author."""
    first = next((i for i, line in enumerate(block) if _is_verse(line)), None)
    if first is not None:
        return block[0] if first else "", _join(block[first:])
    verse = [line for line in block if len(line) == len(block[-1])]  # no marks at all
    verse = verse[len(verse) % 2 :]
    return block[0] if len(verse) < len(block) else "", " ".join(verse)


def _only_verse(poems: Titled, dropped: Counter[str]) -> Titled:
    for title, body in poems:
        if _is_verse(body) or (title and body):
            yield title, body
        else:
            dropped["lines that are not verse"] += 1
