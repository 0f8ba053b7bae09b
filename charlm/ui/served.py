"""The models that the page serves, and what it tells visitors about them."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path

from charlm.checkpoint import Checkpoint
from charlm.config import Example, Kind
from charlm.errors import CharlmError
from charlm.hub import HubName
from charlm.model import Model, configured, hub_name_of, load, locate
from charlm.novel.write import continue_novel
from charlm.poem.write import write_poem
from charlm.said import Said

log = logging.getLogger(__name__)

_OWN_EXAMPLES = 3


@dataclass(frozen=True)
class Served:
    model: Model
    examples: list[Example]
    warning: Said | None


def load_served(kind: Kind, name: str | None) -> Served:
    """A Hub model that cannot be had gives way to the bundled one; a wrong folder is an error."""
    name, warning = name or configured(kind), None
    on_hub: HubName | None = hub_name_of(name)
    try:
        folder, exact_name, stale = locate(name)
        model = Model.of(Checkpoint.read(folder, exact_name), exact_name)
        model.require(*(("poem",) if kind == "poem" else ("novel", "lines")))
        if stale:
            warning = Said(
                f"The Hub could not be reached, so this is a cached copy of {name}.",
                f"连不上 Hub，现用的是 {name} 的缓存。",
            )
    except CharlmError as error:
        if not on_hub:
            raise
        log.warning("%s Serving the bundled %s model.", error, kind)
        model, on_hub = load(kind), None
        warning = Said(
            f"{name} could not be loaded, so this is the bundled {kind} model.",
            f"{name} 未能载入，现用的是内置模型。",
        )
    if not on_hub:  # visitors are not shown the server's folders
        model = replace(model, name=Path(model.name).resolve().name)
    log.info("Serving %s for %ss.", model.name, kind)
    own = _own_examples(model)  # which also has the model warm before the first visitor
    return Served(model, model.config.examples or own, warning)


def _own_examples(model: Model) -> list[Example]:
    """Openings that the model writes itself, for a checkpoint that names no examples."""
    seeds = range(_OWN_EXAMPLES)
    if model.config.kind == "poem":
        return [
            {"opening": write_poem(model, free=True, candidates=1, seed=s).lines[0][:4]}
            for s in seeds
        ]
    return [{"opening": "".join(continue_novel(model, length=10, seed=s))[:10]} for s in seeds]
