"""The novel tab: a story that the visitor and the model write by turns."""

import os
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from threading import Lock
from typing import Any

import gradio as gr

from charlm.decode.sampler import Sampling
from charlm.model import prefix
from charlm.model.config import Example
from charlm.novel.write import LENGTH, MAX_OPENING, OPENING, Continuation, continue_novel
from charlm.text.errors import check_text, check_whole
from charlm.text.said import Said
from charlm.ui import render
from charlm.ui.parts import QUICK, Page, Values, in_browser, output, picked, seed_of
from charlm.ui.served import Served

MAX_SERVED_LENGTH = 5000
_MAX_STORY = 100_000
_UPDATE_SECONDS = 0.06  # each update is a message to the browser
# Stories take turns, so that a poem shares the cores with one of them at most.
_WRITING = Lock()
_HINT = Said("Write the first words, and the model goes on.", "写个开头，模型接着写。")
_STORY = Said("The story", "全文")

Passage = tuple[bool, str]  # whether the visitor wrote it, and the text


@dataclass(frozen=True)
class Story:
    passages: list[Passage] = field(default_factory=list)
    seed: int | None = None
    notices: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "".join(text for _, text in self.passages)

    def between(self, start: int, end: int) -> list[Passage]:
        cut, at = [], 0
        for own, text in self.passages:
            cut.append((own, text[max(start - at, 0) : max(end - at, 0)]))
            at += len(text)
        return [passage for passage in cut if passage[1]]

    def edited(self, text: str) -> list[Passage]:
        """What lies between the first change and the last is now the visitor's."""
        old = self.text
        head = len(os.path.commonprefix([old, text]))
        tail = len(os.path.commonprefix([old[head:][::-1], text[head:][::-1]]))
        changed = (True, text[head : len(text) - tail])
        return [*self.between(0, head), changed, *self.between(len(old) - tail, len(old))]


@dataclass
class Pen:
    """One for each visitor, shared by their requests: it tells a stream that its turn is over."""

    turn: int = 0
    lifted: bool = False

    def take(self) -> int:
        self.turn, self.lifted = self.turn + 1, False
        return self.turn

    def lift(self) -> None:
        self.lifted = True


def check_length(length: object) -> int:
    return check_whole(Said("length", "字数"), length, 1, MAX_SERVED_LENGTH)


def in_bursts(continuation: Continuation) -> Iterator[Continuation]:
    """The continuation as it grows: at its first piece, a few times a second, and at its end."""
    seconds, more = 0.0, True
    while more:
        with _WRITING:
            due = time.monotonic() + seconds
            more = any(time.monotonic() >= due for _ in continuation)
        seconds = _UPDATE_SECONDS
        yield continuation


class NovelView:
    def __init__(self, page: Page, served: Served) -> None:
        self.page, self.model = page, served.model
        self.story, self.pen = gr.State(Story()), gr.State(Pen())
        with gr.Row(elem_classes="prompt"):
            self.opening = page.field(
                "Opening",
                "开头",
                "novel-opening",
                lines=1,
                max_lines=6,
                placeholder="话说",
                scale=3,
            )
            write = page.button(
                "Continue", "续写", "write-novel", variant="primary", scale=1, min_width=90
            )
        examples = page.examples(served.examples)
        self.output, self.notes = (
            output("novel", autoscroll=True, max_height=420),
            output("novel-notes"),
        )
        with gr.Row(elem_classes="actions", visible=False) as self.actions:
            stop, go_on = page.button("Stop", "停", "stop"), page.button("Go on", "接着写", "go-on")
            retry = page.button("Retry", "重写末段", "retry")
            in_browser(page.button("Copy", "复制", "copy-novel"), "copyStory()")
            in_browser(page.button("Download", "下载", "download-novel"), "downloadStory()")
        sliders = page.sliders("novel", Sampling())
        self._lay_out_folds()

        self.settings: dict[str, Any] = {"style": self.style, "heading": self.heading, **sliders}
        self.drawn_from = [self.story]
        self.drawn = [self.story, self.output, self.notes, self.actions, self.text]
        inputs = [
            self.story,
            self.pen,
            self.opening,
            self.length,
            self.seed,
            *self.settings.values(),
        ]
        on = partial(page.on, inputs=inputs, outputs=self.drawn, errors=self.notes)
        on([write.click, self.opening.submit], self._begin)
        on([go_on.click], self._go_on)
        on([retry.click], self._retry)
        on([self.from_edit.click], self._from_edit, inputs=[*inputs, self.text])
        for button, example in examples:
            outputs = [*self.drawn, self.opening, self.style]
            on([button.click], partial(self._try, example), outputs=outputs)
        stop.click(Pen.lift, self.pen, api_visibility="private", **QUICK)

    def _lay_out_folds(self) -> None:
        page = self.page
        with page.fold("Style, length and chapter", "文风、字数、回目", "novel-options"):
            styles = [
                (Said("Any", "不限"), ""),
                *((book, book) for book in prefix.books(self.model.vocab)),
            ]
            with gr.Row():
                self.style = page.make(
                    gr.Dropdown,
                    label=Said("Style", "文风"),
                    choices=styles,
                    value="",
                    elem_id="style",
                    filterable=False,
                )
                self.seed = page.seed("novel")
            self.length = page.slider(
                Said("Length", "字数"), "length", LENGTH, 20, MAX_SERVED_LENGTH, 10
            )
            self.heading = page.make(
                gr.Checkbox, label=Said("Open a new chapter", "另起一回"), elem_id="heading"
            )
        with page.fold("Edit", "修改", "novel-editing"):
            self.text = page.field("The story so far", "全文", "novel-text", lines=6)
            self.from_edit = page.button("Go on from here", "从这里接着写", "from-edit")

    def _begin(self, values: Values) -> Iterator[Values]:
        yield from self._write(
            [(True, check_text(OPENING, values[self.opening], MAX_OPENING))], values
        )

    def _try(self, example: Example, values: Values) -> Iterator[Values]:
        filled = {self.opening: example.get("opening", ""), self.style: example.get("style", "")}
        yield filled
        yield from self._begin(values | filled)

    def _go_on(self, values: Values) -> Iterator[Values]:
        yield from self._write(values[self.story].passages, values)

    def _retry(self, values: Values) -> Iterator[Values]:
        # A fixed seed would only write the same again.
        yield from self._write(values[self.story].passages[:-1], values | {self.seed: ""})

    def _from_edit(self, values: Values) -> Iterator[Values]:
        text = check_text(_STORY, values[self.text], _MAX_STORY)
        yield from self._write(values[self.story].edited(text), values)

    def _write(self, before: list[Passage], values: Values) -> Iterator[Values]:
        story = Story(before)
        continuation = continue_novel(
            self.model,
            check_text(_STORY, story.text, _MAX_STORY)[-MAX_OPENING:],
            length=check_length(values[self.length]),
            seed=seed_of(values[self.seed]),
            script=values[self.page.script],
            **picked(self.settings, values),
        )
        pen: Pen = values[self.pen]
        turn = pen.take()
        for grown in in_bursts(continuation):
            if pen.turn != turn:  # a newer stream has the page
                return
            story = Story([*before, (False, grown.text)], grown.seed, grown.notices)
            yield {self.story: story} | self.draw(values | {self.story: story}, writing=True)
            if pen.lifted:
                break
        yield self.draw(values | {self.story: story}) | {self.text: story.text}

    def draw(self, values: Values, writing: bool = False) -> Values:
        story: Story = values[self.story]
        language = values[self.page.language]
        if not story.passages:
            return {
                self.output: render.hint(_HINT, language),
                self.notes: "",
                self.actions: gr.Row(visible=False),
            }
        parts = [
            Said("your words are in bold", "粗体是你写的"),
            Said(f"seed {story.seed}", f"种子 {story.seed}"),
        ]
        return {
            self.output: render.story(story.passages, writing),
            self.notes: render.caption(parts, language) + render.notices(story.notices, language),
            self.actions: gr.Row(visible=True),
        }
