"""A Space: the models that it loads, and where it is served."""

import logging
from dataclasses import dataclass

from huggingface_hub import SpaceInfo, SpaceRuntime

from charlm.model.checkpoint import CONFIG, graph_files, read_config
from charlm.model.config import FORMAT_VERSION, Kind
from charlm.model.hub import HubName
from charlm.model.load import open_model
from charlm.model.source import VARIABLES
from charlm.text.errors import CharlmError
from training.hub.repository import Repository, ask

log = logging.getLogger(__name__)

# The Space's bundled models are always in the format that its code reads.
_BUNDLED_CONFIG = f"charlm/pretrained/poem/{CONFIG}"


@dataclass(frozen=True)
class Pinned:
    """One revision of a model on the Hub."""

    kind: Kind
    repo: str
    sha: str
    private: bool = False
    version: int = FORMAT_VERSION  # of its format
    needs_torch: bool = False  # to be migrated, and a Space has none

    def __str__(self) -> str:
        return f"{self.repo}@{self.sha}"

    def require_servable(self) -> None:
        if self.needs_torch:
            raise CharlmError(
                f"{self} is in format {self.version}, which a Space cannot load. This sends it in "
                f"today's, as a new revision: python -m training publish {self} --repo {self.repo}"
            )


class Space(Repository):
    def __init__(self, name: str) -> None:
        super().__init__(name, "space")

    def require_deployed(self) -> None:
        if not self.look().info:
            raise CharlmError(
                f"There is no Space {self.name}: `python -m training deploy` creates it."
            )

    def require_can_load(self, kind: Kind, repo: str, private: bool) -> None:
        if kind not in VARIABLES:
            raise CharlmError(f"A Space shows poem and novel models, not a {kind} model.")
        if private and "HF_TOKEN" not in ask(
            f"read the secrets of {self.name}", lambda api: api.get_space_secrets(self.name)
        ):
            raise CharlmError(
                f"{repo} is private, so the Space {self.name} cannot load it: first add a read "
                "token (never your write token) as the secret HF_TOKEN in the Space's settings."
            )

    def require_format(self, version: int) -> None:
        """Its page would otherwise fall back on the bundled model."""
        if self.read_json(_BUNDLED_CONFIG).get("format_version", version) in range(version):
            raise CharlmError(
                f"The Space {self.name} runs an older charlm, which cannot load this model. "
                f"This brings it up to date: python -m training deploy {self.name}"
            )

    def models(self) -> dict[str, str]:
        """What its variables name, by kind."""
        found = ask(f"read {self.name}", lambda api: api.get_space_variables(self.name))
        return {kind: found[key].value for kind, key in VARIABLES.items() if key in found}

    def point(self, kind: str, revision: str) -> bool:
        """Whether that changed anything. The Hub then restarts the Space."""
        before = self.models().get(kind)
        if before != revision:
            ask(
                f"point {self.name} at {revision}",
                lambda api: api.add_space_variable(self.name, VARIABLES[kind], revision),
            )
        log.info("The Space %s loads %s.", self.name, revision)
        if before and before != revision:
            log.info("To go back: python -m training point %s %s", self.name, before)
        return before != revision

    def runtime(self) -> SpaceRuntime:
        return ask(f"read the state of {self.name}", lambda api: api.get_space_runtime(self.name))

    @property
    def page(self) -> str:
        return f"https://huggingface.co/spaces/{self.name}"

    def address(self) -> str:
        """Where the app itself is served, which is what a frame needs."""
        info = self.look().info
        subdomain = self.name.lower().translate(str.maketrans("/_.", "---"))
        return (isinstance(info, SpaceInfo) and info.host) or f"https://{subdomain}.hf.space"


def pinned(name: str, kind: Kind | None = None) -> Pinned:
    hub_name = HubName.parse(name)
    if not hub_name:
        raise CharlmError(
            f"A Space loads owner/name[@revision] from the Hub: publish {name} first."
        )
    repo = hub_name.repo
    info = ask(f"load {name}", lambda api: api.model_info(repo, revision=hub_name.revision))
    opened = open_model(f"{repo}@{info.sha}")
    if kind:
        opened.model.require(kind)
    config, version = read_config(opened.source.folder, name)
    needs_torch = version < FORMAT_VERSION and bool(graph_files(config))
    return Pinned(
        config.kind, repo, str(info.sha), bool(info.private or info.gated), version, needs_torch
    )


def point_space(space_name: str, name: str) -> str:
    """`point`: make a Space load any published revision, such as an earlier one."""
    space = Space(space_name)
    space.require_writer()
    space.require_deployed()
    model = pinned(name)
    space.require_can_load(model.kind, str(model), model.private)
    space.require_format(model.version)
    model.require_servable()
    space.point(model.kind, str(model))
    return str(model)
