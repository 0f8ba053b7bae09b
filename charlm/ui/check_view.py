"""The checker tab: check a draft, mend it, or get characters for its blanks."""

from typing import Any

import gradio as gr

from charlm.model.load import Model
from charlm.poem.mend import mend_poem
from charlm.poem.suggest import suggest_characters
from charlm.prosody.checker import check_poem
from charlm.text.said import Said
from charlm.ui import render
from charlm.ui.parts import POEMS, Page, Values, output, picked

_HINT = Said(
    "Paste a poem, a 词 or a couplet to see the tone of each character, and any faults.",
    "贴一首诗、一阕词或一副对联，看每个字的平仄和出律之处。",
)


class CheckView:
    def __init__(self, page: Page, model: Model) -> None:
        self.page, self.model = page, model
        example = "白日依山尽，黄河入海流。\n欲穷千里目，更上一层楼。"
        self.opening = page.field("Poem", "诗", "check-text", lines=4, placeholder=example)
        with gr.Row():
            self.rules: dict[str, Any] = {
                "form": page.field(
                    "Form or tune", "体裁或词牌", "check-form", placeholder=Said("Auto", "自动")
                ),
                "rhyme_book": page.rhyme_books("check-book"),
            }
        check = page.button("Check", "检查", "check-poem", variant="primary")
        with gr.Row(elem_classes="actions"):
            mend = page.button("Mend it", "改到合律", "mend-poem")
            suggest = page.button("Characters for □", "为 □ 选字", "suggest")
        self.verdict = output("verdict")
        self.drawn_from, self.drawn = [self.opening, *self.rules.values()], [self.verdict]
        checks = [
            check.click,
            self.opening.submit,
            self.rules["form"].submit,
            self.rules["rhyme_book"].input,
        ]
        page.on(checks, self.draw, self.drawn_from, self.drawn, self.verdict)
        page.on([mend.click], self._mend, self.drawn_from, self.drawn, self.verdict, **POEMS)
        page.on([suggest.click], self._suggest, self.drawn_from, self.drawn, self.verdict, **POEMS)

    def draw(self, values: Values) -> Values:
        language, text = values[self.page.language], values[self.opening]
        if not text:
            return {self.verdict: render.hint(_HINT, language)}
        return {
            self.verdict: render.verdict(check_poem(text, **picked(self.rules, values)), language)
        }

    def _mend(self, values: Values) -> Values:
        """The draft stays in its box as it was typed."""
        rules = picked(self.rules, values)
        mended = mend_poem(self.model, values[self.opening], **rules)
        return {
            self.verdict: render.mended(
                mended, check_poem(mended.text, **rules), values[self.page.language]
            )
        }

    def _suggest(self, values: Values) -> Values:
        found = suggest_characters(self.model, values[self.opening], **picked(self.rules, values))
        return {
            self.verdict: render.notices(
                (f.message for f in found), values[self.page.language], "note"
            )
        }
