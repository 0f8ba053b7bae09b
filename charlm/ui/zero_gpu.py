"""ZeroGPU, the free hardware of a Space, starts only an app that has a GPU function bound to an event.

charlm computes on the CPU, so that function is idle and visitors spend none of their GPU quota.
"""

from importlib import import_module
from importlib.util import find_spec
from types import ModuleType


def prepare() -> ModuleType | None:
    """Must run before torch is imported. Only a Space has the package."""
    return import_module("spaces") if find_spec("spaces") else None


def _idle() -> None:
    pass


def bind_idle_handler() -> None:
    if spaces := prepare():
        import gradio as gr

        gr.Button(visible=False).click(spaces.GPU(_idle), api_visibility="private")
