"""The themes that poems are learnt under."""

import re

import numpy as np

from charlm.model import prefix

_TITLE_THEMES, _ALL_THEMES = 0.35, 0.5  # shares of the poems; the rest of the themes are keywords
_COUNT = "[一二三四五六七八九十百〇○两]+"
_NOT_THE_SUBJECT = re.compile(
    rf"其{_COUNT}|(?<=\s){_COUNT}$|{_COUNT}(?:首|绝句?|絕句?|韵|韻|章|咏|詠)|并序|並序|^\S+歌[辞辭]\s"
    r"|^(?:再|又|奉)?(?:次[韵韻]|和[韵韻]?(?=.{3}))|[韵韻]$"
)
_NO_SUBJECT = re.compile("|句|诗|詩|又|绝句|絕句|无题|無題|.*[偈颂頌].*|次.*")


def theme_of(title: str) -> str:
    """What a title says the poem is about; empty if it says nothing, or too much."""
    parts = _NOT_THE_SUBJECT.sub("", title.strip()).split()
    theme = parts[-1] if parts else ""
    return "" if len(theme) > prefix.MAX_THEME or _NO_SUBJECT.fullmatch(theme) else theme


def drawn_theme(title: str, lines: list[str], rng: np.random.Generator) -> str:
    """Titles teach what a theme is about, and the poem's own words teach it to be heeded."""
    draw = rng.random()
    if draw >= _ALL_THEMES:
        return ""
    if draw < _TITLE_THEMES and (theme := theme_of(title)):
        return theme
    line, other = (lines[int(share * len(lines))] for share in rng.random(2))
    first, second = line[2:4] if len(line) == 7 and draw % 0.02 < 0.01 else line[:2], other[-2:]
    return (first, second, first + second)[int(rng.random() * 3)]
