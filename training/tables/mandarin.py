"""中华新韵 and 中华通韵, from pypinyin's readings of characters and of words."""

from collections import Counter, defaultdict

from charlm.prosody.books import TONGYUN, XINYUN, RhymeBook, word_key
from charlm.prosody.entries import PING, SAME_SENSE, ZE, Entry, Reading
from charlm.text.script import to_simplified
from training.tables.sources import pinyin

# The finals of each group, in the book's order. -i is that of zhi and si.
_FINALS = {
    XINYUN: "a ia ua, o e uo, ie ve, ai uai, ei uei, ao iao, ou iou, an ian uan van, en in uen vn, "
    "ang iang uang, eng ing ueng ong iong, i er v, -i, u",
    TONGYUN: "a ia ua, o uo, e ie ve, i -i, u, v, ai uai, ei uei, ao iao, ou iou, an ian uan van, "
    "en in uen vn, ang iang uang, eng ing ueng, ong iong, er",
}
_USUAL = 20  # uses that a character's first reading is granted
_CHANGE_IN_SPEECH = "一不"  # the books take their own tones


def build_mandarin(
    book: RhymeBook, characters: set[str]
) -> tuple[dict[str, Entry], dict[str, str]]:
    """Its entries and its words. A reading counts as often as pypinyin's words have it."""
    groups = {
        final: i for i, finals in enumerate(_FINALS[book].split(",")) for final in finals.split()
    }
    listed, phrases, analysed = pinyin()

    def reading(syllable: str) -> Reading | None:
        final, tone = analysed(syllable)
        return (
            Reading(groups[final], PING if tone < 3 else ZE) if final in groups and tone else None
        )

    counts: dict[str, Counter[Reading]] = {}
    for character in characters & listed.keys():
        if readings := list(filter(None, map(reading, listed[character]))):
            own = readings[:1] if character in _CHANGE_IN_SPEECH else readings
            counts[character] = Counter(dict.fromkeys(own, 0) | {own[0]: _USUAL})
    in_words = defaultdict(set)
    for phrase, syllables in phrases.items():
        for at, (character, syllable) in enumerate(zip(phrase, syllables, strict=True)):
            if (found := reading(syllable)) and found in counts.get(character, ()):
                counts[character][found] += 1
                if len(phrase) == 2 and character not in SAME_SENSE:
                    in_words[character, word_key(phrase, at)].add(found)

    entries = {}
    for character, own_counts in counts.items():
        short = counts.get(to_simplified(character), Counter())  # the words are all simplified
        merged = {r: max(count, short[r]) for r, count in own_counts.items()}
        ping, ze = (sum(n for r, n in merged.items() if r.tone == tone) for tone in (PING, ZE))
        entries[character] = Entry(character, merged, (ping, ze), "")
    words = {
        key: "=" + " ".join(map(str, sorted(found)))
        for (character, key), found in in_words.items()
        if found != entries[character].usual.readings
    }
    return entries, words
