"""A Space: the models that it loads, and its build."""

import logging
import time

from huggingface_hub import SpaceInfo, SpaceRuntime

from charlm.config import Kind
from charlm.errors import CharlmError
from charlm.hub import HubName
from charlm.model import VARIABLES, load
from training.hub.repository import Repository, ask

log = logging.getLogger(__name__)

_BUILD_SECONDS = 1800
_STALE_SECONDS = 20  # for which the Hub may still report on the commit before
_UNDER_WAY = ("BUILDING", "RUNNING_BUILDING", "APP_STARTING", "RUNNING_APP_STARTING")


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

    def models(self) -> dict[str, str]:
        """What its variables name, by kind."""
        found = ask(f"read {self.name}", lambda api: api.get_space_variables(self.name))
        return {kind: found[key].value for kind, key in VARIABLES.items() if key in found}

    def point(self, kind: str, revision: str) -> None:
        """The Hub restarts a Space when a variable changes, so an unchanged one is left alone."""
        before = self.models().get(kind)
        if before != revision:
            ask(
                f"point {self.name} at {revision}",
                lambda api: api.add_space_variable(self.name, VARIABLES[kind], revision),
            )
        log.info("The Space %s loads %s.", self.name, revision)
        if before and before != revision:
            log.info("To go back: python -m training point %s %s", self.name, before)

    def runtime(self) -> SpaceRuntime:
        return ask(f"read the state of {self.name}", lambda api: api.get_space_runtime(self.name))

    def wait_until_running(self, sha: str) -> None:
        began = time.monotonic()
        while True:
            runtime, waited = self.runtime(), time.monotonic() - began
            stale = runtime.raw.get("sha", sha) != sha or runtime.stage == "NO_APP_FILE"
            if runtime.stage not in _UNDER_WAY and not (stale and waited < _STALE_SECONDS):
                break
            if waited > _BUILD_SECONDS:
                raise CharlmError(
                    f"The Space is still building after {waited / 60:.0f} minutes: see {self.page}."
                )
            time.sleep(min(1 + waited / 10, 10))
        if runtime.stage not in ("RUNNING", "SLEEPING"):
            said = " ".join(str(runtime.raw.get("errorMessage") or "").split())[-400:]
            raise CharlmError(
                f"The Space failed to start ({runtime.stage}{': ' * bool(said)}{said}); its logs are at {self.page}."
            )

    @property
    def page(self) -> str:
        return f"https://huggingface.co/spaces/{self.name}"

    def address(self) -> str:
        """Where the app itself is served, which is what a frame needs."""
        info = self.look().info
        subdomain = self.name.lower().translate(str.maketrans("/_.", "---"))
        return (isinstance(info, SpaceInfo) and info.host) or f"https://{subdomain}.hf.space"


def pinned(name: str, kind: Kind | None = None) -> tuple[Kind, str, bool]:
    """Load a Hub model; give its kind, its `owner/name@sha`, and whether it is private."""
    hub_name = HubName.parse(name)
    if not hub_name:
        raise CharlmError(
            f"A Space loads owner/name[@revision] from the Hub: publish {name} first."
        )
    info = ask(
        f"load {name}", lambda api: api.model_info(hub_name.repo, revision=hub_name.revision)
    )
    model = load(f"{hub_name.repo}@{info.sha}")
    if kind:
        model.require(kind)
    return model.config.kind, model.name, bool(info.private or info.gated)


def point_space(space_name: str, model: str) -> str:
    """`point`: make a Space load any published revision, such as an earlier one."""
    space = Space(space_name)
    space.require_writer()
    space.require_deployed()
    kind, revision, private = pinned(model)
    space.require_can_load(kind, revision, private)
    space.point(kind, revision)
    return revision
