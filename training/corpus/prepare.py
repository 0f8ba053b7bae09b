"""Documents made ready for one model: its script, no repeats, and a split that does not leak."""

import hashlib
import re
from dataclasses import dataclass, replace
from itertools import cycle, groupby, islice

import numpy as np

from charlm.config import Kind
from charlm.poem.forms import form_of, punctuate
from charlm.script import Script, to_script
from charlm.seen import Prints, Seen, bloom_filter, fingerprints
from charlm.vocab import Ids
from training.corpus.documents import Document, count_characters
from training.corpus.poems import verse_lines

_VALIDATION_SHARE = 0.05
_MAX_VALIDATION = 60_000  # characters: enough for two decimals, and quick
_CHUNK = 5000  # documents
_SENTENCE = re.compile(r"[^。！？!?\n“”]{14,}")


@dataclass(frozen=True)
class Split:
    training: list[Document]
    validation: list[Document]

    def digest(self) -> str:
        digest = hashlib.sha256()
        for document in self.training + self.validation:
            digest.update(f"{document.title}\0{document.text}\0".encode())
        return digest.hexdigest()


def in_script(documents: list[Document], kind: Kind, script: Script | None) -> list[Document]:
    """Also gives poems of the four shapes the punctuation that generation forces."""
    converted = []
    for document in documents:
        title, text = to_script(document.title, script), to_script(document.text, script)
        if kind == "poem" and form_of(lines := verse_lines(text)):
            text = punctuate(lines)
        converted.append(Document(text, title, document.book))
    return converted


def distinct(documents: list[Document], kind: Kind) -> list[Document]:
    """Without repeats, and without what cleaning left empty."""
    if kind == "lines":  # how often a sentence occurs is part of what is learnt
        return documents
    first: dict[str, Document] = {}
    for document in documents:
        first.setdefault(document.text, document)
    return [document for text, document in first.items() if text]


def couplets_joined(poems: list[Document]) -> list[Document]:
    """A file of a couplet a line marks no poems. Runs of couplets then stand in for the four forms.

    Otherwise the model would never see a third line.
    """

    def shape(poem: Document) -> list[int]:
        return [] if poem.title else [len(line) for line in verse_lines(poem.text)]

    if sum(poem.text.count("。") == 1 and not poem.title for poem in poems) < len(poems) / 2:
        return poems
    joined: list[Document] = []
    sizes = cycle((4, 2))
    for lengths, run in groupby(poems, key=shape):
        if lengths not in ([5, 5], [7, 7]):
            joined += run
            continue
        while couplets := list(islice(run, next(sizes))):
            joined.append(Document("".join(couplet.text for couplet in couplets)))
    return joined


def passages(document: Document, kind: Kind) -> list[str]:
    """The pieces by which a text is recognised: lines of verse, or long sentences."""
    if kind == "poem":
        return [line for line in verse_lines(document.text) if len(line) >= 4]
    sentences = _SENTENCE.findall(document.text) if kind == "novel" else [document.text]
    # A digest, because a fingerprint takes in only the beginning of a long text.
    return [hashlib.sha256(sentence.encode()).hexdigest() for sentence in sentences]


def passage_prints(documents: list[Document], kind: Kind) -> tuple[Prints, Ids]:
    """Every passage's fingerprint, and the index of its document."""
    prints = [np.empty(0, dtype=np.uint64)]
    sizes: list[int] = []
    for start in range(0, len(documents), _CHUNK):
        chunk = [passages(document, kind) for document in documents[start : start + _CHUNK]]
        prints.append(fingerprints([passage for found in chunk for passage in found]))
        sizes += map(len, chunk)
    return np.concatenate(prints), np.repeat(np.arange(len(documents)), sizes)


def split(documents: list[Document], kind: Kind) -> Split:
    """The same for every seed, so that runs on one corpus can be compared."""
    total = count_characters(documents)
    share = min(_VALIDATION_SHARE, _MAX_VALIDATION / total)
    if kind == "novel":
        return _split_books(documents, share)
    groups = _near_duplicates(documents) if kind == "poem" else _duplicates(documents)
    sizes = np.bincount(groups, [len(document.text) for document in documents])
    order = np.random.default_rng(0).permutation(np.flatnonzero((sizes > 0) & (sizes <= total / 4)))
    order = order[sizes[order] <= max(share * total / 4, sizes[order].min(initial=total))]
    held = np.isin(groups, order[: 1 + np.searchsorted(sizes[order].cumsum(), share * total)])
    return Split(
        [document for document, out in zip(documents, held, strict=True) if not out],
        [document for document, out in zip(documents, held, strict=True) if out],
    )


def _duplicates(documents: list[Document]) -> Ids:
    first: dict[str, int] = {}
    return np.array([first.setdefault(d.text, i) for i, d in enumerate(documents)])


def _near_duplicates(poems: list[Document]) -> Ids:
    """A group number for each poem. Poems that share a line, even through others, share a group."""
    prints, owners = passage_prints(poems, "poem")
    _, first, line = np.unique(prints, return_index=True, return_inverse=True)
    groups = list(range(len(poems)))

    def root(poem: int) -> int:
        while groups[poem] != poem:
            groups[poem] = groups[groups[poem]]
            poem = groups[poem]
        return poem

    earlier = owners[first][line]
    for a, b in zip(
        owners[earlier != owners].tolist(), earlier[earlier != owners].tolist(), strict=True
    ):
        groups[root(a)] = root(b)
    return np.array([root(poem) for poem in range(len(poems))])


def _split_books(chapters: list[Document], share: float) -> Split:
    """The end of each book is held out, from the start of a sentence."""
    result = Split([], [])
    for _, group in groupby(chapters, key=lambda chapter: chapter.book):
        book = list(group)
        left = round(count_characters(book) * (1 - share))
        for chapter in book:
            cut = min(max(left, 0), len(chapter.text))
            if (
                0 < cut < len(chapter.text)
                and (end := chapter.text.rfind("。", max(cut - 200, 0), cut)) > 0
            ):
                cut = end + 1
            if cut:
                result.training.append(replace(chapter, text=chapter.text[:cut]))
            if rest := chapter.text[cut:].lstrip("\n"):
                result.validation.append(Document(rest, "" if cut else chapter.title, chapter.book))
            left -= len(chapter.text)
    return result


def index(documents: list[Document], kind: Kind) -> Seen:
    # A false claim only bars an innocent line, so lines get few bits: about 6% are claimed.
    lines = bloom_filter(passage_prints(documents, kind)[0], bits_each=6)
    return Seen([lines], [bloom_filter(_words(documents), bits_each=10)] if kind == "poem" else [])


def _words(poems: list[Document]) -> Prints:
    """Pairs of characters that occur too often to be chance neighbours, as 手机 is in 信手机锋."""
    pairs = []
    for start in range(0, len(poems), _CHUNK):
        text = "\n".join(f"{p.title}\n{p.text}" for p in poems[start : start + _CHUNK])
        points = np.frombuffer(text.encode("utf-32-le"), dtype=np.uint32)
        han = points >= 0x3400
        han &= (points < 0xFF00) | (points > 0xFFFF)
        pairs.append(np.stack([points[:-1], points[1:]], 1)[han[:-1] & han[1:]].view(np.uint64))
    words, counts = np.unique(np.concatenate(pairs), return_counts=True)
    return fingerprints(words[counts > counts.sum() / 2_000_000].view("U2").tolist())
