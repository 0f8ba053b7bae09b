"""The files of a Space. They are the same on any hardware, which its settings can change."""

from importlib.metadata import version
from pathlib import Path

from huggingface_hub import SpaceCardData

_CHECKOUT = Path(__file__).parents[2]
_PACKAGE_SUFFIXES = {".py", ".txt", ".tsv", ".json", ".safetensors", ".onnx", ".css", ".js"}


def space_files(models: list[str]) -> dict[str, bytes]:
    """`models` are the repositories that its card names."""
    return _code() | {"README.md": _readme(models), "requirements.txt": _requirements()}


def _code() -> dict[str, bytes]:
    """With the bundled models, which the page falls back on when the Hub fails it."""
    paths = [
        path
        for path in sorted((_CHECKOUT / "charlm").rglob("*"))
        if path.suffix in _PACKAGE_SUFFIXES
    ]
    return {
        path.relative_to(_CHECKOUT).as_posix(): path.read_bytes()
        for path in (
            _CHECKOUT / "app.py",
            _CHECKOUT / "LICENSE",
            _CHECKOUT / "charlm/prosody/data/SOURCES.md",
            *paths,
        )
    }


def _readme(models: list[str]) -> bytes:
    metadata = SpaceCardData(
        title="charlm",
        emoji="🖌️",
        colorFrom="gray",
        colorTo="red",
        sdk="gradio",
        sdk_version=version("gradio"),
        python_version="3.12.12",  # ZeroGPU takes this and no other 3.12
        app_file="app.py",
        license="mit",
        short_description="Classical Chinese poems and novels from small models",
        models=models,
    )
    variables = "`CHARLM_POEM_MODEL` and `CHARLM_NOVEL_MODEL`"
    return (
        f"---\n{metadata.to_yaml()}\n---\n\nThe variables {variables} name the models.\n".encode()
    )


def _requirements() -> bytes:
    """The builder installs Gradio itself, by sdk_version."""
    listed = (_CHECKOUT / "requirements.txt").read_text("utf-8").splitlines()
    lines = [line for line in listed if line and not line.startswith(("#", "gradio"))]
    return "\n".join([*lines, ""]).encode()
