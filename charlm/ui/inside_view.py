"""A look inside: the next character's probabilities, and what the sliders do to them."""

import gradio as gr

from charlm.decode.sampler import Sampling
from charlm.model.load import Model
from charlm.predict import next_tokens
from charlm.text.errors import check_choice
from charlm.text.said import Said
from charlm.ui import render
from charlm.ui.parts import Page, Values, output, picked

_BARS = 12


class InsideView:
    def __init__(self, page: Page, models: dict[str, Model]) -> None:
        self.page, self.models = page, models
        with gr.Row(elem_classes="prompt"):
            self.opening = page.field(
                "Text so far (click a bar to add to it)",
                "已有的文字（点下面的字可续上）",
                "inside-text",
                lines=1,
                max_lines=4,
                scale=3,
            )
            kinds = [(Said("Poem", "诗"), "poem"), (Said("Novel", "小说"), "novel")]
            self.kind = page.make(
                gr.Radio,
                label=Said("Model", "模型"),
                choices=kinds,
                value="poem",
                elem_id="inside-model",
                scale=2,
            )
        self.bars = output("bars")
        self.sliders = page.sliders("inside", Sampling())
        self.drawn_from, self.drawn = [self.opening, self.kind, *self.sliders.values()], [self.bars]
        changes = [component.change for component in self.drawn_from]  # type: ignore[attr-defined]
        page.on(
            changes, self.draw, self.drawn_from, self.drawn, self.bars, trigger_mode="always_last"
        )

    def draw(self, values: Values) -> Values:
        model = self.models[check_choice("model", values[self.kind], self.models)]
        predictions = next_tokens(
            model, values[self.opening], limit=_BARS, **picked(self.sliders, values)
        )
        return {
            self.bars: render.bars(
                predictions, values[self.page.language], spaced=model.vocab.unit == "word"
            )
        }
