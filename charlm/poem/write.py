"""`write_poem`: lay out the request, decode a batch of candidates, and choose."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from charlm.decode.sampler import Sampling, choose_seed
from charlm.model.load import Model
from charlm.model.prefix import poem_prefix
from charlm.poem.patterned import TuneRules
from charlm.poem.regulated import RegulatedRules
from charlm.poem.request import MAX_TYPED, Layout, lay_out
from charlm.poem.rules import Read, Rules
from charlm.poem.search import search
from charlm.poem.spelling import spell
from charlm.poem.theme import own_theme, read_theme
from charlm.prosody.books import PINGSHUI, RhymeBook, book_named, chosen_book
from charlm.prosody.checker import check_poem
from charlm.prosody.entries import PING
from charlm.prosody.forms import Form
from charlm.prosody.identify import book_for
from charlm.prosody.meters import Tune
from charlm.prosody.rules import Weight
from charlm.prosody.scansion import scheme_name
from charlm.prosody.verdict import describe
from charlm.text.errors import check_switch, check_text, check_whole
from charlm.text.said import Said, chinese
from charlm.text.script import BLANK, output_script

CANDIDATES, MAX_CANDIDATES = 32, 128
POEM_SAMPLING = Sampling(temperature=0.6)
RUNNERS_UP = 7


@dataclass(frozen=True)
class Poem:
    text: str
    lines: list[str]  # without punctuation
    stanzas: list[str]  # a 诗 has one
    form: str
    rhyme: str | None  # None for a free poem that is not regulated
    rhyme_book: str
    scheme: str | None
    scheme_name: str | None
    theme: str  # as far as the model could use it, or the one that it chose itself
    seed: int
    notices: list[str]
    runners_up: list[str]  # the next best candidates

    def __str__(self) -> str:
        return self.text

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def write_poem(
    model: Model,
    opening: str = "",
    *,
    form: str | None = None,
    acrostic: str = "",
    theme: str = "",
    rhyme: str = "",
    rhyme_book: str | None = None,
    template: str = "",
    free: bool = False,
    script: str | None = None,
    candidates: int = CANDIDATES,
    temperature: float = POEM_SAMPLING.temperature,
    top_k: int = POEM_SAMPLING.top_k,
    top_p: float = POEM_SAMPLING.top_p,
    penalty: float = POEM_SAMPLING.penalty,
    seed: int | None = None,
) -> Poem:
    """Write a regulated poem, or a 词. Typed characters are always kept, in place and as typed."""
    model.require("poem")
    sampling, seed = Sampling(temperature, top_k, top_p, penalty), choose_seed(seed)
    candidates = check_whole(Said("candidates", "候选数"), candidates, 1, MAX_CANDIDATES)
    free = check_switch("free", free)
    layout = lay_out(form, opening, acrostic, template)
    conditioning, theme_notices = read_theme(model, theme)
    rhyme = check_text(Said("The rhyme", "韵"), rhyme, MAX_TYPED).strip()
    book = chosen_book(rhyme_book) or book_named(rhyme) or PINGSHUI
    rhyme = "" if book_named(rhyme) is book else rhyme  # 新韵 is a book, and not the group of 新
    chosen, shape, typed = layout.form, layout.form.shape, layout.characters
    rules: Rules | None
    if isinstance(chosen, Form):
        asked = book.rhyme_group(rhyme, PING) if rhyme else None
        rules = None if free else RegulatedRules(model, chosen, typed, book, asked)
    else:
        book, (tone, *_) = book_for(Tune(chosen), book), chosen.pattern.slots[0].values()
        asked = book.rhyme_group(rhyme, tone) if rhyme else None
        rules = None if free else TuneRules(model, chosen, typed, book, asked)
    spelling = output_script(script, typed + (theme or ""), model.config.script)
    notices, rng = layout.notices + theme_notices, np.random.default_rng(seed)
    conditioning = conditioning or own_theme(model, typed, seed)

    prefix = poem_prefix(model.vocab, chosen if isinstance(chosen, Form) else None, conditioning)
    ranked = search(model, shape, typed, rules, prefix, conditioning, candidates, sampling, rng)
    best, *others = (
        spell(model, shape, text, typed, spelling, rules) for text in ranked[: 1 + RUNNERS_UP]
    )

    group = scheme = None
    if rules:
        read = rules.read(best)
        groups, scheme = dict.fromkeys(read.groups[at] for at in sorted(read.groups)), read.scheme
        group = "、".join(book.groups[one] for one in groups)
        notices += [
            *shortfalls(shape.split(best), read, book),
            *_other_rhyme(typed, read, book, asked),
        ]
    else:
        if (verdict := check_poem(best, form=shape.name, rhyme_book=book.name)).regulated:
            group, scheme = verdict.rhyme, verdict.scheme
        if rhyme:
            notices.append(
                Said("A free poem keeps no rhyme, so the rhyme was not used.", "不拘格律时不限韵。")
            )

    return Poem(
        "".join(shape.punctuated(best)),
        shape.split(best),
        _stanzas(layout, best),
        shape.name,
        group,
        book.name,
        scheme,
        scheme and scheme_name(scheme, shape.lengths[0], PING),
        conditioning,
        seed,
        notices,
        ["".join(shape.punctuated(text)) for text in others],
    )


def _stanzas(layout: Layout, characters: str) -> list[str]:
    lines = layout.form.shape.punctuated(characters)
    if isinstance(layout.form, Form):
        return ["".join(lines)]
    clauses = zip(lines, layout.form.pattern.clauses, strict=True)
    return "".join(line + " " * clause.ends_stanza for line, clause in clauses).split()


def shortfalls(lines: list[str], read: Read, book: RhymeBook) -> Iterator[str]:
    """Where the user's own characters stood in the way."""
    for found in read.found:
        if found.rule.weight is Weight.FAULT:
            fault = describe(found, lines, read.sounds[found.place], book).message
            yield Said(
                f"Kept as typed, though it does not scan: {fault}",
                f"照录原字，但不合律：{chinese(fault)}",
            )
    pairs = zip("".join(lines), read.sounds, strict=True)
    if unlisted := "、".join(character for character, sound in pairs if not sound):
        yield Said(
            f"The rhyme book lacks {unlisted}, whose tone is unchecked.",
            f"韵书未收“{unlisted}”，平仄未经核对。",
        )


def _other_rhyme(typed: str, read: Read, book: RhymeBook, asked: int | None) -> Iterator[str]:
    if asked is not None and asked != (group := read.groups[min(read.groups)]):
        given = "、".join(typed[at] for at in sorted(read.groups) if typed[at] != BLANK)
        why = (
            Said(f"the typed {given}", f"所给的“{given}”")
            if given
            else Said("this model", "此模型")
        )
        yield Said(
            f"The poem rhymes in {book.groups[group]}, since {why} cannot rhyme in {book.groups[asked]}.",
            f"{why.chinese}押不了{book.groups[asked]}，改押{book.groups[group]}。",
        )
