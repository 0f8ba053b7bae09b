"""The one way to a model: locate its folder, read its checkpoint, and build its network."""

import os
from dataclasses import dataclass

from charlm.model.checkpoint import Checkpoint
from charlm.model.config import Config, Kind
from charlm.model.network import Network
from charlm.model.ngram import Ngram
from charlm.model.seen import Seen
from charlm.model.source import Source, locate
from charlm.model.vocab import Vocab
from charlm.text.errors import CharlmError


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
            network = _network_of(checkpoint)
        except ValueError as error:
            raise CharlmError(f"Cannot load {name}: {error}.") from None
        return cls(name, checkpoint.config, checkpoint.vocab, network, checkpoint.seen)

    def require(self, *kinds: Kind) -> None:
        if self.config.kind not in kinds:
            raise CharlmError(
                f"{self.name} is a {self.config.kind} model, and this needs a {kinds[0]} model."
            )

    def __repr__(self) -> str:
        return f"Model({self.name!r}, {self.config.kind}, {self.config.architecture.family})"


def _network_of(checkpoint: Checkpoint) -> Network:
    if not checkpoint.graphs:
        return Ngram(checkpoint.config.architecture, checkpoint.weights)
    from charlm.model.engine.runtime import Engine  # not for a command that needs no model

    return Engine(checkpoint)


@dataclass(frozen=True)
class Opened:
    """A model with all that it was built from."""

    source: Source
    checkpoint: Checkpoint
    model: Model


def open_model(name: str | os.PathLike[str]) -> Opened:
    source = locate(name)
    checkpoint = Checkpoint.read(source.folder, source.name)
    return Opened(source, checkpoint, Model.of(checkpoint, source.name))


def load(model: str | os.PathLike[str]) -> Model:
    """Load `poem` or `novel` (bundled), a checkpoint folder, or `owner/name[@revision]`."""
    return open_model(model).model
