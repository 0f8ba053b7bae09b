"""What is surely noise in a text. Each rule counts what it changed."""

import html
import re
from collections import Counter
from collections.abc import Sequence

from charlm.text.script import BLANK, HAN_RANGES, STRAY_SPACES, standard_punctuation

Rule = tuple[str, re.Pattern[str], str]  # what it is called, what it finds, what it leaves

_HAN = f"[{HAN_RANGES}]"
LOST = "lost or split characters (kept as □, never learnt)"
UNREADABLE = "\ue000-\uf8ff\ufffd〓■"
SPELLED_OUT = r"\{[^{}，。]{2,12}\}|[⿰-⿻].."

_INNERMOST_NOTE = re.compile(r"[（(][^（()）]*[）)]|〖[^〖〗]*〗|【[^【】]*】")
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
        LOST,
        re.compile(
            rf"[□囗][\[（][上左外][^\]）]{{3,14}}[\]）]|{SPELLED_OUT}|[氵亻扌纟钅讠饣犭忄礻衤]{_HAN}"
            rf"|（[口革足木火金石目月山土女]{_HAN}）|(?<![A-Za-z])[A-F]\d[\dA-F]{{2}}|[{UNREADABLE}]"
        ),
        BLANK,
    ),
    ("stray spaces", STRAY_SPACES, ""),
)
_FOOTNOTE = re.compile(r"[①-⑳]")
_SITE_LINE = re.compile(
    r"https?://|www\.|(?i:txt).{0,6}(?:下载|下載|电子书|電子書|小说|小說)"
    r"|^[-=*_—~＊－＝～#＃+＋※·•\u2500-\u25a0\u25a2-\u27bf\s]{5,}$"
    r"|^(?:上一[页頁章]|下一[页頁章]|返回目[录錄]|目[录錄]|[\s|])+$"
)
# What GBK text turns into when a byte is lost: kana, Greek, Cyrillic and 注音 among the characters.
_GARBLE = re.compile(f"{_HAN}[ぁ-ヶΑ-ωА-яㄅ-ㄩ⒈-⒛㈠-㈩]{_HAN}")


def apply_rules(rules: Sequence[Rule], text: str, dropped: Counter[str]) -> str:
    for name, pattern, replacement in rules:
        text, count = pattern.subn(replacement, text)
        if count:
            dropped[name] += count
    return text


def unescaped(text: str) -> str:
    return re.sub(r"&#?\w{1,8};", lambda entity: html.unescape(entity[0]), text)


def without_notes(text: str) -> tuple[str, int]:
    notes = 0
    for _ in range(4):  # notes nest, but not deeply
        text, count = _INNERMOST_NOTE.subn("", text)
        notes += count
        if not count:
            break
    return text, notes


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
    paragraph = unescaped(paragraph)
    paragraph = apply_rules(_PROSE_RULES, paragraph.replace("――", "——"), dropped)
    return standard_punctuation(paragraph).strip()
