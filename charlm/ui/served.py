"""The models that the page serves, and what it tells visitors about them."""

import logging
from dataclasses import dataclass, replace

from charlm.model.config import Example, Kind
from charlm.model.load import Model, open_model
from charlm.model.source import bundled, configured, hub_name_of
from charlm.novel.write import continue_novel
from charlm.poem.write import write_poem
from charlm.text.errors import CharlmError
from charlm.text.said import Said

log = logging.getLogger(__name__)

_OWN_EXAMPLES = 3


@dataclass(frozen=True)
class Served:
    model: Model
    bundled: bool
    examples: list[Example]
    warning: Said | None


def load_served(kind: Kind, name: str | None) -> Served:
    """A Hub model that cannot be had gives way to the bundled one; a wrong folder is an error."""
    name, warning = name or configured(kind), None
    try:
        opened = open_model(name)
        opened.model.require(*(("poem",) if kind == "poem" else ("novel", "lines")))
        if opened.source.stale:
            warning = Said(
                f"The Hub could not be reached, so this is a cached copy of {name}.",
                f"连不上 Hub，现用的是 {name} 的缓存。",
            )
    except CharlmError as error:
        if not hub_name_of(name):
            raise
        log.warning("%s Serving the bundled %s model.", error, kind)
        opened = open_model(bundled(kind))
        warning = Said(
            f"{name} could not be loaded, so this is the bundled {kind} model.",
            f"{name} 未能载入，现用的是内置模型。",
        )
    model, source = opened.model, opened.source
    if source.origin == "folder":  # visitors are not shown where it lies on the server
        model = replace(model, name=source.folder.resolve().name)
    log.info("Serving %s for %ss.", model.name, kind)
    own = _own_examples(model)  # which also has the model warm before the first visitor
    return Served(model, source.origin == "bundled", model.config.offers.examples or own, warning)


def _own_examples(model: Model) -> list[Example]:
    """Openings that the model writes itself, for a checkpoint that names no examples."""
    seeds = range(_OWN_EXAMPLES)
    if model.config.kind == "poem":
        return [
            {"opening": write_poem(model, free=True, candidates=1, seed=s).lines[0][:4]}
            for s in seeds
        ]
    return [{"opening": "".join(continue_novel(model, length=10, seed=s))[:10]} for s in seeds]
