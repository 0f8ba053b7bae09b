"""A theme, as the model can take it."""

from charlm.errors import check_text
from charlm.model import Model
from charlm.poem.request import MAX_TYPED
from charlm.prefix import MAX_THEME
from charlm.said import Said
from charlm.script import is_han, to_script


def read_theme(model: Model, theme: str) -> tuple[str, list[str]]:
    """The characters to condition on, and notices about what the model cannot use."""
    typed = check_text(Said("The theme", "主题"), theme, MAX_TYPED)
    text = to_script(typed, model.config.script)
    known = [is_han(c) and c in model.vocab.ids for c in text]
    words = model.seen.has_words([text[i : i + 2] for i in range(len(text))])

    strange, run = [], ""
    for i, character in enumerate(typed + " "):
        if character.isalnum() and not (known[i] and (words[i] or (i and words[i - 1]))):
            run += character
            continue
        # One known character beside known words is a word by itself, as 咏 in 咏梅花.
        if len(run) > 1 or (run and not known[i - 1]):
            strange.append(run)
        run = ""

    usable = "".join(c for c, is_known in zip(text, known, strict=True) if is_known)
    notices: list[str] = []
    if listed := "、".join(strange):
        notices.append(
            Said(
                f"The poems that this model learnt from do not use {listed}, "
                "so the poem may stray from the theme; try an older word.",
                f"模型读过的诗里没有“{listed}”，诗可能不切题；不妨换个古一点的说法。",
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
