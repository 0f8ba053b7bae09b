"""`deploy`: create or update the Space that serves the page."""

import logging
from dataclasses import dataclass
from typing import NamedTuple

from huggingface_hub import SpaceHardware

from charlm.model.checkpoint import CONFIG
from charlm.model.config import FORMAT_VERSION, Kind
from charlm.model.hub import HubError
from charlm.model.source import bundled
from charlm.text.errors import CharlmError, check_choice
from charlm.ui.embed import iframe_snippet
from training.hub.build import wait_until_running
from training.hub.publish import Publication
from training.hub.repository import Change, Repository, ask, asked_if_reachable
from training.hub.space import Pinned, Space, pinned
from training.hub.space_files import space_files

log = logging.getLogger(__name__)

_FREE = "zero-a10g"
_KINDS: tuple[Kind, ...] = ("poem", "novel")


class _Unpublished(NamedTuple):
    """A model that the Space can load only once it has been sent to `repo`."""

    repo: str
    model: str
    described: str


_Models = dict[Kind, Pinned | _Unpublished]


@dataclass(frozen=True)
class Deployment:
    name: str
    named: dict[str, str | None]  # the models that were asked for, by kind
    hardware: str | None = None
    private: bool = False
    force: bool = False
    dry_run: bool = False

    def deploy(self) -> list[str]:
        """Gives the page's address and the snippet that embeds it, or in a dry run the plan."""
        if self.hardware:
            check_choice("--hardware", self.hardware, [choice.value for choice in SpaceHardware])
        if self.dry_run:
            return self._plan(*asked_if_reachable(self._look) or self._guess())
        Space(self.name).require_writer()
        space, models = self._look()
        restarted = self._provide(space)
        ready = {kind: _published(model, kind) for kind, model in models.items()}
        for kind, model in ready.items():
            space.require_can_load(kind, str(model), model.private)
        for kind, model in ready.items():
            restarted |= space.point(kind, str(model))

        change = _change(space.look(), models)
        sha = space.commit(change, "Deploy charlm")
        done = "Uploaded the app" if change else "The app is unchanged"
        log.info("%s; waiting for %s to run…", done, space.page)
        wait_until_running(space, sha, restarted and not change)
        if space.is_private:
            log.warning("The Space is private, so only you can open it and it cannot be embedded.")
        address = space.address()
        return [address, iframe_snippet(address)]

    def _look(self) -> tuple[Space, _Models]:
        """All that can be refused before anything is written."""
        space = Space(self.name).look()
        if self.private:
            space.require_private()
        if "app.py" in space.files and "charlm/__init__.py" not in space.files and not self.force:
            raise CharlmError(f"The Space {self.name} holds another app; --force replaces it.")
        current = space.models() if space.info else {}
        return space, {kind: self._model(kind, current.get(kind, kind)) for kind in _KINDS}

    def _guess(self) -> tuple[Space, _Models]:
        """What `_look` would find of a new Space, without the Hub."""
        models: _Models = {kind: self._bundle(kind) for kind in _KINDS}
        for kind in _KINDS:
            if name := self.named[kind]:
                repo, _, revision = name.partition("@")
                models[kind] = Pinned(kind, repo, revision or "main")
        return Space(self.name), models

    def _model(self, kind: Kind, current: str) -> Pinned | _Unpublished:
        """A rerun keeps what `publish --space` has put there, and what lies beside the Space."""
        if current in (kind, bundled(kind)) and not self.named[kind]:
            beside = Repository(f"{self.name}-{kind}").look()
            if CONFIG not in beside.files:
                return self._bundle(kind)
            current = f"{beside.name}@{beside.head}"
        model = pinned(self.named[kind] or current, kind)
        # Over a later commit, that would roll the repository back.
        if model.needs_torch and Repository(model.repo).look().head == model.sha:
            return _Unpublished(model.repo, str(model), f"{model} in format {FORMAT_VERSION}")
        model.require_servable()
        return model

    def _bundle(self, kind: Kind) -> _Unpublished:
        return _Unpublished(
            f"{self.name}-{kind}", bundled(kind), f"the bundled {kind} model (public)"
        )

    def _plan(self, space: Space, models: _Models) -> list[str]:
        verb, hardware = (
            ("update", self.hardware) if space.info else ("create", self.hardware or _FREE)
        )
        where = f" on {hardware}" if hardware else ""
        plan = [f"{verb} the Space {self.name} ({space.visibility(self.private)}){where}"]
        for kind, model in models.items():
            if isinstance(model, _Unpublished):
                plan += [f"publish {model.described} as {model.repo}, and load that for {kind}s"]
            else:
                plan += [f"load {model} for {kind}s"]
        return plan + _change(space, models).describe()

    def _provide(self, space: Space) -> bool:
        """Create the Space or change its hardware. Says whether it did."""
        hardware = self.hardware or _FREE
        try:
            if not space.info:
                space.create(self.private, space_sdk="gradio", space_hardware=hardware)
                return True
            runtime = space.runtime()
            if self.hardware in (None, runtime.requested_hardware or runtime.hardware):
                return False
            ask(
                f"move {self.name} to {hardware}",
                lambda api: api.request_space_hardware(self.name, SpaceHardware(hardware)),
            )
            return True
        except HubError as error:
            if error.status not in (402, 403):
                raise
            free = (
                "a free account gets two ZeroGPU Spaces once it is 30 days old and has a verified email"
                if hardware == _FREE
                else f"use --hardware {_FREE}, which is free for a personal account"
            )
            raise CharlmError(
                f"{error} A Gradio Space on {hardware} may need a paid plan. The choices: "
                f"{free}; take a paid plan (PRO); or host the page yourself with `charlm serve`."
            ) from None


def _published(model: Pinned | _Unpublished, kind: Kind) -> Pinned:
    if isinstance(model, Pinned):
        return model
    return pinned(Publication(model.repo).publish(model.model)[0], kind)


def _change(space: Space, models: _Models) -> Change:
    ours = [path for path in space.files if path.startswith("charlm/")]
    return space.change_to(space_files([model.repo for model in models.values()]), ours)
