"""What is surely noise in a poem or a paragraph. Each rule counts what it changed."""

import html
import re
from collections import Counter
from collections.abc import Sequence

from charlm.text.script import BLANK, HAN_RANGES, STRAY_SPACES, standard_punctuation

Rule = tuple[str, re.Pattern[str], str]  # what it is called, what it finds, what it leaves

_HAN = f"[{HAN_RANGES}]"
_LOST = "lost or split characters (kept as □, never learnt)"
_NOTE = "editors' notes"
_UNREADABLE = "\ue000-\uf8ff\ufffd〓■"
_SPELLED_OUT = r"\{[^{}，。]{2,12}\}|[⿰-⿻].."

_INNERMOST_NOTE = re.compile(r"[（(][^（()）]*[）)]|〖[^〖〗]*〗|【[^【】]*】")
_VERSE_RULES: Sequence[Rule] = (
    (_NOTE, re.compile(r"[（(〖].*|\[[一二三四五六七八九十\d]+\]|[①-⑳]"), ""),
    (_NOTE, re.compile(r"(?<=[，。])__[^，。]*$|(?<=[，。])__"), ""),  # who wrote this line
    (_NOTE, re.compile(r"(?<=。)《[^》]*》[^，。]*(?:[卷引][^，。]*)。"), ""),
    (_LOST, re.compile(f"{_SPELLED_OUT}|[{_UNREADABLE}○●]|[A-Za-z]+[0-9]*"), BLANK),
)
# In some collections ? stands for a rare character. A real question mark ends a full line.
_QUESTION_FOR_CHARACTER = re.compile(r"\?(?=[，。？！；])|(?<=[，。？！；])\?|^\?")
_NOT_VERSE = re.compile(f"[^{HAN_RANGES}{BLANK}，。？！；：、]+")
_SPARE_MARKS = re.compile("(?:^|(?<=[，。？！；：、]))[，。？！；：、]+")

_GLOSS_SIGN = r"(?:——|[，（]音)"
_PROSE_RULES: Sequence[Rule] = (
    ("HTML tags", re.compile(r"</?[A-Za-z][^<>]{0,200}>"), ""),
    (
        "modern glosses",
        re.compile(
            rf"[\[［【〔][^\[［【〔\]］】〕]{{0,30}}{_GLOSS_SIGN}[^\]］】〕]{{0,200}}[\]］】〕]"
            r"|\([^()，。]{1,8}——[^()]{1,100}\)"
            rf"|［[^［］：]{{1,10}}：[^［］。]{{1,100}}。］?"
            rf"|[①-⑳][^①-⑳，。！？]{{1,12}}(?:（[^（）]{{1,20}}）)?——[^。]{{1,100}}。"
            rf"|(?<=[。！？”])\s*[①-⑳][^①-⑳，。！？：]{{1,12}}(?<![道说曰云问])：(?!“).*"
            rf"|（[a-zA-Zà-ǜɑɡ ]{{1,14}}(?:，音[^（）]{{1,8}})?）"
        ),
        "",
    ),
    ("footnote marks", re.compile(r"[①-⑳]|[\[［]\d{1,3}[\]］]"), ""),
    ("split characters put together", re.compile("氵㸒"), "淫"),
    (
        _LOST,
        re.compile(
            rf"[□囗][\[（][上左外][^\]）]{{3,14}}[\]）]|{_SPELLED_OUT}|[氵亻扌纟钅讠饣犭忄礻衤]{_HAN}"
            rf"|（[口革足木火金石目月山土女]{_HAN}）|(?<![A-Za-z])[A-F]\d[\dA-F]{{2}}|[{_UNREADABLE}]"
        ),
        BLANK,
    ),
    ("stray spaces", STRAY_SPACES, ""),
)
_ENTITY = re.compile(r"&#?\w{1,8};")
_FOOTNOTE = re.compile(r"[①-⑳]")
_SITE_LINE = re.compile(
    r"https?://|www\.|(?i:txt).{0,6}(?:下载|下載|电子书|電子書|小说|小說)|^[-=*_—~＊－＝\s]{5,}$"
    r"|^(?:上一[页頁章]|下一[页頁章]|返回目[录錄]|目[录錄]|[\s|])+$"
)
# What GBK text turns into when a byte is lost: kana, Greek, Cyrillic and 注音 among the characters.
_GARBLE = re.compile(f"{_HAN}[ぁ-ヶΑ-ωА-яㄅ-ㄩ⒈-⒛㈠-㈩]{_HAN}")


def _apply(rules: Sequence[Rule], text: str, dropped: Counter[str]) -> str:
    for name, pattern, replacement in rules:
        text, count = pattern.subn(replacement, text)
        if count:
            dropped[name] += count
    return text


def without_notes(text: str) -> tuple[str, int]:
    notes = 0
    for _ in range(4):  # notes nest, but not deeply
        text, count = _INNERMOST_NOTE.subn("", text)
        notes += count
        if not count:
            break
    return text, notes


def clean_verse(text: str, dropped: Counter[str]) -> str:
    """Han characters, □ and the marks between lines, ending on a mark."""
    if _NOT_VERSE.search(text):
        text, notes = without_notes(text)
        if notes:
            dropped[_NOTE] += notes
        if "?" in text and "," not in text:
            text = _mark_lost_characters(text, dropped)
        text = standard_punctuation(_apply(_VERSE_RULES, text, dropped)).strip()
        if not re.search("[，。？！；]", text):
            text = "".join(line + "，。"[i % 2] for i, line in enumerate(text.split()))
        text = _NOT_VERSE.sub("", text)
    text = _SPARE_MARKS.sub("", text)
    return text if not text or text[-1] in "。？！" else text.rstrip("，；：、") + "。"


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
    dropped.update({_LOST: before - text.count("?")})
    return text


def is_site_line(line: str) -> bool:
    return len(line) < 120 and _SITE_LINE.search(line) is not None


def clean_paragraph(paragraph: str, dropped: Counter[str]) -> str:
    """Empty if the whole paragraph is noise."""
    if _FOOTNOTE.match(paragraph):
        dropped["modern glosses"] += 1
        return ""
    if len(_GARBLE.findall(paragraph)) > 1:
        dropped["garbled paragraphs"] += 1
        return ""
    paragraph = _ENTITY.sub(lambda match: html.unescape(match[0]), paragraph)
    paragraph = _apply(_PROSE_RULES, paragraph.replace("――", "——"), dropped)
    return standard_punctuation(paragraph).strip()
