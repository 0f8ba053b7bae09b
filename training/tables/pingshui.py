"""平水韵: listed readings for every glyph in use, and how often the poems bear them out."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache

from opencc import OpenCC

from charlm.prosody.books import LINE_END, PINGSHUI
from charlm.prosody.entries import PING, ZE, Entry, Reading, attested
from charlm.prosody.forms import Form, form_of
from charlm.prosody.rules import LINE_TYPES, key_place
from charlm.text.script import is_han, to_simplified, to_traditional, variants
from training.corpus.poems.verse import verse_lines
from training.tables.sources import Table, main_table, second_table

_REGIONAL = ("t2tw", "tw2t", "t2hk", "hk2t", "jp2t", "t2jp")
_SOURCE_SHARE = 0.02  # less, and a traditional character is not really what a simplified one means
_UNLISTED_SHARE = 0.25  # of its tallies, for a character to gain a reading that no table gives it
_ANY_ZE = len(PINGSHUI.groups) - 1

WordTallies = Counter[tuple[str, int, int]]  # a word, the index of a character in it, and its tone


def _tone_of(group: int) -> int:
    return PING if group < PINGSHUI.ping_groups else ZE


def build_book(poems: list[str], simplified: list[str]) -> tuple[dict[str, Entry], WordTallies]:
    """`poems` are in traditional characters."""
    uses: dict[str, Counter[str]] = defaultdict(Counter)  # simplified -> traditional -> count
    pairs = Counter(
        pair for s, t in zip(simplified, poems, strict=True) for pair in zip(s, t, strict=True)
    )
    for (short, long), count in pairs.items():
        if is_han(short):
            uses[short][long] = count

    listed = _with_variant_glyphs({glyph for glyphs in uses.values() for glyph in glyphs})
    tallies = _Tallies(listed)
    for poem, short_poem in zip(poems, simplified, strict=True):
        tallies.add(poem, short_poem)

    book = {}
    for glyph in {*listed, *(long for _, long in pairs if is_han(long))}:
        book[glyph] = tallies.traditional.entry(glyph, listed.get(glyph, set()), "")
    for glyph in sorted(listed):  # characters that the poems never use
        if (short := to_simplified(glyph)) not in uses and short not in listed:
            uses[short][glyph] = 1
    for short, glyphs in uses.items():
        sources = [g for g, n in glyphs.most_common() if n >= _SOURCE_SHARE * glyphs.total()]
        # A lesser source adds only the tones that it is seen in: 闇 must not make 暗 平.
        groups = {
            group
            for glyph in sources
            for group, tone in book[glyph].readings
            if glyph in (sources[0], short) or tone in book[glyph].attested_tones
        }
        spelling = "".join(sources) if sources != [short] else ""
        book[short] = tallies.simplified.entry(short, groups or listed.get(short, set()), spelling)
    return {character: entry for character, entry in book.items() if entry.readings}, tallies.words


def coverage(book: dict[str, Entry], poems: list[str]) -> Iterator[float]:
    for texts in (poems, map(to_simplified, poems)):
        counts = Counter(character for text in texts for character in text)
        han = {character: n for character, n in counts.items() if is_han(character)}
        yield sum(n for character, n in han.items() if character in book) / sum(han.values())


def _with_variant_glyphs(in_use: set[str]) -> Table:
    """The main table spells many characters in old glyphs (靑 畱 眞) that few texts use."""
    main, second = main_table(), second_table()
    converters = [OpenCC(name) for name in _REGIONAL]
    same_word, same_simplified = defaultdict(list), defaultdict(list)
    for variant, usual in variants().items():
        same_word[usual].append(variant)
    for glyph in main:
        same_simplified[to_simplified(glyph)].append(glyph)

    listed = dict(main)
    for glyph in (in_use | set(second) | set(variants())) - set(main):
        short = to_simplified(glyph)
        usual = to_traditional(short)
        for relatives in (  # the closest that the table knows
            [converter.convert(glyph) for converter in converters],
            [usual, *(converter.convert(usual) for converter in converters)],
            same_word[short],
            [] if glyph in second else same_simplified[short],
        ):
            if groups := {group for other in relatives for group in main.get(other, ())}:
                break
        listed[glyph] = groups or second.get(glyph) or second.get(usual, set())
    return listed


class _Counts:
    def __init__(self) -> None:
        self.tones: Counter[tuple[str, int]] = Counter()
        self.rhymes: dict[str, Counter[int]] = defaultdict(Counter)

    def entry(self, character: str, listed: set[int], sources: str) -> Entry:
        ping, ze = self.tones[character, PING], self.tones[character, ZE]
        rhymes = self.rhymes[character]
        groups = set(listed)
        if PING not in map(_tone_of, listed):
            groups |= {
                g for g, n in rhymes.items() if _beyond_doubt(n, max(rhymes.total(), ping + ze))
            }
        if ZE not in map(_tone_of, listed) and _beyond_doubt(ze, ping + ze):
            groups.add(_ANY_ZE)
        return Entry(
            character,
            {Reading(group, _tone_of(group)): rhymes[group] for group in groups},
            (ping, ze),
            sources,
        )


def _beyond_doubt(count: int, total: int) -> bool:
    return attested(count, total) and count >= _UNLISTED_SHARE * total


class _Tallies:
    """Counts at the fixed places of poems whose single-toned characters fit exactly one scheme."""

    def __init__(self, listed: Table) -> None:
        tones = {glyph: set(map(_tone_of, groups)) for glyph, groups in listed.items()}
        self._only_tone = {glyph: min(found) for glyph, found in tones.items() if len(found) == 1}
        self._ping_groups = {
            glyph: {group for group in groups if group < PINGSHUI.ping_groups}
            for glyph, groups in listed.items()
        }
        self.traditional, self.simplified = _Counts(), _Counts()
        self.words = WordTallies()

    def add(self, poem: str, simplified: str) -> None:
        lines = verse_lines(poem)
        if not (form := form_of(lines)):
            return
        text = "".join(lines)
        fitting = [
            places
            for places in (_fixed_places(form, "ABCD"), _fixed_places(form, "CDAB"))
            if all(self._only_tone.get(text[place], tone) == tone for place, tone in places)
        ]
        if len(fitting) != 1:
            return
        ends = range(2 * form.length - 1, form.size, 2 * form.length)
        settled = []
        for end in ends:
            others = set.intersection(
                *(self._ping_groups.get(text[e], set()) for e in ends if e != end)
            )
            if len(others) == 1:
                settled.append((end, min(others)))
        padded = [f"{LINE_END}{line}{LINE_END}" for line in verse_lines(simplified)]
        # After two 平, an odd line's last but one must be 仄: the only evidence for some words.
        keys = range(key_place(form.length), form.size, 2 * form.length)
        after_ping = [
            (key + 2, ZE)
            for key in keys
            if (key, PING) in fitting[0] and self._only_tone.get(text[key + 1]) == PING
        ]
        for place, tone in fitting[0] + after_ping:
            line, position = divmod(place, form.length)
            self.words[padded[line][position : position + 2], 1, tone] += 1
            self.words[padded[line][position + 1 : position + 3], 0, tone] += 1
        for counts, spelled in (
            (self.traditional, text),
            (self.simplified, "".join(verse_lines(simplified))),
        ):
            counts.tones.update((spelled[place], tone) for place, tone in fitting[0])
            for end, group in settled:
                counts.rhymes[spelled[end]][group] += 1


@cache
def _fixed_places(form: Form, scheme: str) -> list[tuple[int, int]]:
    """The places, with their tones, that no licence can change."""
    places = []
    for line in range(form.lines):
        base, start = LINE_TYPES[scheme[line % 4]], line * form.length
        places.append((start + key_place(form.length), base[1]))
        if form.length == 7:
            places.append((start + 1, 1 - base[1]))
        if line % 2:
            places.append((start + form.length - 2, base[3]))
        if line:
            places.append((start + form.length - 1, base[4]))
    return places
