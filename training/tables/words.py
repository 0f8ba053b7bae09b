"""What the poems show of words: how a polyphone is read in each, their glyphs, and line endings."""

from collections import Counter, defaultdict

from opencc import OpenCC

from charlm.prosody.books import LINE_END, word_key
from charlm.prosody.entries import PING, SAME_SENSE, TONE_NAMES, ZE, Entry
from charlm.text.script import BLANK, is_han, to_traditional
from training.corpus.poems.verse import verse_lines

# A word adds a rare tone if it has it so often and in such a share; the second pair settles a tone.
_ADDS, _SETTLES = (2, 0.35), (25, 0.98)
_GLYPH_USES, _OTHER_GLYPH = 5, 0.6
_ENDING_USES, _WORD_USES, _WORDS_EACH = 20, 30, 4


def word_readings(book: dict[str, Entry], tallies: Counter[tuple[str, int, int]]) -> dict[str, str]:
    """`tallies` counts a word, the index of a character in it, and that character's tone."""
    rows = {}
    for (word, index, tone), count in tallies.items():
        entry, share = book.get(word[index]), count / (count + tallies[word, index, 1 - tone])
        if not entry or entry.tones != {PING, ZE} or BLANK in word:
            continue
        if tone not in entry.usual_tones:
            if count >= _ADDS[0] and share >= _ADDS[1]:
                rows[word_key(word, index)] = f"+{TONE_NAMES[tone]}"
        elif count >= _SETTLES[0] and share >= _SETTLES[1] and _turns_on_its_sense(entry, word):
            rows[word_key(word, index)] = f"={TONE_NAMES[tone]}"
    return rows


def _turns_on_its_sense(entry: Entry, word: str) -> bool:
    return (
        len(entry.usual_tones) == 2 and entry.character not in SAME_SENSE and LINE_END not in word
    )


def poets_glyphs(poems: list[str], simplified: list[str]) -> dict[str, str]:
    """Only where a character stands for several, which is where a converter goes wrong."""
    back = OpenCC("t2s")
    uses: dict[str, Counter[str]] = defaultdict(Counter)
    for (short, long), count in Counter(
        zip("".join(simplified), "".join(poems), strict=True)
    ).items():
        if is_han(short) and (long == short or back.convert(long) == short):
            uses[short][long] = count
    several = {
        short: glyphs.most_common(1)[0][0]
        for short, glyphs in uses.items()
        if glyphs.total() >= _GLYPH_USES
        and {*glyphs, to_traditional(short)} != {*glyphs.most_common(1)[0][:1]}
    }
    in_words: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for short, long in zip(simplified, poems, strict=True):
        for at, character in enumerate(short):
            if character in several and long[at] in uses[character]:
                for start in (at - 1, at):
                    word = short[max(start, 0) : start + 2]
                    if len(word) == 2 and word.isalpha():
                        in_words[character, word_key(word, at - start)][long[at]] += 1
    rows = dict(several)
    for (character, key), glyphs in in_words.items():
        ((glyph, count),) = glyphs.most_common(1)
        if glyph != several[character] and count >= 3 and count >= _OTHER_GLYPH * glyphs.total():
            rows[key] = glyph
    return rows


def line_endings(simplified: list[str]) -> dict[str, str]:
    """The characters that end even lines, commonest first, with the words in which they do."""
    words = Counter(
        line[-2:] for poem in simplified for line in verse_lines(poem)[1::2] if BLANK not in line
    )
    by_character = defaultdict(list)
    for word, count in words.most_common():
        by_character[word[-1]].append((word, count))
    totals = Counter({c: sum(count for _, count in found) for c, found in by_character.items()})
    return {
        c: " ".join(
            [str(total), *(f"{w}:{n}" for w, n in by_character[c][:_WORDS_EACH] if n >= _WORD_USES)]
        )
        for c, total in totals.most_common()
        if total >= _ENDING_USES
    }
