"""What a kind of text must say of itself, and what the kinds do alike."""

import hashlib
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

import numpy as np

from charlm.model import prefix
from charlm.model.config import Kind
from charlm.model.load import Model
from charlm.model.seen import Prints, Seen, bloom_filter, fingerprints
from charlm.model.vocab import Ids, Mask, Vocab
from charlm.novel.write import continue_novel
from charlm.text.errors import CharlmError
from charlm.text.script import Script, to_script
from training.batches.rows import Epoch
from training.batches.sequences import Sequence, Tokens
from training.corpus.documents import Corpus, Document
from training.corpus.files import TextFile, read_files
from training.corpus.split import Split
from training.recipe import Recipe, Settings

CHUNK = 5000  # documents that are indexed at once
NOWHERE = Document("")
_RECITED_BYTES = 36  # twelve Chinese characters, or seven English words


class TextKind(ABC):
    name: ClassVar[Kind]
    noun: ClassVar[str]  # for its documents
    suffixes: ClassVar[set[str]]  # of the files in a folder that hold it
    chinese: ClassVar[bool] = True  # it is converted to one script, and learnt by the character
    defaults: ClassVar[Settings] = {"context": 128, "order": 3}

    # For the model card.
    does: ClassVar[str]
    limits: ClassVar[str]
    command: ClassVar[str] = "novel"
    call: ClassVar[str] = '"".join(charlm.continue_novel(model))'
    sampled: ClassVar[str] = "At the default settings."

    def read(self, paths: list[Path], encoding: str | None = None) -> Corpus:
        corpus = Corpus(self.noun)
        for file in read_files(paths, self.suffixes, encoding, corpus.dropped):
            try:
                layout, documents = self.read_file(file, corpus.dropped)
            except RecursionError:
                raise CharlmError(f"{file.path.name} is nested too deeply.") from None
            corpus.files[f"{file.encoding}, {layout}"] += 1
            corpus.documents += documents
        return corpus

    @abstractmethod
    def read_file(self, file: TextFile, dropped: Counter[str]) -> tuple[str, list[Document]]:
        """The name of its layout, and its documents."""

    def details(self, documents: list[Document]) -> dict[str, dict[str, int]]:
        """Counts that `inspect` shows for this kind alone."""
        return {}

    def in_script(self, documents: list[Document], script: Script | None) -> list[Document]:
        return [
            replace(d, text=to_script(d.text, script), title=to_script(d.title, script))
            for d in documents
        ]

    def distinct(self, documents: list[Document]) -> list[Document]:
        """Without repeats, and without what cleaning left empty."""
        first: dict[str, Document] = {}
        for document in documents:
            first.setdefault(document.text, document)
        return [document for text, document in first.items() if text]

    def to_learn(self, documents: list[Document], recipe: Recipe) -> list[Document]:
        """The last step before the split. It refuses a corpus that was plainly misread."""
        return documents

    @abstractmethod
    def split(self, documents: list[Document]) -> Split: ...

    def to_validate(self, documents: list[Document], recipe: Recipe) -> list[Document]:
        """Those of the held-back documents that choose the best weights."""
        return documents

    @abstractmethod
    def passages(self, document: Document) -> list[str]:
        """The pieces by which a text is recognised."""

    def passage_prints(self, documents: list[Document]) -> tuple[Prints, Ids]:
        """Every passage's fingerprint, and the index of its document."""
        prints = [np.empty(0, dtype=np.uint64)]
        sizes: list[int] = []
        for start in range(0, len(documents), CHUNK):
            chunk = [self.passages(document) for document in documents[start : start + CHUNK]]
            prints.append(fingerprints([passage for found in chunk for passage in found]))
            sizes += map(len, chunk)
        return np.concatenate(prints), np.repeat(np.arange(len(documents)), sizes)

    def index(self, documents: list[Document]) -> Seen:
        return Seen([bloom_filter(self.passage_prints(documents)[0], bits_each=6)])

    def symbols(self, documents: list[Document]) -> list[str]:
        return prefix.REQUIRED[self.name]

    def whole_text(self, document: Document) -> str:
        """All of it that is learnt."""
        return document.text

    @abstractmethod
    def sequences(self, documents: list[Document], vocab: Vocab) -> Iterator[Sequence]: ...

    @abstractmethod
    def epoch(
        self,
        texts: list[Sequence],
        vocab: Vocab,
        recipe: Recipe,
        number: int,
        rng: np.random.Generator,
    ) -> Epoch: ...

    def scored(self, documents: list[Document], tokens: Tokens, vocab: Vocab) -> Mask:
        """Which of the documents' tokens count towards a held-out loss."""
        return np.ones(len(tokens), dtype=bool)

    @abstractmethod
    def sample(self, model: Model, seed: int, start: Document = NOWHERE) -> str:
        """It opens as `start` does and is in its style, or else opens with a fixed prompt."""

    def recites(self, sample: str, documents: list[Document]) -> bool:
        """Whether it holds a whole document, a line of verse, or a long span of the documents."""
        if any(len(d.text) >= 4 and d.text in sample for d in documents):
            return True
        data, size = sample.encode(), _RECITED_BYTES
        spans = {data[i : i + size].decode(errors="ignore") for i in range(len(data) - size + 1)}
        text = "\n".join(document.text for document in documents)
        return any(piece in text for piece in (*spans, *self.passages(Document(sample))))

    def write_as_served(self, model: Model) -> str:
        return self.sample(model, 0)


def digest(text: str) -> str:
    """For a long passage, of which a fingerprint would take in only the beginning."""
    return hashlib.sha256(text.encode()).hexdigest()


def prose_sample(model: Model, opening: str, seed: int, style: str = "") -> str:
    script = model.config.script
    pieces = continue_novel(model, opening, length=60, style=style, script=script, seed=seed)
    return opening + "".join(pieces).replace("\n", " ")
