"""/poem, /novel and /check: the commands' options as keywords, and their --json objects back."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import gradio as gr

from charlm.errors import CharlmError
from charlm.model import Model
from charlm.novel.write import LENGTH, continue_novel
from charlm.poem.checker import check_poem
from charlm.poem.write import CANDIDATES, write_poem
from charlm.sampler import Sampling
from charlm.ui.novel_view import check_length, in_bursts
from charlm.ui.parts import QUICK, STREAMING


@contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except CharlmError as error:
        raise gr.Error(str(error), print_exception=False) from None


def add_endpoints(poem_model: Model, novel_model: Model) -> None:
    def poem(
        opening: str = "",
        form: str | None = None,
        acrostic: str = "",
        theme: str = "",
        rhyme: str = "",
        template: str = "",
        free: bool = False,
        script: str | None = None,
        candidates: int = CANDIDATES,
        temperature: float = Sampling.temperature,
        top_k: int = Sampling.top_k,
        top_p: float = Sampling.top_p,
        penalty: float = Sampling.penalty,
        seed: int | None = None,
    ) -> dict[str, Any]:
        """Write a regulated poem."""
        options = {name: value for name, value in locals().items() if name != "poem_model"}
        with _refusals():
            return write_poem(poem_model, **options).to_dict()

    def novel(
        opening: str = "",
        length: int = LENGTH,
        style: str | None = None,
        heading: bool = False,
        script: str | None = None,
        temperature: float = Sampling.temperature,
        top_k: int = Sampling.top_k,
        top_p: float = Sampling.top_p,
        penalty: float = Sampling.penalty,
        seed: int | None = None,
    ) -> Iterator[dict[str, Any]]:
        """Continue a novel. Each message holds the whole continuation so far."""
        options = {name: value for name, value in locals().items() if name != "novel_model"}
        with _refusals():
            check_length(length)
            for grown in in_bursts(continue_novel(novel_model, **options)):
                yield grown.to_dict()

    def check(poem: str = "") -> dict[str, Any]:
        """Check a poem against 平仄 and 平水韵."""
        with _refusals():
            return check_poem(poem).to_dict()

    gr.api(poem, api_name="poem", **QUICK)
    gr.api(novel, api_name="novel", **STREAMING)
    gr.api(check, api_name="check", **QUICK)
