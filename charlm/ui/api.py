"""The endpoints: the commands' options as keywords, and their --json objects back."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import gradio as gr

from charlm.model.load import Model
from charlm.novel.branches import branch_novel
from charlm.novel.write import continue_novel
from charlm.poem.couplet import write_couplet
from charlm.poem.mend import mend_poem
from charlm.poem.suggest import SUGGESTED, suggest_characters
from charlm.poem.write import write_poem
from charlm.prosody.checker import check_poem
from charlm.prosody.reference import describe_form, look_up_rhyme
from charlm.text.errors import CharlmError
from charlm.ui.novel_view import check_length, in_bursts
from charlm.ui.parts import POEMS, QUICK, STREAMING

Endpoint = Callable[..., Any]


@contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except CharlmError as error:
        raise gr.Error(str(error), print_exception=False) from None


def _takes_options_of(function: Callable[..., object]) -> Callable[[Endpoint], Endpoint]:
    """Gives an endpoint a function's parameters, less the model. Gradio passes them all, in order."""
    _, *options = inspect.signature(function).parameters.values()

    def describe(endpoint: Endpoint) -> Endpoint:
        positional = [option.replace(kind=option.POSITIONAL_OR_KEYWORD) for option in options]
        signature = inspect.signature(endpoint).replace(parameters=positional)
        vars(endpoint)["__signature__"] = signature
        endpoint.__annotations__ |= {option.name: option.annotation for option in options}
        return endpoint

    return describe


def add_endpoints(poem_model: Model, novel_model: Model) -> None:
    @_takes_options_of(write_poem)
    def poem(*values: Any) -> dict[str, Any]:
        """Write a regulated poem, or a 词."""
        options = inspect.signature(poem).bind(*values).arguments
        with _refusals():
            return write_poem(poem_model, **options).to_dict()

    @_takes_options_of(write_couplet)
    def couplet(*values: Any) -> dict[str, Any]:
        """Answer a first line, or write both lines of a 对联."""
        options = inspect.signature(couplet).bind(*values).arguments
        with _refusals():
            return write_couplet(poem_model, **options).to_dict()

    @_takes_options_of(continue_novel)
    def novel(*values: Any) -> Iterator[dict[str, Any]]:
        """Continue a novel. Each message holds the whole continuation so far."""
        options = inspect.signature(novel).bind(*values).arguments
        with _refusals():
            check_length(options["length"])
            for grown in in_bursts(continue_novel(novel_model, **options)):
                yield grown.to_dict()

    @_takes_options_of(branch_novel)
    def branches(*values: Any) -> list[dict[str, Any]]:
        """Several short ways to go on, the likeliest first."""
        options = inspect.signature(branches).bind(*values).arguments
        with _refusals():
            return [branch.to_dict() for branch in branch_novel(novel_model, **options)]

    def check(
        poem: str = "", form: str | None = None, rhyme_book: str | None = None
    ) -> dict[str, Any]:
        """Check a 诗, a 词 or a couplet."""
        with _refusals():
            return check_poem(poem, form=form, rhyme_book=rhyme_book).to_dict()

    def mend(
        poem: str = "", form: str | None = None, rhyme_book: str | None = None
    ) -> dict[str, Any]:
        """Make the fewest changes that let a draft pass."""
        with _refusals():
            return mend_poem(poem_model, poem, form=form, rhyme_book=rhyme_book).to_dict()

    def suggest(
        poem: str = "",
        form: str | None = None,
        rhyme_book: str | None = None,
        limit: int = SUGGESTED,
    ) -> list[dict[str, Any]]:
        """Rank the characters that fit each □."""
        with _refusals():
            found = suggest_characters(
                poem_model, poem, form=form, rhyme_book=rhyme_book, limit=limit
            )
            return [blank.to_dict() for blank in found]

    def rhyme(name: str = "", rhyme_book: str | None = None) -> list[dict[str, Any]]:
        """Look up a character, or list a rhyme group."""
        with _refusals():
            return [found.to_dict() for found in look_up_rhyme(name, rhyme_book=rhyme_book)]

    def forms(name: str = "") -> list[dict[str, Any]]:
        """List the forms and tunes, or show one's patterns."""
        with _refusals():
            return [pattern.to_dict() for pattern in describe_form(name)]

    gr.api(poem, api_name="poem", **POEMS)
    gr.api(novel, api_name="novel", **STREAMING)
    for quick in (check, rhyme, forms):
        gr.api(quick, api_name=quick.__name__, **QUICK)
    for slow in (couplet, branches, mend, suggest):
        gr.api(slow, api_name=slow.__name__, **POEMS)
