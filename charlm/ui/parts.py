"""What the views share: labels in two languages, the sliders, and how a handler is bound."""

from collections.abc import Callable, Iterator, Sequence
from inspect import isgeneratorfunction
from typing import Any, TypeVar

import gradio as gr
from gradio.events import Dependency

from charlm.decode.sampler import Sampling
from charlm.model.config import Example
from charlm.prosody.books import BOOKS, PINGSHUI
from charlm.text.errors import CharlmError
from charlm.text.said import Said, in_language
from charlm.ui import render

Block = TypeVar("Block")
Values = dict[Any, Any]  # component -> value: what a handler is given, and what it changes
Handler = Callable[[Values], Values | Iterator[Values]]

# Three queues, so that a long novel keeps no poem waiting, and a poem no check. One poem fills two
# cores, and several at once come slower than in turn.
QUICK: dict[str, Any] = {"concurrency_id": "quick", "concurrency_limit": 3}
POEMS: dict[str, Any] = {"concurrency_id": "poems", "concurrency_limit": 1}
STREAMING: dict[str, Any] = {"concurrency_id": "streaming", "concurrency_limit": 12}


def _localised(value: Any, language: str) -> Any:
    if isinstance(value, list):  # choices
        return [(in_language(label, language), choice) for label, choice in value]
    return in_language(value, language)


def _unchecked(component: Block) -> Block:
    """The handlers check its value, in the visitor's language.

    Gradio's check fails on a slider's empty box, and knows only a radio's first choices.
    """
    vars(component)["preprocess"] = lambda payload: payload
    return component


class Page:
    """Makes components whose words follow the visitor's language."""

    def __init__(self) -> None:
        self.language = gr.State("zh")
        self.script = gr.State(None)
        self.worded: dict[Any, dict[str, Any]] = {}

    def make(self, sort: Callable[..., Block], **options: Any) -> Block:
        words = {k: v for k, v in options.items() if isinstance(v, Said) or k == "choices"}
        component = sort(**options | {k: _localised(v, "zh") for k, v in words.items()})
        self.worded[component] = words
        return component

    def words_in(self, language: str) -> Values:
        return {
            component: gr.update(**{k: _localised(v, language) for k, v in words.items()})
            for component, words in self.worded.items()
        }

    def button(self, english: str, chinese: str, elem_id: str, **options: Any) -> gr.Button:
        plain = {} if options.get("variant") == "primary" else {"size": "sm", "min_width": 0}
        return self.make(
            gr.Button, value=Said(english, chinese), elem_id=elem_id, **plain | options
        )

    def field(self, english: str, chinese: str, elem_id: str, **options: Any) -> gr.Textbox:
        defaults = {"max_lines": 1, "min_width": 130} if "lines" not in options else {}
        return self.make(
            gr.Textbox, label=Said(english, chinese), elem_id=elem_id, **defaults | options
        )

    def fold(self, english: str, chinese: str, elem_id: str) -> gr.Accordion:
        return self.make(
            gr.Accordion,
            label=Said(english, chinese),
            open=False,
            elem_id=elem_id,
            elem_classes="fold",
        )

    def seed(self, view: str) -> gr.Textbox:
        return self.field("Seed", "种子", f"{view}-seed", placeholder=Said("random", "随机"))

    def slider(
        self, label: Said, elem_id: str, value: float, low: float, high: float, step: float
    ) -> gr.Slider:
        scale = {"value": value, "minimum": low, "maximum": high, "step": step}
        return _unchecked(
            self.make(gr.Slider, label=label, elem_id=elem_id, buttons=[], min_width=180, **scale)
        )

    def choices(self, label: Said, elem_id: str, **options: Any) -> gr.Radio:
        """Choices that handlers fill in."""
        return _unchecked(self.make(gr.Radio, label=label, elem_id=elem_id, **options))

    def rhyme_books(self, elem_id: str) -> gr.Radio:
        label = Said("Rhyme book", "韵书")
        return self.make(
            gr.Radio,
            label=label,
            choices=[(n, n) for n in BOOKS],
            value=PINGSHUI.name,
            elem_id=elem_id,
            scale=3,
        )

    def sliders(self, view: str, defaults: Sampling) -> dict[str, gr.Slider]:
        ranges: dict[str, tuple[Said, float, float, float]] = {
            "temperature": (Said("Temperature", "温度"), 0, 2, 0.05),
            "top_k": (Said("Top-k", "Top-k"), 0, 200, 1),
            "penalty": (Said("Repetition penalty", "重复惩罚"), 1, 2, 0.05),
        }
        with gr.Row(elem_classes="sliders"):
            return {
                name: self.slider(
                    label, f"{view}-{name.replace('_', '-')}", getattr(defaults, name), *scale
                )
                for name, (label, *scale) in ranges.items()
            }

    def examples(self, examples: Sequence[Example]) -> list[tuple[gr.Button, Example]]:
        with gr.Row(elem_classes="examples"):
            return [
                (
                    self.make(gr.Button, value=_caption(example), size="sm", min_width=0, scale=0),
                    example,
                )
                for example in examples
            ]

    def on(
        self,
        triggers: Sequence[Callable[..., Any]],
        handler: Handler,
        inputs: Sequence[Any],
        outputs: Sequence[Any],
        errors: gr.HTML,
        **options: Any,
    ) -> Dependency:
        """Bind a handler. What it refuses is shown in `errors`, and the rest is left as it was."""

        def refusal(error: CharlmError, values: Values) -> Values:
            return {errors: render.error(error.message, values[self.language])}

        def stream(values: Values) -> Iterator[Values]:
            try:
                yield from handler(values)
            except CharlmError as error:
                yield refusal(error, values)

        def answer(values: Values) -> Any:
            try:
                return handler(values)
            except CharlmError as error:
                return refusal(error, values)

        streams = isgeneratorfunction(handler)
        return gr.on(
            triggers,
            stream if streams else answer,
            {*inputs, self.language, self.script},
            list(dict.fromkeys([*outputs, errors])),
            api_visibility="private",
            show_progress="hidden",
            **(STREAMING if streams else QUICK) | options,
        )


def in_browser(button: gr.Button, call: str) -> None:
    """Run one of the functions of static/page.js on a click."""
    button.click(None, js=f"() => {{ charlm.{call}; }}", api_visibility="private")


def output(elem_id: str, **options: Any) -> gr.HTML:
    return gr.HTML(elem_id=elem_id, apply_default_css=False, js_on_load=None, **options)


def seed_of(text: str | None) -> Any:
    """A number if it is one; anything else is passed on to be refused."""
    text = text.strip() if isinstance(text, str) else text
    return (
        int(text) if isinstance(text, str) and text.isdecimal() and len(text) < 20 else text or None
    )


def picked(fields: dict[str, Any], values: Values) -> dict[str, Any]:
    return {name: values[component] for name, component in fields.items()}


def _caption(example: Example) -> Said:
    tags = {"acrostic": Said("Acrostic ", "藏头·"), "rhyme": Said("Rhyme ", "韵·")}
    shown = {name: value for name, value in example.items() if name != "style"}
    return Said(
        *(
            " ".join(
                in_language(tags.get(name, ""), language) + value for name, value in shown.items()
            )
            for language in ("en", "zh")
        )
    )
