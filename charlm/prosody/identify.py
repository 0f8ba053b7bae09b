"""What a pasted text is: which part of it is verse, and by which meter that is to be judged."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from charlm.prosody.books import CILIN, PINGSHUI, RhymeBook
from charlm.prosody.entries import PING, ZE
from charlm.prosody.forms import FORMS, LONG_FORMS, Form, form_name, unknown_form
from charlm.prosody.meters import (
    CI,
    COUPLET,
    OLD_QUATRAIN,
    OLD_STYLE,
    ZE_RHYMED,
    Couplet,
    Judgement,
    Meter,
    OldStyle,
    Regulated,
    Tune,
)
from charlm.prosody.pasted import Pasted, read_pasted
from charlm.prosody.rules import Rule
from charlm.prosody.tunes import Match, Variant, tunes
from charlm.text.errors import CharlmError, check_text
from charlm.text.said import Said

MAX_PASTED = 2000
_WELL_KNOWN = 100  # uses of a variant, from which a draft with faults may be taken for it
_RHYME_RULES = (Rule.OFF_RHYME, Rule.FIRST_OFF_RHYME, Rule.SAME_RHYME)


class Identified(NamedTuple):
    pasted: Pasted
    meter: Meter
    book: RhymeBook
    judgement: Judgement


class Misshapen(NamedTuple):
    pasted: Pasted
    form: str | None  # what it was meant to be, if that can be told
    line: int  # from 0
    why: Said


def book_for(meter: Meter, asked: RhymeBook | None) -> RhymeBook:
    """词林正韵 is 平水韵 as 词 use it."""
    book = asked or PINGSHUI
    return CILIN if book is PINGSHUI and meter.kind == CI else book


def identify(
    text: object, form: object = None, book: RhymeBook | None = None
) -> Identified | Misshapen:
    ways = read_pasted(check_text(Said("The poem", "诗"), text, MAX_PASTED))
    name = form_name(check_text(Said("The form", "体裁"), form, 200))
    if not ways:
        raise CharlmError(
            "There is no poem to check: the text has no Chinese characters.",
            "没有可检查的诗：文中没有汉字。",
        )
    finder = _Finder(book)
    attempt = finder.attempt_for(name) if name else finder.as_anything
    off_tune: Misshapen | None = None
    for pasted in ways:
        # Rows are left out for a tune only if the whole is not one that lacks a character.
        if pasted.outside and not pasted.form:
            off_tune = off_tune or finder.off_its_tune(ways, name)
        if (not off_tune or pasted.form) and (found := attempt(pasted)):
            return found
    return off_tune or finder.off_its_tune(ways, name) or _misshapen(ways[0], name)


class _Finder:
    def __init__(self, book: RhymeBook | None) -> None:
        self._asked = book
        self._tune_book = book if book and book is not PINGSHUI else CILIN

    def _judged(self, pasted: Pasted, meter: Meter) -> Identified:
        book = book_for(meter, self._asked)
        return Identified(pasted, meter, book, meter.judge(pasted.characters, book))

    def attempt_for(self, name: str) -> Callable[[Pasted], Identified | None]:
        def as_form(pasted: Pasted) -> Identified | None:
            form = pasted.form
            if form and name in (form.name, "排律" * (form.name in LONG_FORMS.values())):
                return self._as_poem(pasted, form)
            if form and name == ZE_RHYMED:
                return self._judged(pasted, Regulated(form, ZE))
            if form and (name == OLD_STYLE or (name == OLD_QUATRAIN and form.lines == 4)):
                return self._judged(pasted, OldStyle(form, self._rhyme_tone(pasted, form)))
            return None

        if name in (*FORMS, *LONG_FORMS.values(), "排律", ZE_RHYMED, OLD_STYLE, OLD_QUATRAIN):
            return as_form
        if name == COUPLET:
            return lambda pasted: self._as_couplet(pasted, sure=True)
        if name != CI and not tunes().named(name):
            raise unknown_form(name)
        return lambda pasted: self._as_tune(
            pasted, tunes().named(name) or _titled(pasted), sure=True
        )

    def as_anything(self, pasted: Pasted) -> Identified | None:
        if pasted.sided:
            return self._as_couplet(pasted, sure=True)
        named, form = _titled(pasted), pasted.form
        if not form:
            couplet = self._as_couplet(pasted)
            if couplet and len(pasted.lines) <= 4 and not named:
                return couplet
            return self._as_tune(pasted, named, sure=bool(named)) or couplet
        poem = self._as_poem(pasted, form)
        faults = poem.judgement.faults
        is_regulated = isinstance(poem.meter, Regulated) and poem.meter.rhyme_tone == PING
        if named or len(pasted.lines) == 1 or (form.lines == 8 and not is_regulated):
            tune = (named or faults or not is_regulated) and self._as_tune(pasted, named)
            if tune and (not is_regulated or len(tune.judgement.faults) <= len(faults)):
                return tune
        if form.lines == 4 and any(fault.rule is Rule.OFF_RHYME for fault in faults):
            couplet = self._as_couplet(pasted)
            if couplet and len(couplet.judgement.faults) < len(faults):
                return couplet
        return poem

    def _rhyme_tone(self, pasted: Pasted, form: Form) -> int:
        sounds = (self._asked or PINGSHUI).read(form.split(pasted.characters)[1::2])
        endings = list(filter(None, sounds[form.length - 1 :: form.length]))
        ping, ze = (sum(tone in sound.tones for sound in endings) for tone in (PING, ZE))
        return ZE if ze > max(ping, 1) else PING

    def _as_poem(self, pasted: Pasted, form: Form) -> Identified:
        """One that rhymes on 仄 is old-style, unless its lines are regulated but for one slip."""
        poem = self._judged(pasted, Regulated(form, tone := self._rhyme_tone(pasted, form)))
        tonal = [fault.rule for fault in poem.judgement.faults if fault.rule not in _RHYME_RULES]
        if tone == ZE and (len(tonal) > 1 or {Rule.NOT_JOINED, Rule.NOT_OPPOSED} & set(tonal)):
            return self._judged(pasted, OldStyle(form))
        return poem

    def _as_couplet(self, pasted: Pasted, sure: bool = False) -> Identified | None:
        lengths = [len(line) for line in pasted.lines]
        half = len(lengths) // 2
        if sure and len(lengths) == 1 and lengths[0] % 2 == 0:
            return self._judged(pasted, Couplet((lengths[0] // 2,)))
        parted = pasted.halves is not None and len(pasted.halves[0]) == half
        if half and lengths[:half] == lengths[half:] and (parted or (sure and not pasted.outside)):
            return self._judged(pasted, Couplet(tuple(lengths[:half])))
        return None

    def _as_tune(
        self, pasted: Pasted, among: Sequence[Variant], sure: bool = False
    ) -> Identified | None:
        match = tunes().nearest(pasted.lines, self._tune_book, among)
        if match and ((sure and not pasted.outside) or _is_meant(match, pasted, bool(among))):
            return self._judged(pasted, Tune(match.variant))
        return None

    def off_its_tune(self, ways: list[Pasted], name: str) -> Misshapen | None:
        """A 词 with characters too few or too many."""
        pasted = next((way for way in ways if not way.outside and _titled(way)), ways[0])
        named = tunes().named(name) if name else _titled(pasted)
        if not named and (name not in ("", CI) or len(pasted.lines) < 5 or _is_nearly_even(pasted)):
            return None
        if not (found := tunes().nearest_in_shape(pasted.lines, self._tune_book, named)):
            return None
        (variant, line), size = found, len(pasted.characters)
        why = Said(
            f"{variant.tune} has {variant.size} characters and this has {size}; look at line {line + 1}",
            f"《{variant.tune}》应有 {variant.size} 字，现有 {size} 字，请看第 {line + 1} 句",
        )
        return Misshapen(pasted, variant.tune, line, why)


def _titled(pasted: Pasted) -> list[Variant]:
    return [
        v for word in pasted.heading.split() for v in tunes().named(re.sub("^调寄|^調寄", "", word))
    ]


def _is_nearly_even(pasted: Pasted) -> bool:
    ((_, count),) = Counter(map(len, pasted.lines)).most_common(1)
    return count >= len(pasted.lines) - 1 and len(pasted.lines) > 1


def _is_meant(match: Match, pasted: Pasted, named: bool) -> bool:
    """Lines of one length say little of a tune, and a tune's own uneven clauses say much."""
    if named:
        return match.is_close
    if _is_nearly_even(pasted) and pasted.outside:  # a poem with too many lines
        return False
    if _is_nearly_even(pasted) or pasted.outside:
        return match.is_close and (match.variant.uses >= _WELL_KNOWN or not match.faults)
    return match.is_close or (len(pasted.lines) >= 5 and match.misplaced <= len(pasted.lines) / 4)


def _misshapen(pasted: Pasted, name: str) -> Misshapen:
    lengths = [len(line) for line in pasted.lines]
    if pasted.halves and (name == COUPLET or (not name and (pasted.sided or len(lengths) == 2))):
        first, second = ("+".join(str(len(clause)) for clause in half) for half in pasted.halves)
        why = Said(
            f"the lines of a couplet have the same clauses, and these have {first} and {second} characters",
            f"上下联的字数和断句须相同，现为 {first} 字与 {second} 字",
        )
        return Misshapen(pasted, COUPLET, len(pasted.halves[0]), why)
    form = FORMS.get(name)
    usual = form.length if form else Counter(lengths).most_common(1)[0][0]
    odd = next((i for i, length in enumerate(lengths) if length != usual), None)
    if odd is None:
        has = Said(
            f"this has {len(lengths)} of {usual}", f"此诗 {len(lengths)} 句，每句 {usual} 字"
        )
    else:
        has = Said(
            f"line {odd + 1} has {lengths[odd]} characters", f"第 {odd + 1} 句有 {lengths[odd]} 字"
        )
    if form:
        rule = Said(
            f"{name} has {form.lines} lines of {usual}",
            f"{name}须是 {form.lines} 句，每句 {usual} 字",
        )
    elif name:
        rule = Said(f"the text does not have the shape of {name}", f"句数和字数不合{name}")
    else:
        rule = Said(
            "it fits no tune, and regulated verse has 4, 8, 10 or more lines, all of five or all of seven",
            "不合任何词牌；近体诗须是四句、八句或十句以上，每句同为五字或七字",
        )
    return Misshapen(
        pasted, None, odd or 0, Said(f"{rule}; {has}", f"{rule.chinese}；{has.chinese}")
    )
