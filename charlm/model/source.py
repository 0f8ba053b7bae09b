"""What a MODEL names: a bundled model, a folder, or a commit on the Hub."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from charlm.model.checkpoint import CONFIG, FILES
from charlm.model.hub import HubName, download
from charlm.text.errors import CharlmError, shown

BUNDLED = {name: Path(__file__).parents[1] / "pretrained" / name for name in ("poem", "novel")}
VARIABLES = {"poem": "CHARLM_POEM_MODEL", "novel": "CHARLM_NOVEL_MODEL"}
_ALWAYS_BUNDLED = "bundled:"


@dataclass(frozen=True)
class Source:
    origin: Literal["bundled", "folder", "hub"]
    folder: Path
    name: str  # `owner/name@sha` for a model from the Hub
    stale: bool = False  # the Hub did not answer, and this is the last copy that was fetched


def bundled(kind: str) -> str:
    """The name of a bundled model that no folder can be mistaken for."""
    return _ALWAYS_BUNDLED + kind


def configured(kind: str) -> str:
    """The model that the environment names for a mode, or else the bundled one."""
    return os.environ.get(VARIABLES[kind], "").strip() or bundled(kind)


def hub_name_of(model: str | os.PathLike[str]) -> HubName | None:
    """A slip in runs/poem must not fetch a stranger's model; owner/name@main always means the Hub."""
    name = HubName.parse(model) if isinstance(model, str) and not os.path.exists(model) else None
    return (
        name if name and (name.revision or not os.path.isdir(name.repo.partition("/")[0])) else None
    )


def locate(model: str | os.PathLike[str]) -> Source:
    """Downloads it if need be."""
    if isinstance(model, str) and (kind := model.removeprefix(_ALWAYS_BUNDLED)) in BUNDLED:
        if kind == model and Path(kind, CONFIG).exists():
            raise CharlmError(
                f"{kind} names both a folder here and a bundled model: "
                f"say ./{kind} or {bundled(kind)}."
            )
        return Source("bundled", BUNDLED[kind], kind)
    if hub_name := hub_name_of(model):
        folder, stale = download(hub_name)
        return Source("hub", folder, f"{hub_name.repo}@{folder.name}", stale)
    name = os.fspath(model)
    path = Path(os.path.expanduser(name))
    if name and os.path.isdir(path):
        return Source("folder", path, name)
    if os.path.isfile(path) and path.name in FILES:
        return Source("folder", path.parent, name)
    raise CharlmError(
        f"There is no model at {shown(name)}: give poem, novel, a checkpoint folder, "
        "or owner/name@revision on the Hub."
    )
