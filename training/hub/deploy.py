"""`deploy`: create or update the Space that serves the page."""

import logging
from importlib.metadata import version
from pathlib import Path

from huggingface_hub import SpaceCardData, SpaceHardware

from charlm.checkpoint import CONFIG
from charlm.config import Kind
from charlm.embed import iframe_snippet
from charlm.errors import CharlmError, check_choice
from charlm.hub import HubError
from training.hub.publish import Publication
from training.hub.repository import Repository, ask
from training.hub.space import Space, pinned

log = logging.getLogger(__name__)

_CHECKOUT = Path(__file__).parents[2]
_PACKAGE_SUFFIXES = {".py", ".txt", ".tsv", ".json", ".safetensors", ".css", ".js"}
_CPU_WHEELS = "--extra-index-url https://download.pytorch.org/whl/cpu"
_ZERO_GPU = "zero-a10g"
_KINDS: tuple[Kind, ...] = ("poem", "novel")


def deploy(
    name: str, named: dict[str, str | None], hardware: str | None, private: bool, force: bool
) -> list[str]:
    """Gives the page's address and the snippet that embeds it."""
    space = Space(name)
    if hardware:
        check_choice("--hardware", hardware, [choice.value for choice in SpaceHardware])
    space.require_writer()
    models = {kind: pinned(model, kind) for kind in _KINDS if (model := named[kind])}
    hardware = _prepare(space.look(), hardware, private, force)

    current = space.models()
    for kind in _KINDS:
        if kind not in models:  # a rerun keeps what `publish --space` has put there since
            kept = current.get(kind, kind)
            models[kind] = pinned(_published_bundle(name, kind) if kept == kind else kept, kind)
        space.require_can_load(*models[kind])
    for kind, revision, _ in models.values():
        space.point(kind, revision)

    files = _app_files() | {
        "README.md": _readme([models[kind][1].partition("@")[0] for kind in _KINDS]),
        "requirements.txt": _requirements(hardware),
    }
    change = space.look().change_to(
        files, [path for path in space.files if path.startswith("charlm/")]
    )
    sha = space.commit(change, "Deploy charlm")
    log.info(
        "%s; waiting for %s to run…",
        "Uploaded the app" if change else "The app is unchanged",
        space.page,
    )
    space.wait_until_running(sha)
    if space.is_private:
        log.warning("The Space is private, so only you can open it and it cannot be embedded.")
    address = space.address()
    return [address, iframe_snippet(address)]


def _prepare(space: Space, hardware: str | None, private: bool, force: bool) -> str:
    """Create the Space or change its hardware; give the hardware that it has."""
    if private:
        space.require_private()
    if "app.py" in space.files and "charlm/__init__.py" not in space.files and not force:
        raise CharlmError(f"The Space {space.name} holds another app; --force replaces it.")
    try:
        if not space.info:
            space.create(private, space_sdk="gradio", space_hardware=hardware)
            return hardware or "cpu-basic"
        runtime = space.runtime()
        current = str(runtime.requested_hardware or runtime.hardware or "cpu-basic")
        if hardware and hardware != current:
            asked = SpaceHardware(hardware)
            ask(
                f"move {space.name} to {hardware}",
                lambda api: api.request_space_hardware(space.name, asked),
            )
        return hardware or current
    except HubError as error:
        if error.status not in (402, 403):
            raise
        free = (
            "a free account gets two ZeroGPU Spaces once it is 30 days old and has a verified email"
            if hardware == _ZERO_GPU
            else f"use --hardware {_ZERO_GPU}, which is free for a personal account"
        )
        raise CharlmError(
            f"{error} A Gradio Space on {hardware or 'cpu-basic'} may need a paid plan. The choices: "
            f"{free}; take a paid plan (PRO); or host the page yourself with `charlm serve`."
        ) from None


def _published_bundle(space: str, kind: Kind) -> str:
    """Publishes beside the Space, but never over a model that is there already."""
    repository = Repository(f"{space}-{kind}").look()
    if CONFIG in repository.files:
        return f"{repository.name}@{repository.head}"
    return Publication(repository.name).publish(kind)[0]


def _app_files() -> dict[str, bytes]:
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
            _CHECKOUT / "charlm/poem/data/SOURCES.md",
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


def _requirements(hardware: str) -> bytes:
    """The builder installs Gradio itself, by sdk_version."""
    listed = (_CHECKOUT / "requirements.txt").read_text("utf-8").splitlines()
    lines = [line for line in listed if line and not line.startswith(("#", "gradio"))]
    return "\n".join([*[_CPU_WHEELS] * hardware.startswith("cpu"), *lines, ""]).encode()
