"""Simplified and traditional characters, variant glyphs and punctuation.

Every conversion keeps the length of the text, so a place in one script is the same in the other.
"""

import re
import unicodedata
from functools import cache
from importlib.resources import files
from typing import Literal

from opencc import OpenCC

from charlm.text.errors import check_choice
from charlm.text.said import Said

Script = Literal["simplified", "traditional"]
SCRIPTS: tuple[Script, ...] = ("simplified", "traditional")

HAN_RANGES = "〇\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
HAN = re.compile(f"[{HAN_RANGES}]")
BLANK = "□"  # a lost character in a corpus, a character to write in a template
SENTENCE_ENDS = "。！？"

# A space belongs only between Latin words.
STRAY_SPACES = re.compile(
    r"(?<![!-~\s])\s++|(?<!\s)\s++(?![!-~])|(?<![0-9A-Za-z\s])\s++(?![0-9A-Za-z])"
)

_CJK = f"[{HAN_RANGES}”’）》]"
_MARK = r"[,;:?!]|(?<!\.)\.(?!\.)"
_HALF_WIDTH = re.compile(f"(?<={_CJK})(?:{_MARK})|(?<![0-9A-Za-z])(?:{_MARK})(?={_CJK})")
_FULL_WIDTH = dict(zip(",;:?!.", "，；：？！。", strict=True))
_OTHER_MARKS = str.maketrans("「」『』｡､∶―─", "“”‘’。、：——")
# Text that is copied from a PDF has radicals for characters, and Big5 text has small marks.
_LOOKALIKES = {chr(p): unicodedata.normalize("NFKC", chr(p)) for p in range(0x2F00, 0x2FD6)} | dict(
    zip(
        "⺁⺄⺇⺟⺠⻁⻄⻅⻆⻉⻋⻑⻒⻓⻔⻘⻙⻚⻛⻜⻝⻢⻣⻤⻥⻦⻧⻨⻩⻪⻫⻬⻭⻮⻯⻰⻱⻲⻳﹐﹑﹔﹕︰﹖﹗︐︑︒︓︔︕︖",
        "厂乙几母民虎西见角贝车長镸长门青韦页风飞食马骨鬼鱼鸟卤麦黄黾斉齐歯齿竜龙龜亀龟，、；：：？！，、。：；！？",
        strict=True,
    )
)
_LOOKALIKE = re.compile(f"[{''.join(_LOOKALIKES)}]|(?<![0-9０-９A-Za-zＡ-Ｚａ-ｚ．])[．﹒](?!．)")


def usual_glyphs(text: str) -> str:
    """With the characters and marks that their lookalikes stand for, such as 。 for ．"""
    return _LOOKALIKE.sub(lambda match: _LOOKALIKES.get(match[0], "。"), text)


def is_han(character: str) -> bool:
    return HAN.fullmatch(character) is not None


@cache
def _converter(name: str) -> OpenCC:
    return OpenCC(name)


@cache
def variants() -> dict[str, str]:
    """Variant glyphs that OpenCC leaves alone, each with its usual simplified form."""
    pairs = files("charlm.text").joinpath("variants.txt").read_text("utf-8").split()
    return {pair[0]: pair[1] for pair in pairs}


@cache
def _variant_pattern() -> re.Pattern[str]:
    return re.compile(f"[{''.join(variants())}]")


def _convert(name: str, text: str) -> str:
    converted: str = _converter(name).convert(text)
    if len(converted) == len(text):
        return converted
    return "".join(_converter(name).convert(c)[:1] or c for c in text)


def to_simplified(text: str) -> str:
    return _variant_pattern().sub(lambda match: variants()[match[0]], _convert("t2s", text))


def to_traditional(text: str) -> str:
    return _convert("s2t", text)


def to_script(text: str, script: Script | None) -> str:
    if script is None:
        return text
    return to_simplified(text) if script == "simplified" else to_traditional(text)


def _encodes(character: str, encoding: str) -> bool:
    return bool(character.encode(encoding, errors="ignore"))


def script_of(text: str) -> Script | None:
    """The script that most of the telling characters are in; None if none tells."""
    # Each script's national character set holds the shared forms, such as 后 and 里, as well.
    traditional = sum(
        a != b and not _encodes(a, "gb2312")
        for a, b in zip(text, _convert("t2s", text), strict=True)
    )
    simplified = sum(
        a != b and not _encodes(a, "big5") for a, b in zip(text, to_traditional(text), strict=True)
    )
    if traditional == simplified:
        return None
    return "traditional" if traditional > simplified else "simplified"


def output_script(asked: str | None, typed: str, default: Script | None) -> Script | None:
    """The script to answer in: the one asked for, else the one typed, else the model's."""
    if asked:
        return check_choice(Said("script", "字形"), asked, SCRIPTS)
    return (script_of(typed) or default) if default else None


def standard_punctuation(paragraph: str) -> str:
    """Full-width marks beside Chinese text, and curly quotes in place of corner and ASCII ones."""
    paragraph = usual_glyphs(paragraph).translate(_OTHER_MARKS)
    if '"' in paragraph:
        paragraph = _curl_quotes(paragraph)
    return _HALF_WIDTH.sub(lambda match: _FULL_WIDTH[match[0]], paragraph)


def _curl_quotes(paragraph: str) -> str:
    characters, is_open = list(paragraph), False
    for match in re.finditer('["“”]', paragraph):
        place = match.start()
        if match[0] == '"':
            opens = not is_open or paragraph[place - 1] in "：:"
            characters[place] = "“" if opens else "”"
        is_open = characters[place] == "“"
    return "".join(characters)
