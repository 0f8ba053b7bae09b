"""The whole page: four tabs, the language and script, and what its address may preset."""

from html import escape
from typing import Any
from urllib.parse import parse_qsl

import gradio as gr

from charlm.prosody.checker import check_poem
from charlm.text.errors import CharlmError, check_text
from charlm.text.said import Said, in_language
from charlm.text.script import SCRIPTS
from charlm.ui import render, zero_gpu
from charlm.ui.api import add_endpoints
from charlm.ui.check_view import CheckView
from charlm.ui.embed import iframe_snippet
from charlm.ui.inside_view import InsideView
from charlm.ui.novel_view import NovelView
from charlm.ui.parts import Page, Values, in_browser, output
from charlm.ui.poem_view import PoemView, Shown
from charlm.ui.served import Served

MAX_ADDRESS = 20_000
_QUEUE = 100  # those who come after are told at once that it is busy
_TABS = {
    "poem": Said("Poem", "作诗"),
    "novel": Said("Novel", "小说"),
    "check": Said("Check", "验律"),
    "inside": Said("Inside", "原理"),
}
_TAGLINE = Said(
    "Classical Chinese poems and stories, a character at a time", "一字一字，写近体诗，续旧小说"
)


def build_page(poem: Served, novel: Served) -> gr.Blocks:
    with gr.Blocks(title="charlm · 作诗续书", analytics_enabled=False) as blocks:
        _Frame(blocks, poem, novel)
        add_endpoints(poem.model, novel.model)
        zero_gpu.bind_idle_handler()
    return blocks.queue(max_size=_QUEUE)


class _Frame:
    def __init__(self, blocks: gr.Blocks, poem: Served, novel: Served) -> None:
        self.page = page = Page()
        self.served = {"poem": poem, "novel": novel}
        with gr.Row(elem_id="top"):
            self.header = output("header", scale=1, min_width=0)
            switch = page.button("中文", "English", "language", scale=0)
        self.warnings = output("warnings")

        models = {kind: served.model for kind, served in self.served.items()}
        with gr.Tabs(elem_id="tabs") as self.tabs:
            with self._tab("poem"):
                self.poem = PoemView(page, poem)
            with self._tab("novel"):
                novel_view = NovelView(page, novel)
            with self._tab("check"):
                check = CheckView(page, poem.model)
            with self._tab("inside"):
                inside = InsideView(page, models)
        self.views: dict[str, Any] = dict(
            zip(_TABS, (self.poem, novel_view, check, inside), strict=True)
        )

        with page.fold("Script and embedding", "简繁、嵌入博客", "more"):
            names = (
                Said("As typed", "随输入"),
                Said("Simplified", "简体"),
                Said("Traditional", "繁體"),
            )
            choices = list(zip(names, ("", *SCRIPTS), strict=True))
            self.script = page.make(
                gr.Radio,
                label=Said("Write in", "输出字形"),
                choices=choices,
                value="",
                elem_id="script",
            )
            self.snippet = page.field(
                "To embed this page", "嵌入代码", "snippet", lines=4, interactive=False
            )
            in_browser(page.button("Copy the snippet", "复制代码", "copy-snippet"), "copySnippet()")
        self.footer = output("footer")
        self.arrival = gr.Textbox(visible=False, elem_id="arrival")

        inputs = [c for view in self.views.values() for c in view.drawn_from]
        drawn = [c for view in self.views.values() for c in (*view.drawn, view.opening)]
        outputs = [
            *page.worded,
            *drawn,
            page.language,
            page.script,
            self.tabs,
            self.header,
            self.footer,
        ]
        page.on([switch.click], self._switch, inputs, outputs, self.warnings)
        page.on(
            [self.script.input],
            lambda v: {page.script: v[self.script] or None},
            [self.script],
            [page.script],
            self.warnings,
        )
        # Only the browser knows the address that the visitor sees, behind a proxy or in a frame.
        blocks.load(None, outputs=self.arrival, js="() => `${navigator.language} ${location.href}`")
        page.on(
            [self.arrival.change], self._arrive, [*inputs, self.arrival], outputs, self.warnings
        )

    def _tab(self, name: str) -> gr.Tab:
        return self.page.make(
            gr.Tab, label=_TABS[name], id=name, elem_id=f"{name}-tab", render_children=True
        )

    def _switch(self, values: Values) -> Values:
        return self._draw(
            values | {self.page.language: "en" if values[self.page.language] == "zh" else "zh"}
        )

    def _arrive(self, values: Values) -> Values:
        browser_language, _, address = (values[self.arrival] or "").partition(" ")
        base, _, query = address[:MAX_ADDRESS].partition("#")[0].partition("?")
        preset = dict(parse_qsl(query))
        language = "zh" if preset.get("lang", browser_language).startswith("zh") else "en"
        mode = preset["mode"] if preset.get("mode") in _TABS else "poem"
        script = preset["script"] if preset.get("script") in SCRIPTS else None
        prompt = preset.get("prompt") or preset.get("opening") or ""
        opening = self.views[mode].opening
        if prompt:
            values = values | {opening: prompt}
        values = values | {self.page.language: language}

        changed: Values = self._draw(values) | {
            self.tabs: gr.Tabs(selected=mode),
            self.page.script: script,
        }
        changed[self.script]["value"] = script or ""
        changed[self.snippet]["value"] = iframe_snippet(base)
        if prompt:
            changed[opening]["value"] = prompt
        try:
            check_text(Said("The address", "网址"), address, MAX_ADDRESS)
            if "poem" in preset:
                _merge(changed, self.poem.show(_shared(preset["poem"]), values))
        except CharlmError as error:
            changed[self.poem.notes] = render.error(error.message, language)
        return changed

    def _draw(self, values: Values) -> Values:
        """Everything that has words in it."""
        language = values[self.page.language]
        changed = self.page.words_in(language) | {
            self.page.language: language,
            self.header: f'<h1 data-language="{language}">charlm <small>{render.words(_TAGLINE, language)}</small></h1>',
            self.warnings: render.notices(
                filter(None, (s.warning for s in self.served.values())), language
            ),
            self.footer: self._footer(language),
        }
        for view in self.views.values():
            try:
                changed |= view.draw(values)
            except CharlmError as error:
                changed[view.drawn[0]] = render.error(error.message, language)
        return changed

    def _footer(self, language: str) -> str:
        names = {
            "poem": Said("Poem model: ", "诗模型："),
            "novel": Said("Novel model: ", "小说模型："),
        }
        bundled = in_language(Said("bundled", "内置"), language)
        parts = (
            render.words(names[kind], language)
            + escape(bundled if served.bundled else served.model.name)
            for kind, served in self.served.items()
        )
        return f'<p class="caption">{" · ".join(parts)}</p>'


def _shared(text: str) -> Shown:
    """A link carries the poem itself, so that it outlives the model. It can carry nothing else."""
    verdict = check_poem(text)
    if not verdict.kind:
        raise CharlmError("This link does not hold a whole poem.", "此链接里的诗不完整。")
    return Shown(verdict.text)


def _merge(changed: Values, more: Values) -> None:
    """Keeps the new words of a component that gets a new value too."""
    for component, update in more.items():
        if isinstance(changed.get(component), dict):
            changed[component] |= update if isinstance(update, dict) else {"value": update}
        else:
            changed[component] = update
