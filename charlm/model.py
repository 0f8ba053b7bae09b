"""A model that is ready to write, from a bundled name, a folder or the Hub."""

import os
from dataclasses import dataclass
from pathlib import Path

from charlm.checkpoint import FILES, Checkpoint
from charlm.config import Config, Kind
from charlm.errors import CharlmError, shown
from charlm.hub import HubName, Located, download
from charlm.models import Network, build_network
from charlm.seen import Seen
from charlm.vocab import Vocab

BUNDLED = {name: Path(__file__).parent / "pretrained" / name for name in ("poem", "novel")}
VARIABLES = {"poem": "CHARLM_POEM_MODEL", "novel": "CHARLM_NOVEL_MODEL"}


@dataclass(frozen=True, eq=False)
class Model:
    """Never changed by a request, so threads can share it."""

    name: str  # `owner/name@sha` for a model from the Hub
    config: Config
    vocab: Vocab
    network: Network
    seen: Seen

    @classmethod
    def of(cls, checkpoint: Checkpoint, name: str) -> "Model":
        try:
            network = build_network(checkpoint.config, checkpoint.weights)
        except ValueError as error:
            raise CharlmError(f"Cannot load {name}: {error}.") from None
        return cls(name, checkpoint.config, checkpoint.vocab, network, checkpoint.seen)

    def require(self, *kinds: Kind) -> None:
        if self.config.kind not in kinds:
            raise CharlmError(
                f"{self.name} is a {self.config.kind} model, and this needs a {kinds[0]} model."
            )

    def __repr__(self) -> str:
        return f"Model({self.name!r}, {self.config.kind}, {self.config.family})"


def hub_name_of(model: str | os.PathLike[str]) -> HubName | None:
    """A slip in runs/poem must not fetch a stranger's model; owner/name@main always means the Hub."""
    name = HubName.parse(model) if isinstance(model, str) and not os.path.exists(model) else None
    return (
        name if name and (name.revision or not os.path.isdir(name.repo.partition("/")[0])) else None
    )


def locate(model: str | os.PathLike[str]) -> Located:
    """The folder that holds a MODEL, downloaded if need be."""
    if isinstance(model, str) and model in BUNDLED:
        return Located(BUNDLED[model], model)
    if hub_name := hub_name_of(model):
        return download(hub_name)
    name = os.fspath(model)
    path = Path(os.path.expanduser(name))
    if name and os.path.isdir(path):
        return Located(path, name)
    if os.path.isfile(path) and path.name in FILES:
        return Located(path.parent, name)
    raise CharlmError(
        f"There is no model at {shown(name)}: give poem, novel, a checkpoint folder, "
        "or owner/name@revision on the Hub."
    )


def load(model: str | os.PathLike[str]) -> Model:
    """Load `poem` or `novel` (bundled), a checkpoint folder, or `owner/name[@revision]`."""
    folder, name, _ = locate(model)
    return Model.of(Checkpoint.read(folder, name), name)


def configured(kind: str) -> str:
    """The model that the environment names for a mode, or else the bundled one."""
    return os.environ.get(VARIABLES[kind], "").strip() or kind
