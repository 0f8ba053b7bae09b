"""Poems of any shape, each learnt under its form and often a theme."""

import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle, groupby, islice
from typing import ClassVar

import numpy as np

from charlm.model import prefix
from charlm.model.load import Model
from charlm.model.seen import Prints, Seen, bloom_filter, fingerprints
from charlm.model.vocab import Mask, Vocab
from charlm.poem.write import write_poem
from charlm.prosody.forms import FORMS, form_of, punctuate
from charlm.text.errors import CharlmError
from charlm.text.script import HAN, Script
from training.batches.rows import Epoch, cut, packed_epoch
from training.batches.sequences import Sequence, Tokens, as_tokens
from training.batches.themes import drawn_theme
from training.corpus.documents import Document
from training.corpus.files import TextFile
from training.corpus.poems import read_poems
from training.corpus.poems.verse import verse_lines
from training.corpus.split import Split, near_duplicates, split_groups
from training.kinds.base import CHUNK, NOWHERE, TextKind
from training.recipe import Recipe

log = logging.getLogger(__name__)

_LINES_OF_A_WORD = 8
_FEWEST_IN_FORM = 0.05  # of the poems; with fewer, the file was most likely misread


class Poems(TextKind):
    name = "poem"
    noun = "poems"
    suffixes: ClassVar = {".txt", ".md", ".json", ".jsonl", ".csv", ".tsv"}

    does = "writes classical Chinese poems: 七绝, 五绝, 七律 and 五律"
    limits = (
        "charlm's decoder guarantees tone and rhyme, not sense: a poem may wander, force a "
        "rhyme or lean on stock phrases, and 对仗 is likely at best. No line is one of the corpus, but "
        "a line may differ from one by a single character."
    )
    command = "poem"
    call = "charlm.write_poem(model).text"
    sampled = "At the default settings, with no help from the rules of tone and rhyme."

    def read_file(self, file: TextFile, dropped: Counter[str]) -> tuple[str, list[Document]]:
        return read_poems(file, dropped)

    def details(self, documents: list[Document]) -> dict[str, dict[str, int]]:
        forms = (form_of(verse_lines(poem.text)) for poem in documents)
        return {"forms": dict(Counter(f.name if f else "other" for f in forms).most_common())}

    def in_script(self, documents: list[Document], script: Script | None) -> list[Document]:
        """Also gives poems of the known forms the punctuation that generation forces."""
        poems = super().in_script(documents, script)
        for i, poem in enumerate(poems):
            if form_of(lines := verse_lines(poem.text)):
                poems[i] = replace(poem, text=punctuate(lines))
        return poems

    def to_learn(self, documents: list[Document], recipe: Recipe) -> list[Document]:
        if len(joined := _couplets_joined(documents)) < len(documents):
            log.info("Joined runs of couplets into poems of four and eight lines.")
        in_form = sum(bool(form_of(verse_lines(poem.text))) for poem in joined)
        if in_form < _FEWEST_IN_FORM * len(joined) and not recipe.any_shape:
            read = " / ".join(poem.text[:60] for poem in joined[:3])
            raise CharlmError(
                f"Only {in_form:,} of {len(joined):,} poems have a known form ({', '.join(FORMS)}), so "
                f"the text may have been misread. It was read as: {read} (if that is right, add --any-shape)."
            )
        return joined

    def split(self, documents: list[Document]) -> Split:
        groups = near_duplicates(len(documents), *self.passage_prints(documents))
        return split_groups(documents, groups)

    def to_validate(self, documents: list[Document], recipe: Recipe) -> list[Document]:
        """Shapes in the shares that are learnt last, or those left out would choose the weights."""
        other_shapes = 0 if recipe.other_epochs else recipe.other_shapes
        draws = np.random.default_rng(0).random(len(documents))
        kept = zip(documents, draws < other_shapes, strict=True)
        return [p for p, drawn in kept if drawn or form_of(verse_lines(p.text))] or documents

    def passages(self, document: Document) -> list[str]:
        return [line for line in verse_lines(document.text) if len(line) >= 4]

    def index(self, documents: list[Document]) -> Seen:
        words = bloom_filter(_common_words(documents), bits_each=10)
        return replace(super().index(documents), common_words=[words])

    def symbols(self, documents: list[Document]) -> list[str]:
        return [*map(prefix.form_symbol, FORMS.values()), *super().symbols(documents)]

    def sequences(self, documents: list[Document], vocab: Vocab) -> Iterator[Sequence]:
        prefixes = {form: prefix.poem_prefix(vocab, form) for form in (None, *FORMS.values())}
        for poem in documents:
            form = form_of(verse_lines(poem.text))
            yield Sequence(prefixes[form], as_tokens(vocab.encode(poem.text)), poem, form)

    def epoch(
        self,
        texts: list[Sequence],
        vocab: Vocab,
        recipe: Recipe,
        number: int,
        rng: np.random.Generator,
    ) -> Epoch:
        pieces = []
        other_shapes = 0 if 0 < recipe.other_epochs <= number else recipe.other_shapes
        for text in (texts[i] for i in rng.permutation(len(texts))):
            if text.form or rng.random() < other_shapes:
                lines = verse_lines(text.source.text)
                theme = drawn_theme(text.source.title, lines, rng)
                opening = prefix.poem_prefix(vocab, text.form, theme)
                pieces += cut(opening, text.tokens, recipe.row_width, 2 * len(lines[0]) + 2)
        return packed_epoch(pieces, recipe, rng)

    def scored(self, documents: list[Document], tokens: Tokens, vocab: Vocab) -> Mask:
        """The Han characters."""
        return np.array([bool(HAN.match(c)) for poem in documents for c in poem.text])

    def sample(self, model: Model, seed: int, start: Document = NOWHERE) -> str:
        """The model's own work, with no tone or rhyme masks, and not chosen from several."""
        opening, script = "".join(HAN.findall(start.text[:2])) or "春", model.config.script
        return write_poem(model, opening, free=True, candidates=1, script=script, seed=seed).text

    def write_as_served(self, model: Model) -> str:
        return write_poem(model, seed=0).text


def _couplets_joined(poems: list[Document]) -> list[Document]:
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


def _common_words(poems: list[Document]) -> Prints:
    """Pairs of characters that are in too many different lines to be chance neighbours.

    手机 is a chance pair in 信手机锋. The rarer pairs of a small corpus would also give its lines away.
    """
    lines = list({line for poem in poems for line in (poem.title, *verse_lines(poem.text))})
    pairs = []
    for start in range(0, len(lines), 10 * CHUNK):
        text = "\n".join(lines[start : start + 10 * CHUNK])
        points = np.frombuffer(text.encode("utf-32-le"), dtype=np.uint32)
        han = points >= 0x3400
        han &= (points < 0xFF00) | (points > 0xFFFF)
        pairs.append(np.stack([points[:-1], points[1:]], 1)[han[:-1] & han[1:]].view(np.uint64))
    words, counts = np.unique(np.concatenate(pairs), return_counts=True)
    common = counts >= max(_LINES_OF_A_WORD, counts.sum() / 2_000_000)
    return fingerprints(words[common].view("U2").tolist())
