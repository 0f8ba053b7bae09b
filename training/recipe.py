"""How to train: sizes that suit the corpus, overridden by a preset, overridden by flags."""

import tomllib
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from charlm.model.config import (
    MAX_CONTEXT,
    MAX_EXPANSION,
    MAX_LAYERS,
    MAX_ORDER,
    MAX_PAIRS,
    MAX_WIDTH,
    OPTIONS,
    Example,
    Family,
    Offers,
    Smoothing,
    first_problem,
)
from charlm.model.vocab import Unit
from charlm.text.errors import CharlmError, shown

PRESETS = {path.stem: path for path in sorted(Path(__file__).with_name("presets").glob("*.toml"))}
BUDGETS = ("steps", "epochs", "minutes")
# What a base model settles.
SHAPE = ("family", "width", "layers", "heads", "embedding", "context", "script", *OPTIONS)
Settings = dict[str, Any]
_SMALL, _LARGE = 200_000, 3_000_000  # characters in a corpus
_NGRAM = ("order", "smoothing")


def _setting(default: Any, meaning: str, **limits: Any) -> Any:
    return Field(default, description=meaning, **limits)


class Recipe(BaseModel):
    """Each field is a key in a preset and a flag of `train`."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    steps: int | None = _setting(None, "budget in optimiser steps", ge=1)
    epochs: float | None = _setting(None, "budget in passes over the text", gt=0)
    minutes: float | None = _setting(None, "budget in time, without preparing and compiling", gt=0)

    family: Family = _setting("transformer", "the sort of model")
    width: int = _setting(256, "size of the hidden state", ge=8, le=MAX_WIDTH)
    layers: int = _setting(4, "number of layers", ge=1, le=MAX_LAYERS)
    heads: int | None = _setting(None, "attention heads (default: one per 64 of width)", ge=1)
    tied: bool = _setting(False, "a Transformer's head shares the embedding")
    kv_heads: int = _setting(0, "heads of keys and values (0: one for each head)", ge=0)
    expansion: int = _setting(3, "feed-forward size, in widths", ge=1, le=MAX_EXPANSION)
    shortcuts: bool = _setting(False, "every block also looks the token up, and gates its heads")
    pairs: int = _setting(0, "most token pairs with an embedding of their own", ge=0, le=MAX_PAIRS)
    window: int = _setting(
        0, "a novel's blocks see this far, and a pointer the context (0: off)", ge=0, le=MAX_CONTEXT
    )
    embedding: int = _setting(256, "embedding size of an LSTM, GRU or RNN", ge=8, le=MAX_WIDTH)
    context: int = _setting(128, "tokens in a training window", ge=16, le=MAX_CONTEXT)
    order: int = _setting(3, "n of an n-gram: its context plus one", ge=1, le=MAX_ORDER)
    smoothing: Smoothing = _setting("kneser-ney", "an n-gram's smoothing")

    unit: Unit = _setting("character", "tokens; words are separated by spaces")
    script: Literal["simplified", "traditional"] = _setting("simplified", "the model's script")
    min_count: int = _setting(5, "rarer tokens are unknown to the model", ge=1)
    other_shapes: float = _setting(1.0, "share used of poems outside the four forms", ge=0, le=1)
    other_epochs: int = _setting(0, "use those poems in the first epochs only (0: in all)", ge=0)
    swap_names: float = _setting(0.0, "share of novel windows with made-up names", ge=0, le=1)
    any_shape: bool = _setting(False, "learn poems even if hardly any is of a known form")
    explicit: bool = _setting(True, "learn a novel's sexually explicit paragraphs too")
    paragraph_starts: bool = _setting(
        False, "a novel's windows begin at a paragraph if one is near"
    )
    stride: int = _setting(0, "step between windows (0: they do not overlap)", ge=0)

    batch: int = _setting(32, "windows in a step, over all processes", ge=1, le=65_536)
    accumulate: int = _setting(1, "parts that each process computes a step in", ge=1)
    optimizer: Literal["muon", "adam"] = _setting("muon", "Muon with AdamW, or plain Adam")
    rate: float = _setting(0.02, "peak learning rate", gt=0)
    schedule: Literal["linear", "halving", "constant"] = _setting("linear", "how the rate falls")
    weight_decay: float = _setting(0.05, "weight decay", ge=0)
    table_decay: float = _setting(0.0, "weight decay of the embeddings, beside Muon", ge=0)
    dropout: float = _setting(0.0, "dropout", ge=0, lt=1)
    clip: float = _setting(1.0, "largest gradient norm (0: no clipping)", ge=0)
    patience: int = _setting(3, "stop after this many epochs with no gain (0: never)", ge=0)
    eval_every: int = _setting(0, "steps between validations (0: ten in a run)", ge=0)
    precision: Literal["auto", "float32", "bfloat16"] = _setting("auto", "of matrix products")
    compile: Literal["auto", "on", "off"] = _setting("auto", "use torch.compile")
    examples: list[Example] = _setting([], "for the page; only a preset can give them")
    themes: list[str] = _setting([], "for poems that are given none; only a preset can give them")

    @property
    def row_width(self) -> int:
        return self.context + 1  # the last token is only predicted

    def progress(self, steps: int, epochs: float, minutes: float) -> float:
        """From 0 to 1, by the budget."""
        spent = zip((steps, epochs, minutes), (self.steps, self.epochs, self.minutes), strict=True)
        return min(1.0, max(used / budget for used, budget in spent if budget))


def checked(settings: Settings) -> Recipe:
    try:
        return Recipe.model_validate(settings)
    except ValidationError as error:
        raise CharlmError(f"Bad setting {first_problem(error)}.") from None


def overridden(settings: Settings, by: Settings) -> Settings:
    """A new budget replaces the old one, whatever its unit."""
    if any(by[name] != settings.get(name) for name in BUDGETS if name in by):
        settings = {name: value for name, value in settings.items() if name not in BUDGETS}
    return settings | by


def read_preset(name: str) -> Settings:
    path = PRESETS.get(name, Path(name))
    if not path.is_file():
        raise CharlmError(f"The preset {shown(name)} is no file, nor one of {', '.join(PRESETS)}.")
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeError) as error:
        raise CharlmError(f"The preset {path.name} is not valid TOML: {error}.") from None


def completed(of_kind: Settings, characters: int, chosen: Settings, fine_tuning: bool) -> Settings:
    """With defaults by the corpus's size: a small one gets a small model, dropout and many epochs."""
    if characters < _SMALL:
        sizes = {
            "width": 128,
            "layers": 2,
            "tied": True,
            "dropout": 0.2,
            "min_count": 1,
            "epochs": 12,
        }
    elif characters < _LARGE:
        sizes = {
            "width": 192,
            "layers": 4,
            "tied": True,
            "dropout": 0.1,
            "min_count": 2,
            "epochs": 5,
        }
    else:
        sizes = {"epochs": 1}
    step_tokens = 1024 if characters < _SMALL else 2048 if characters < _LARGE else 4096
    settings: Settings = sizes | of_kind
    settings["batch"] = max(2, step_tokens // (settings | chosen)["context"])
    if fine_tuning:
        settings |= {"min_count": 1, "rate": 0.004, "epochs": min(sizes["epochs"], 4)}
    if chosen.get("family", "transformer") != "transformer":
        settings["optimizer"] = "adam"
    if (settings | chosen).get("optimizer") == "adam":
        settings |= {"rate": 0.0005 if fine_tuning else 0.002, "weight_decay": 0.0}
    if "minutes" in chosen and characters < _LARGE and chosen.get("patience") != 0:
        # A book is learnt by heart long before time is up. The rate must have fallen by then.
        chosen = {"epochs": 2 * settings["epochs"]} | chosen
    return overridden(settings, chosen)


def used_settings(settings: Settings) -> Settings:
    """Without those that mean nothing to the family, or whose absence says the same."""
    family = settings.get("family")
    if family == "ngram":
        return {
            k: v
            for k, v in settings.items()
            if k in (*_NGRAM, "family", "unit", "min_count", "any_shape")
        }
    unused = (
        *Offers.model_fields,
        *_NGRAM,
        *(("embedding",) if family == "transformer" else ("heads", *OPTIONS)),
    )
    return {k: v for k, v in settings.items() if k not in unused and k in Recipe.model_fields}
