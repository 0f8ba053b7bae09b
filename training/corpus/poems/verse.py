"""A poem's text: where its lines end, and what in it is not verse."""

import re
from collections import Counter
from collections.abc import Sequence

from charlm.text.script import BLANK, HAN_RANGES, standard_punctuation, usual_glyphs
from training.corpus.clean import (
    LOST,
    SPELLED_OUT,
    UNREADABLE,
    Rule,
    apply_rules,
    unescaped,
    without_notes,
)

Titled = list[tuple[str, str]]  # each poem's title and body, as found

MARK = re.compile("[，。？！；,.?!;]")
_MARKS = "，。？！；：、"
_BREAK = re.compile(
    r"(?i)</?(?:br|p|div|li)\b[^<>]{0,200}>|(?:\\r)?\\n|｜|(?<![!-~])[/／](?![!-~]|[^{}]{0,12}\})"
)
_TAG = re.compile(r"</?[A-Za-z][^<>]{0,200}>")
_LINE = re.compile(r"[^，。？！；：、,.?!;\s|]+")
_NUMBER = r"(?:[①-⑳]|[\[［〔(（]\d{1,3}[\]］〕)）])"
_LABEL = r"(?:[注註][释釋解]?|[译譯]文|白[话話]|[赏賞简簡评評解]析|[鉴鑒][赏賞]|[题題]解|[说說]明|出[处處]|[韵韻][译譯])"
NOTES_BEGIN = re.compile(rf"[【\[〖]?{_LABEL}[】\]〗]?[：:]?")
_NOTE_LINE = re.compile(
    rf"{_NUMBER}.*[，。：:—]|[【\[〖]{_LABEL}[】\]〗]|{_LABEL}\d*[：:]|[\[［][頁页]"
)
_NOTE = "editors' notes"
_VERSE_RULES: Sequence[Rule] = (
    (_NOTE, re.compile(r"[（(〖].*|\[[一二三四五六七八九十\d]+\]|[①-⑳]"), ""),
    (_NOTE, re.compile(r"(?<=[，。])__[^，。]*$|(?<=[，。])__"), ""),  # who wrote this line
    (_NOTE, re.compile(r"(?<=。)《[^》]*》[^，。]*(?:[卷引][^，。]*)。"), ""),
    (LOST, re.compile(f"{SPELLED_OUT}|[{UNREADABLE}○●]|[A-Za-z]+[0-9]*"), BLANK),
)
# In some collections ? stands for a rare character. A real question mark ends a full line.
_QUESTION_FOR_CHARACTER = re.compile(r"\?(?=[，。？！；])|(?<=[，。？！；])\?|^\?")
_NOT_VERSE = re.compile(f"[^{HAN_RANGES}{BLANK}，。？！；：、]+")
_SPARE_MARKS = re.compile("(?:^|(?<=[，。？！；：、]))[，。？！；：、]+")


def verse_lines(text: str) -> list[str]:
    """Of a clean poem."""
    return re.findall(f"[^{_MARKS}]+", text)


def line_length(text: str) -> int:
    """Of raw verse with two or more lines of one length; otherwise 0."""
    lengths = [len(line) for line in _LINE.findall(re.sub(_NUMBER, "", text))]
    return lengths[0] if len(lengths) > 1 and len(set(lengths)) == 1 and lengths[0] >= 4 else 0


def count_lines(text: str) -> int:
    return len(_LINE.findall(text))


def is_note(line: str) -> bool:
    return _NOTE_LINE.match(line) is not None and not line_length(line)


def without_markup(text: str) -> str:
    """With a bar for whatever stands for a line break."""
    text = _BREAK.sub("|", _TAG.sub(lambda tag: "|" * bool(_BREAK.match(tag[0])), unescaped(text)))
    return usual_glyphs(text)


def clean_verse(text: str, dropped: Counter[str]) -> str:
    """Han characters, □ and the marks between lines, ending on a mark."""
    if _NOT_VERSE.search(text):
        text, notes = without_notes(without_markup(text))
        if notes:
            dropped[_NOTE] += notes
        if "?" in text and "," not in text:
            text = _mark_lost_characters(text, dropped)
        text = standard_punctuation(apply_rules(_VERSE_RULES, text, dropped))
        text = _NOT_VERSE.sub("", _with_gaps_marked(text))
    text = _SPARE_MARKS.sub("", text)
    return text if not text or text[-1] in "。？！" else text.rstrip("，；：、") + "。"


def _with_gaps_marked(text: str) -> str:
    """A bar ends a line. So does a space, unless it is only where the text was wrapped."""
    spaces_part = not re.search("[，。？！；|]", text) or line_length(text)
    marked, lines = "", 0
    for piece in re.split(r"[\s|]+" if spaces_part else r"\|+", text):
        if piece := _NOT_VERSE.sub("", piece):
            is_open = marked and marked[-1] not in _MARKS and piece[0] not in _MARKS
            marked += "。，"[lines % 2] + piece if is_open else piece
            lines += len(verse_lines(piece))
    return marked


def _mark_lost_characters(text: str, dropped: Counter[str]) -> str:
    """A ? is a character where that gives its line the length of another line."""
    lengths = {len(line) for line in re.split("[，。？！；]", text) if "?" not in line}
    before = text.count("?")
    text = re.sub(
        "[^，。？！；]+",
        lambda line: line[0].replace("?", BLANK) if len(line[0]) in lengths else line[0],
        text,
    )
    text = _QUESTION_FOR_CHARACTER.sub(BLANK, text)
    dropped.update({LOST: before - text.count("?")})
    return text
