"""The special symbols, and the prefixes that training and generation both start from.

poem:   <七绝> theme… <body> text
novel:  <novel> or <book:水浒传>, then text, with <chapter> before each heading
lines:  <end> text <end>
"""

import re

from charlm.model.vocab import UNKNOWN_ID, Vocab
from charlm.prosody.forms import Form

OTHER_SHAPE = "<杂体>"
BODY = "<body>"
NOVEL = "<novel>"
CHAPTER = "<chapter>"
END = "<end>"
PARAGRAPH = "\n"
NOVEL_LEAD = "。" + PARAGRAPH
HEADING = re.compile(
    r"(?m)^第 ?([\d〇零一二两兩三四五六七八九十廿百千]{1,8}) ?[回章](?:[ ：][^。！？“\n]{0,40}|\w{8,20})?$"
)
MAX_THEME = 12

# A model may lack any other: it declares its forms and styles by having their symbols.
REQUIRED = {"poem": [OTHER_SHAPE, BODY], "novel": [NOVEL, CHAPTER], "lines": [END]}

_BOOK = "<book:"


def form_symbol(form: Form) -> str:
    return f"<{form.name}>"


def book_symbol(book: str) -> str:
    return f"{_BOOK}{book}>"


def books(vocab: Vocab) -> list[str]:
    return [symbol[len(_BOOK) : -1] for symbol in vocab.symbols if symbol.startswith(_BOOK)]


def poem_prefix(vocab: Vocab, form: Form | None, theme: str = "") -> list[int]:
    known = [token for token in vocab.encode(theme[:MAX_THEME]) if token != UNKNOWN_ID]
    symbols = vocab.symbol_ids
    shape = form_symbol(form) if form and form_symbol(form) in symbols else OTHER_SHAPE
    return [symbols[shape], *known, symbols[BODY]]


def novel_prefix(vocab: Vocab, book: str | None = None) -> list[int]:
    return [vocab.symbol_ids[book_symbol(book) if book else NOVEL]]


def novel_opening(vocab: Vocab, text: str) -> list[int]:
    """As after a paragraph. Training windows begin anywhere, so a first word would look cut off."""
    tokens = vocab.encode(NOVEL_LEAD)
    for line in text.splitlines(keepends=True):
        tokens += [vocab.symbol_ids[CHAPTER]] * bool(HEADING.match(line)) + vocab.encode(line)
    return tokens


def line_prefix(vocab: Vocab) -> list[int]:
    return [vocab.symbol_ids[END]]
