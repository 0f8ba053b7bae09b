"""Files of poems: JSON, tables, and the usual layouts of plain text."""

from collections import Counter

from charlm.text.errors import CharlmError
from charlm.text.script import HAN
from training.corpus.clean import without_notes
from training.corpus.documents import Document
from training.corpus.files import TextFile
from training.corpus.poems.layouts import from_text
from training.corpus.poems.structured import from_json, from_table
from training.corpus.poems.verse import clean_verse, without_markup
from training.corpus.records import is_json, read_json


def read_poems(file: TextFile, dropped: Counter[str]) -> tuple[str, list[Document]]:
    if is_json(file):
        layout, poems = "JSON", from_json(read_json(file))
    elif (table := from_table(file)) is not None:
        layout, poems = "table", table
    elif file.path.suffix.lower() == ".csv":
        raise CharlmError(
            f"{file.path.name} has no header that names the poems' column; "
            "call that column 内容 or content."
        )
    else:
        layout, poems = from_text(without_markup(file.text), dropped)
    documents = []
    for title, body in poems:
        if body.strip():
            text, title = clean_verse(body, dropped), without_notes(without_markup(title))[0]
            documents.append(Document(text if HAN.search(text) else "", title.strip()))
        else:
            dropped["entries with no poem"] += 1
    return layout, documents
