"""`check_poem`: whether a poem, a 词 or a couplet keeps its rules, and why not. It needs no model."""

from collections.abc import Iterator

from charlm.prosody.books import BOOKS, CILIN, PINGSHUI, TONGYUN, XINYUN, chosen_book
from charlm.prosody.entries import PING, SAME_SENSE, TONE_NAMES, ZE
from charlm.prosody.forms import cut_into
from charlm.prosody.identify import Identified, Misshapen, book_for, identify
from charlm.prosody.meters import CI, COUPLET, REGULATED, Couplet, OldStyle, Regulated, Tune
from charlm.prosody.rules import Found, Rule, Weight
from charlm.prosody.scansion import scheme_name
from charlm.prosody.usage import parallelism
from charlm.prosody.verdict import Finding, Polyphone, Verdict, describe, locate
from charlm.text.said import Said
from charlm.text.script import BLANK, to_simplified

UNKNOWN_TONE = "？"
_PARALLEL = 0.12  # about 3 in 100 of the corpus's middle couplets are less alike


def check_poem(text: str, *, form: str | None = None, rhyme_book: str | None = None) -> Verdict:
    """Check a 诗, a 词 or a couplet. Its form is told from the text unless it is given."""
    found = identify(text, form, chosen_book(rhyme_book))
    return shape_verdict(found) if isinstance(found, Misshapen) else verdict_of(found)


def shape_verdict(misshapen: Misshapen) -> Verdict:
    (pasted, form, line, why), label = misshapen, Rule.SHAPE.label
    message = Said(f"{label}: {why}.", f"{label}：{why.chinese}。")
    fault = Finding(label, line + 1, 1, pasted.lines[line][0], message)
    return Verdict(form, False, pasted.lines, pasted.heading, faults=[fault])


def verdict_of(poem: Identified) -> Verdict:
    pasted, meter, book, judged = poem
    lines, sounds = cut_into(pasted.characters, judged.lengths), judged.sounds
    every = [*judged.found, *_other_rhyme(poem), *_remarks(poem, lines)]
    faults, notes = (
        [
            describe(f, lines, sounds[f.place], book)
            for f in every
            if (f.rule.weight is Weight.FAULT) == bad
        ]
        for bad in (True, False)
    )
    heard = [
        TONE_NAMES[tone if tone in sound.tones else 1 - tone] if sound else UNKNOWN_TONE
        for tone, sound in zip(judged.tones, sounds, strict=True)
    ]
    passes = False if faults else all(sounds) or None
    groups = [group for place, group in judged.groups.items() if _rhymes_in(poem, place, group)]
    return Verdict(
        form=meter.name,
        regulated=passes if meter.kind in (REGULATED, CI, COUPLET) else False,
        lines=lines,
        heading=pasted.heading,
        kind=meter.kind,
        passes=passes,
        rhyme_book=book.name,
        variant=meter.variant.number if isinstance(meter, Tune) else None,
        scheme=judged.scheme,
        scheme_name=scheme_name(judged.scheme, meter.form.length, meter.rhyme_tone)
        if isinstance(meter, Regulated) and judged.scheme
        else None,
        rhyme="、".join(book.groups[group] for group in dict.fromkeys(groups)) or None,
        marks=judged.marks,
        tones=cut_into("".join(heard), judged.lengths),
        rhyming_lines=sorted(locate(place, lines)[0] for place in judged.groups),
        faults=faults,
        notes=[*_as_another_kind(poem, lines), *notes],
        polyphones=list(_deciding_polyphones(poem, lines)),
        passes_in=list(_other_books(poem)) if faults else [],
    )


def _rhymes_in(poem: Identified, place: int, group: int) -> bool:
    sound = poem.judgement.sounds[place]
    return sound is not None and any(reading.group == group for reading in sound.readings)


def _other_rhyme(poem: Identified) -> Iterator[Found]:
    """Of just two rhymes that disagree, either may be the wrong one."""
    judged = poem.judgement
    off = [fault for fault in judged.faults if fault.rule is Rule.OFF_RHYME]
    if len(judged.groups) == 2 and len(off) == 1 and (sound := judged.sounds[off[0].place]):
        (other,), tone = judged.groups.keys() - {off[0].place}, off[0].tone
        if own := [reading for reading in sound.readings if reading.tone == tone]:
            yield Found(
                other, Rule.OFF_RHYME, tone, max(own, key=sound.entry.readings.__getitem__).group
            )


def _remarks(poem: Identified, lines: list[str]) -> Iterator[Found]:
    meter, plain = poem.meter, to_simplified(poem.pasted.characters)
    short_poem = isinstance(meter, Regulated) and len(lines) <= 8
    for place, (character, sound) in enumerate(zip(plain, poem.judgement.sounds, strict=True)):
        if sound is None:
            yield Found(place, Rule.UNKNOWN)
        elif short_poem:
            doubled = place % len(lines[0]) > 0 and plain[place - 1] == character  # 叠字
            if character in plain[: place - doubled]:
                yield Found(place, Rule.REPEATED)

    if isinstance(meter, Couplet):
        facing = {len(plain) // 2: (plain[: len(plain) // 2], plain[len(plain) // 2 :])}
    elif isinstance(meter, Regulated):
        shape, verses = meter.form.shape, meter.form.split(plain)
        facing = {shape.starts[b]: (verses[a], verses[b]) for a, b in shape.facing}
    else:
        facing = {}
    for place, (first, second) in facing.items():
        if BLANK not in first + second and parallelism(first, second) < _PARALLEL:
            yield Found(place, Rule.NOT_PARALLEL)


def _as_another_kind(poem: Identified, lines: list[str]) -> Iterator[Finding]:
    """Where regulated and old-style verse meet, say how the poem fares as the other."""
    (pasted, meter, book, judged), at = poem, (2, len(lines[-1]), lines[1][-1])
    if isinstance(meter, OldStyle):
        regulated = Regulated(meter.form, meter.rhyme_tone).judge(pasted.characters, book)
        broken = "、".join(dict.fromkeys(fault.rule.label for fault in regulated.faults))
        message = Said(
            f"{meter.kind} has free tones, so only its rhyme is checked"
            + f"; as regulated lines these would have {broken}" * bool(broken)
            + ".",
            f"{meter.kind}不拘平仄，只验押韵" + f"；若按律句，则有{broken}" * bool(broken) + "。",
        )
        yield Finding(meter.kind, *at, message)
    elif isinstance(meter, Regulated) and meter.rhyme_tone == ZE:
        message = Said(
            "仄韵: it rhymes on 仄, and is checked for regulated lines and for one 仄 rhyme.",
            "仄韵：此诗押仄声韵，按律句和仄韵检查。",
        )
        yield Finding(meter.kind, *at, message)
    elif isinstance(meter, Regulated) and len(judged.faults) >= len(lines) / 2:
        old = OldStyle(meter.form, PING)
        if not old.judge(pasted.characters, book).faults:
            message = Said(
                f"It passes as {old.kind}, whose tones are free.",
                f"若作{old.kind}，不拘平仄，则无误。",
            )
            yield Finding(old.kind, *at, message)


def _deciding_polyphones(poem: Identified, lines: list[str]) -> Iterator[Polyphone]:
    judged, characters = poem.judgement, poem.pasted.characters
    for place, (sound, tone) in enumerate(zip(judged.sounds, judged.tones, strict=True)):
        if sound is None or tone not in sound.tones or characters[place] in SAME_SENSE:
            continue
        rare = tone not in sound.entry.usual_tones
        if (rare or len(sound.tones) > 1) and not judged.allows(place, 1 - tone):
            yield Polyphone(
                *locate(place, lines), characters[place], TONE_NAMES[tone], rare, sound.word
            )


def _other_books(poem: Identified) -> Iterator[str]:
    """Books that agree on tones differ only in rhyme, so most need not be tried."""
    pasted, meter, own, judged = poem
    tones_fail = {own: any(fault.group is None for fault in judged.faults)}
    same_tones = {PINGSHUI: CILIN, CILIN: PINGSHUI, XINYUN: TONGYUN, TONGYUN: XINYUN}
    for book in dict.fromkeys(book_for(meter, book) for book in BOOKS.values()):
        alike = same_tones[book]
        if book is own or tones_fail.get(alike) or (alike is own and not judged.groups):
            continue
        other = meter.judge(pasted.characters, book)
        tones_fail[book] = any(fault.group is None for fault in other.faults)
        if not other.faults and all(other.sounds):
            yield book.name
