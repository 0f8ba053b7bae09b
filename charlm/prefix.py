"""The special symbols, and the prefixes that training and generation both start from.

poem:   <七绝> theme… <body> text
novel:  <novel> or <book:水浒传>, then text, with <chapter> before each heading
lines:  <end> text <end>
"""

from collections.abc import Iterable

from charlm.config import Kind
from charlm.poem.forms import FORMS, Form
from charlm.vocab import UNKNOWN_ID, Vocab

OTHER_SHAPE = "<杂体>"
BODY = "<body>"
NOVEL = "<novel>"
CHAPTER = "<chapter>"
END = "<end>"
PARAGRAPH = "\n"
MAX_THEME = 12

_BOOK = "<book:"


def symbols(kind: Kind, books: Iterable[str] = ()) -> list[str]:
    if kind == "poem":
        return [*(f"<{name}>" for name in FORMS), OTHER_SHAPE, BODY]
    if kind == "novel":
        return [NOVEL, CHAPTER, *(f"{_BOOK}{book}>" for book in books)]
    return [END]


def books(vocab: Vocab) -> list[str]:
    return [symbol[len(_BOOK) : -1] for symbol in vocab.symbols if symbol.startswith(_BOOK)]


def poem_prefix(vocab: Vocab, form: Form | None, theme: str = "") -> list[int]:
    known = [token for token in vocab.encode(theme[:MAX_THEME]) if token != UNKNOWN_ID]
    shape = f"<{form.name}>" if form else OTHER_SHAPE
    return [vocab.symbol_ids[shape], *known, vocab.symbol_ids[BODY]]


def novel_prefix(vocab: Vocab, book: str | None = None) -> list[int]:
    return [vocab.symbol_ids[f"{_BOOK}{book}>" if book else NOVEL]]


def novel_opening(vocab: Vocab, text: str) -> list[int]:
    """As after a paragraph. Training windows begin anywhere, so a first word would look cut off."""
    return vocab.encode("。" + PARAGRAPH + text)


def line_prefix(vocab: Vocab) -> list[int]:
    return [vocab.symbol_ids[END]]
