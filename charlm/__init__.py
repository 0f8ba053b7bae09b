"""Small Chinese character-level language models that write classical poems and continue novels."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from charlm.model.load import Model, load
    from charlm.novel.branches import branch_novel
    from charlm.novel.write import continue_novel
    from charlm.poem.couplet import Couplet, write_couplet
    from charlm.poem.mend import mend_poem
    from charlm.poem.suggest import suggest_characters
    from charlm.poem.write import Poem, write_poem
    from charlm.predict import next_tokens
    from charlm.prosody.checker import check_poem
    from charlm.prosody.reference import describe_form, look_up_rhyme
    from charlm.prosody.verdict import Verdict
    from charlm.text.errors import CharlmError

__version__ = "0.2.0"
__all__ = [
    "CharlmError",
    "Couplet",
    "Model",
    "Poem",
    "Verdict",
    "branch_novel",
    "check_poem",
    "continue_novel",
    "describe_form",
    "load",
    "look_up_rhyme",
    "mend_poem",
    "next_tokens",
    "suggest_characters",
    "write_couplet",
    "write_poem",
]

# Imported on first use, so that checking a poem does not pay for loading a model.
_HOMES = {
    "CharlmError": "text.errors",
    "Model": "model.load",
    "load": "model.load",
    "branch_novel": "novel.branches",
    "continue_novel": "novel.write",
    "Verdict": "prosody.verdict",
    "describe_form": "prosody.reference",
    "look_up_rhyme": "prosody.reference",
    "mend_poem": "poem.mend",
    "suggest_characters": "poem.suggest",
    "check_poem": "prosody.checker",
    "Couplet": "poem.couplet",
    "write_couplet": "poem.couplet",
    "Poem": "poem.write",
    "write_poem": "poem.write",
    "next_tokens": "predict",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'charlm' has no attribute {name!r}")
    return getattr(import_module(f"charlm.{_HOMES[name]}"), name)
