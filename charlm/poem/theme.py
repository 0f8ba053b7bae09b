"""A theme, as the model can take it."""

import re

from charlm.model.load import Model
from charlm.model.prefix import MAX_THEME
from charlm.poem.request import MAX_TYPED
from charlm.text.errors import check_text
from charlm.text.said import Said
from charlm.text.script import BLANK, is_han, to_script

_AFFIXES = "咏题赋忆怀思送寄赠和与的之诗词歌行吟曲图中里上下前后时"


def own_theme(model: Model, typed: str, seed: int) -> str:
    """Verse needs an occasion, so the seed picks one if nothing was typed."""
    themes = model.config.offers.themes
    return themes[seed % len(themes)] if themes and not typed.strip(BLANK) else ""


def read_theme(model: Model, theme: str) -> tuple[str, list[str]]:
    """The characters to condition on, and notices about what the model cannot use."""
    typed = check_text(Said("The theme", "主题"), theme, MAX_TYPED)
    text = to_script(typed, model.config.script)
    known = [is_han(c) and c in model.vocab.ids for c in text]
    words = model.seen.has_words([text[i : i + 2] for i in range(len(text))])

    in_word = [known[i] and (words[i] or (i > 0 and words[i - 1])) for i in range(len(text))]
    strange = []
    loose = "".join(
        " " if ok or not c.isalnum() else "x" for c, ok in zip(text, in_word, strict=True)
    )
    for run in re.finditer("x+", loose):
        start, end = run.span()
        if end - start == 1 and known[start]:
            # 机 is left over in 看手机 because 看手 is a word too. Titles add others to any word.
            if text[start] in _AFFIXES:
                continue
            if start and in_word[start - 1]:
                start -= 1
            elif any(in_word[end : end + 1]):
                end += 1
            else:
                continue
        strange.append(typed[start:end])

    usable = "".join(c for c, is_known in zip(text, known, strict=True) if is_known)
    notices: list[str] = []
    if listed := "、".join(strange):
        notices.append(
            Said(
                f"The poems that this model learnt from seldom or never use {listed}, "
                "so the poem may stray from the theme; try an older word.",
                f"模型读过的诗里少见“{listed}”，诗可能不切题；不妨换个古一点的说法。",
            )
        )
    elif typed.strip() and not usable:
        notices.append(
            Said(
                "The theme has no Chinese characters, so it was not used.",
                "主题里没有汉字，未予采用。",
            )
        )
    if len(usable) > MAX_THEME:
        notices.append(
            Said(
                f"Only the first {MAX_THEME} characters of the theme were used.",
                f"主题只用了前 {MAX_THEME} 字。",
            )
        )
    return usable[:MAX_THEME], notices
