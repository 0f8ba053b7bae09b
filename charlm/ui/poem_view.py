"""The poem tab: write, choose, revise and share."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import gradio as gr

from charlm.model.config import Example
from charlm.poem.write import POEM_SAMPLING, write_poem
from charlm.prosody.checker import check_poem
from charlm.prosody.forms import FORMS, punctuate
from charlm.prosody.identify import MAX_PASTED
from charlm.text.errors import CharlmError, check_text, check_whole
from charlm.text.said import Said
from charlm.text.script import BLANK
from charlm.ui import render
from charlm.ui.parts import POEMS, Page, Values, in_browser, output, picked, seed_of
from charlm.ui.served import Served

_HINT = Said(
    "Press the button for a poem, or give it a start.", "点“作诗”即得一首，也可以先起个头。"
)
_POEM = Said("The poem", "诗")


@dataclass(frozen=True)
class Shown:
    """The poem on show. The server keeps one for each visitor."""

    text: str = ""
    seed: int | None = None
    free: bool = False
    notices: list[str] = field(default_factory=list)
    theme: str = ""  # these still hold when a line is rewritten
    acrostic: str = ""
    rhyme_book: str | None = None


class PoemView:
    def __init__(self, page: Page, served: Served) -> None:
        self.page, self.model = page, served.model
        self.shown = gr.State(Shown())
        with gr.Row(elem_classes="prompt"):
            self.opening = page.field(
                "Opening (optional)", "起句（可不填）", "opening", placeholder="松风过小桥", scale=3
            )
            write = page.button(
                "Write", "作诗", "write-poem", variant="primary", scale=1, min_width=90
            )
        examples = page.examples(served.examples)
        self.poem, self.notes = output("poem"), output("poem-notes")
        with gr.Column(visible=False) as self.actions:
            with gr.Row(elem_classes="actions"):
                in_browser(page.button("Copy", "复制", "copy-poem"), "copyPoem()")
                in_browser(page.button("Save picture", "存为图片", "save-poem"), "savePicture()")
                in_browser(page.button("Copy link", "复制链接", "share-poem"), "sharePoem()")
            self._lay_out_revising()
        self.sliders = page.sliders("poem", POEM_SAMPLING)
        self._lay_out_steering()

        self.settings: dict[str, Any] = {"opening": self.opening, **self.steering, **self.sliders}
        self.drawn_from = [self.shown, self.vertical, self.marked]
        self.drawn = [
            self.shown,
            self.poem,
            self.notes,
            self.actions,
            self.text,
            self.line,
            self.others,
        ]
        on = partial(
            page.on,
            inputs=[*self.settings.values(), *self.drawn_from, self.seed],
            outputs=self.drawn,
            errors=self.notes,
        )
        fields = [
            self.opening,
            self.seed,
            *(self.steering[n] for n in ("theme", "acrostic", "rhyme", "template")),
        ]
        on([write.click, *(text.submit for text in fields)], self._write, **POEMS)
        for button, example in examples:
            on(
                [button.click],
                partial(self._try, example),
                outputs=[*self.drawn, self.opening, *self.steering.values()],
                **POEMS,
            )
        on(
            [self.vertical.input, self.marked.input],
            self.draw,
            inputs=self.drawn_from,
            trigger_mode="always_last",
        )
        on([self.others.input], self._choose, inputs=[*self.drawn_from, self.others])
        on(
            [self.text.change],
            self._edit,
            inputs=[*self.drawn_from, self.text],
            trigger_mode="always_last",
        )
        on(
            [self.rewrite.click],
            self._rewrite,
            inputs=[*self.sliders.values(), *self.drawn_from, self.line],
            **POEMS,
        )

    def _lay_out_steering(self) -> None:
        page = self.page
        with page.fold("Form, theme, acrostic and rhyme", "体裁、主题、藏头、用韵", "steering"):
            forms = [(Said("Auto", "自动"), ""), *((name, name) for name in FORMS)]
            form = page.make(
                gr.Radio, label=Said("Form", "体裁"), choices=forms, value="", elem_id="form"
            )
            with gr.Row():
                self.steering: dict[str, Any] = {
                    "form": form,
                    "theme": page.field("Theme", "主题", "theme", placeholder="秋雨"),
                    "acrostic": page.field("Acrostic", "藏头", "acrostic", placeholder="春江花月"),
                    "rhyme": page.field(
                        "Rhyme", "用韵", "rhyme", placeholder=Said("一东, or 风", "一东，或“风”")
                    ),
                }
                self.seed = page.seed("poem")
            self.steering["rhyme_book"] = page.rhyme_books("rhyme-book")
            self.steering["template"] = page.field(
                "Template (□ or ? for each blank)",
                "填空（空处写 □ 或 ?）",
                "template",
                placeholder="□□□□月，□□□□风。",
            )
            self.steering["free"] = page.make(
                gr.Checkbox, label=Said("Free of tone and rhyme", "不拘格律"), elem_id="free"
            )

    def _lay_out_revising(self) -> None:
        page = self.page
        with page.fold("Layout, runners-up and revising", "排版、备选、修改", "revising"):
            with gr.Row():
                switch = partial(page.make, gr.Checkbox, min_width=130)
                self.vertical = switch(label=Said("Vertical", "竖排"), elem_id="vertical")
                self.marked = switch(
                    label=Said("Tones and rhymes", "标注平仄韵脚"), elem_id="marked"
                )
            self.text = page.field(
                "Edit the poem", "改字（随改随验）", "poem-text", lines=2, interactive=True
            )
            with gr.Row(elem_classes="prompt"):
                self.line = page.choices(Said("Line", "句"), "line", scale=3)
                self.rewrite = page.button(
                    "Rewrite this line", "重写此句", "rewrite", scale=1, min_width=120
                )
            self.others = page.choices(Said("Runners-up", "备选"), "runners-up")

    def _write(self, values: Values) -> Values:
        settings = picked(self.settings, values)
        poem = write_poem(
            self.model, seed=seed_of(values[self.seed]), script=values[self.page.script], **settings
        )
        kept = {name: settings[name] for name in ("theme", "acrostic")}
        shown = Shown(
            poem.text,
            poem.seed,
            bool(settings["free"]),
            poem.notices,
            rhyme_book=poem.rhyme_book,
            **kept,
        )
        return self.show(shown, values, [poem.text, *poem.runners_up])

    def _try(self, example: Example, values: Values) -> Values:
        given: dict[str, Any] = {"free": False, **{str(name): v for name, v in example.items()}}
        fields = {"opening": self.opening, **self.steering}
        del fields["rhyme_book"]  # an example keeps to the visitor's
        filled = {component: given.get(name, "") for name, component in fields.items()}
        return filled | self._write(values | filled)

    def _choose(self, values: Values) -> Values:
        text = check_text(_POEM, values[self.others], MAX_PASTED)
        return self.show(replace(values[self.shown], text=text), values)

    def _edit(self, values: Values) -> Values:
        text = check_text(_POEM, values[self.text], MAX_PASTED)
        if text.strip() == values[self.shown].text:  # a new poem filled the field
            return {self.shown: gr.skip()}
        changed = self.show(
            Shown(
                text.strip(),
                theme=values[self.shown].theme,
                rhyme_book=values[self.shown].rhyme_book,
            ),
            values,
        )
        del changed[self.text]  # the visitor is typing in it
        return changed | {self.others: gr.update(value=None)}

    def _rewrite(self, values: Values) -> Values:
        shown: Shown = values[self.shown]
        verdict = check_poem(shown.text)
        if not verdict.kind:
            raise CharlmError(verdict.faults[0].message)
        lines = verdict.lines
        chosen = check_whole(Said("The line", "句"), values[self.line], 1, len(lines))
        template = punctuate(
            [BLANK * len(line) if i == chosen else line for i, line in enumerate(lines, 1)]
        )
        poem = write_poem(
            self.model,
            template=template,
            theme=shown.theme,
            acrostic=shown.acrostic,
            rhyme_book=shown.rhyme_book,
            free=shown.free,
            script=values[self.page.script],
            **picked(self.sliders, values),
        )
        old = punctuate(lines)
        fresh = [text for text in (poem.text, *poem.runners_up) if text != old] or [old]
        # No seed: this poem is no longer what any seed gives. The old poem stays among the choices.
        rewritten = replace(shown, text=fresh[0], seed=None, notices=poem.notices)
        return self.show(rewritten, values, [*fresh, old]) | {self.line: gr.skip()}

    def show(self, shown: Shown, values: Values, choices: list[str] | None = None) -> Values:
        """Put a new poem on show."""
        changed = self.draw(values | {self.shown: shown})
        lines = range(1, len(check_poem(shown.text).lines) + 1) if shown.text else range(0)
        changed |= {
            self.shown: shown,
            self.text: shown.text,
            self.line: gr.update(choices=list(lines[:8]), value=1 if lines else None),
        }
        if choices:
            changed[self.others] = gr.update(choices=list(dict.fromkeys(choices)), value=shown.text)
        return changed

    def draw(self, values: Values) -> Values:
        shown: Shown = values[self.shown]
        language = values[self.page.language]
        if not shown.text:
            return {
                self.poem: render.hint(_HINT, language),
                self.notes: "",
            }
        verdict = check_poem(shown.text, rhyme_book=shown.rhyme_book)
        seed = None if shown.seed is None else Said(f"seed {shown.seed}", f"种子 {shown.seed}")
        faults = [] if shown.free or shown.notices else [fault.message for fault in verdict.faults]
        marked = values[self.marked]
        legend = Said("boxed: rhyme", "加框为韵脚") if marked else None
        return {
            self.poem: render.poem(
                verdict, values[self.vertical], marked, faulted=marked or not shown.free
            ),
            self.notes: render.caption([verdict.summary, seed, legend], language)
            + render.notices(shown.notices, language)
            + render.notices(faults, language, "fault"),
            self.actions: gr.Column(visible=True),
        }
