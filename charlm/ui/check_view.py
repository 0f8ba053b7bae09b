"""The checker tab."""

from charlm.prosody.checker import check_poem
from charlm.text.said import Said
from charlm.ui import render
from charlm.ui.parts import Page, Values, output

_HINT = Said(
    "Paste a poem to see the tone of each character, and any faults.",
    "贴一首诗，看每个字的平仄和出律之处。",
)


class CheckView:
    def __init__(self, page: Page) -> None:
        self.page = page
        example = "白日依山尽，黄河入海流。\n欲穷千里目，更上一层楼。"
        self.opening = page.field("Poem", "诗", "check-text", lines=4, placeholder=example)
        check = page.button("Check", "检查", "check-poem", variant="primary")
        self.verdict = output("verdict")
        self.drawn_from, self.drawn = [self.opening], [self.verdict]
        page.on(
            [check.click, self.opening.submit], self.draw, self.drawn_from, self.drawn, self.verdict
        )

    def draw(self, values: Values) -> Values:
        language, text = values[self.page.language], values[self.opening]
        return {
            self.verdict: render.verdict(check_poem(text), language)
            if text
            else render.hint(_HINT, language)
        }
