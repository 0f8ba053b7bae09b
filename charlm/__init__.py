"""Small Chinese character-level language models that write classical poems and continue novels."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from charlm.errors import CharlmError
    from charlm.model import Model, load
    from charlm.novel.write import continue_novel
    from charlm.poem.checker import Verdict, check_poem
    from charlm.poem.write import Poem, write_poem
    from charlm.predict import next_tokens

__version__ = "0.1.0"
__all__ = [
    "CharlmError",
    "Model",
    "Poem",
    "Verdict",
    "check_poem",
    "continue_novel",
    "load",
    "next_tokens",
    "write_poem",
]

# Imported on first use, so that checking a poem does not pay for loading a model.
_HOMES = {
    "CharlmError": "errors",
    "Model": "model",
    "load": "model",
    "continue_novel": "novel.write",
    "Verdict": "poem.checker",
    "check_poem": "poem.checker",
    "Poem": "poem.write",
    "write_poem": "poem.write",
    "next_tokens": "predict",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'charlm' has no attribute {name!r}")
    return getattr(import_module(f"charlm.{_HOMES[name]}"), name)
