"""`write_poem`: lay out the request, decode a batch of candidates, and choose."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from charlm.decode.sampler import Sampling, choose_seed
from charlm.model.load import Model
from charlm.poem.lexicon import lexicon_of
from charlm.poem.request import MAX_TYPED, Layout, lay_out
from charlm.poem.search import search
from charlm.poem.spelling import spell
from charlm.poem.theme import read_theme
from charlm.prosody.books import PINGSHUI, RhymeBook, book_named, chosen_book
from charlm.prosody.checker import check_poem
from charlm.prosody.costs import UNASKED_RHYME, Costs
from charlm.prosody.entries import PING
from charlm.prosody.forms import punctuate
from charlm.prosody.rules import Weight
from charlm.prosody.scansion import Scan, Scansion, scheme_name
from charlm.prosody.verdict import describe
from charlm.text.errors import CharlmError, check_switch, check_text, check_whole
from charlm.text.said import Said, chinese
from charlm.text.script import BLANK, Script, output_script

CANDIDATES, MAX_CANDIDATES = 32, 128
POEM_SAMPLING = Sampling(temperature=0.6)
_RUNNERS_UP = 7


@dataclass(frozen=True)
class Poem:
    text: str
    lines: list[str]  # without punctuation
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
    """Write a regulated poem. Typed characters are always kept, in place and as typed."""
    model.require("poem")
    sampling, seed = Sampling(temperature, top_k, top_p, penalty), choose_seed(seed)
    candidates = check_whole(Said("candidates", "候选数"), candidates, 1, MAX_CANDIDATES)
    free = check_switch("free", free)
    layout = lay_out(form, opening, acrostic, template)
    conditioning, theme_notices = read_theme(model, theme)
    rhyme = check_text(Said("The rhyme", "韵"), rhyme, MAX_TYPED).strip()
    book = chosen_book(rhyme_book) or book_named(rhyme) or PINGSHUI
    rhyme = "" if book_named(rhyme) is book else rhyme  # 新韵 is a book, and not the group of 新
    asked = book.ping_group(rhyme) if rhyme else None
    spelling = output_script(script, layout.characters + (theme or ""), model.config.script)
    notices, rng = layout.notices + theme_notices, np.random.default_rng(seed)
    if (
        (themes := model.config.offers.themes)
        and not conditioning
        and not layout.characters.strip(BLANK)
    ):
        conditioning = themes[seed % len(themes)]  # a poem needs an occasion

    group_costs = None if free else _group_costs(model, layout, book, asked)
    scansion = (
        None if free else Scansion(layout.form, layout.characters, book, group_costs=group_costs)
    )
    rows = 1 if sampling.temperature == 0 or sampling.top_k == 1 else candidates
    ranked = search(model, layout, scansion, conditioning, rows, sampling, rng)[: 1 + _RUNNERS_UP]
    best, *others = (_spelled(layout, text, spelling, model, book, group_costs) for text in ranked)

    group = scheme = None
    if free:
        if (verdict := check_poem(best, form=layout.form.name, rhyme_book=book.name)).regulated:
            group, scheme = verdict.rhyme, verdict.scheme
        if rhyme:
            notices.append(
                Said("A free poem keeps no rhyme, so the rhyme was not used.", "不拘格律时不限韵。")
            )
    else:
        final = Scansion(layout.form, best, book, group_costs=group_costs, typed=layout.characters)
        reading = final.scan()
        group, scheme = book.groups[reading.group], reading.scheme
        notices += _shortfalls(layout, final, reading, asked)

    lines = layout.form.split(best)
    runners_up = [punctuate(layout.form.split(text)) for text in others]
    return Poem(
        punctuate(lines),
        lines,
        layout.form.name,
        group,
        book.name,
        scheme,
        scheme and scheme_name(scheme, layout.form.length, PING),
        conditioning,
        seed,
        notices,
        runners_up,
    )


def _shortfalls(layout: Layout, final: Scansion, reading: Scan, asked: int | None) -> Iterator[str]:
    """Where the user's own characters stood in the way."""
    book, lines = final.book, layout.form.split(final.characters)
    for found in reading.found:
        if found.rule.weight is Weight.FAULT:
            fault = describe(found, lines, final.sounds[found.place], book).message
            yield Said(
                f"Kept as typed, though it does not scan: {fault}",
                f"照录原字，但不合律：{chinese(fault)}",
            )
    if unlisted := "、".join(
        c for c, sound in zip(final.characters, final.sounds, strict=True) if not sound
    ):
        yield Said(
            f"The rhyme book lacks {unlisted}, whose tone is unchecked.",
            f"韵书未收“{unlisted}”，平仄未经核对。",
        )
    if asked is not None and asked != reading.group:
        endings = layout.characters[layout.form.length - 1 :: layout.form.length]
        typed = "、".join((endings[0] + endings[1::2]).replace(BLANK, ""))
        why = (
            Said(f"the typed {typed}", f"所给的“{typed}”")
            if typed
            else Said("this model", "此模型")
        )
        yield Said(
            f"The poem rhymes in {book.groups[reading.group]}, since {why} cannot rhyme in {book.groups[asked]}.",
            f"{why.chinese}押不了{book.groups[asked]}，改押{book.groups[reading.group]}。",
        )


def _group_costs(model: Model, layout: Layout, book: RhymeBook, asked: int | None) -> Costs:
    """Rules out the groups in which the model knows too few characters to finish a poem."""
    lexicon = lexicon_of(model.vocab, book)
    enough = lexicon.rhymes.sum(1) > layout.form.lines // 2
    only_ze = lexicon.tones[:, 1] & ~lexicon.tones[:, PING]
    if not enough.any() or not only_ze.any():
        raise CharlmError(
            f"{model.name} knows too few characters to rhyme; ask for a free poem.",
            "此模型识字太少，无法押韵；请选“不拘格律”。",
        )
    costs = np.full(len(book.groups), np.inf)
    for group in np.flatnonzero(enough):
        costs[group] = UNASKED_RHYME * (asked not in (None, group))
    return costs


def _spelled(
    layout: Layout,
    written: str,
    script: Script | None,
    model: Model,
    book: RhymeBook,
    group_costs: Costs | None,
) -> str:
    form, typed = layout.form, layout.characters
    as_typed = "".join(w if t == BLANK else t for w, t in zip(written, typed, strict=True))
    if script == model.config.script:
        return as_typed
    rhymes = {}
    if group_costs is not None:
        scan = Scansion(form, as_typed, book, group_costs=group_costs, typed=typed).scan()
        rhymes = dict.fromkeys(scan.rhymes, scan.group)
    return spell(form, written, typed, script, rhymes, book)
