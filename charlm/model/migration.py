"""Checkpoints of earlier formats, as today's."""

from typing import Any

from charlm.model.config import FORMAT_VERSION, Config, Offers
from charlm.model.network import Weights
from charlm.text.errors import CharlmError
from charlm.text.extra import needing_train_extra


def migrated_config(record: dict[str, Any]) -> dict[str, Any]:
    """Format 1 had the architecture and the offers side by side with the rest."""
    architecture = {key: value for key, value in record.items() if key != "format_version"}
    rest, offers = (
        {key: architecture.pop(key) for key in keys if key in architecture}
        for keys in (("kind", "script"), Offers.model_fields)
    )
    return rest | {"format_version": FORMAT_VERSION, "architecture": architecture, "offers": offers}


def derived_graphs(config: Config, weights: Weights, name: str) -> dict[str, bytes]:
    """Format 1 had none."""
    with needing_train_extra(f"{name} is in format 1, and upgrading it"):
        from charlm.nn.export import export_graphs
        from charlm.nn.weights import require_fitting

    try:
        require_fitting(config.architecture, weights)  # a config may claim any size
    except ValueError as error:
        raise CharlmError(f"Cannot load {name}: {error}.") from None
    return export_graphs(config)
