"""What config.json says about a checkpoint."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from charlm.text.script import Script

FORMAT_VERSION = 2

Kind = Literal["poem", "novel", "lines"]
Family = Literal["transformer", "lstm", "gru", "rnn", "ngram"]
Smoothing = Literal["kneser-ney", "add-one"]
# What the page offers to click: values for some of its fields.
Example = dict[Literal["opening", "form", "acrostic", "theme", "rhyme", "style"], str]

_SIZES = {
    "transformer": ("width", "layers", "heads", "context"),
    "lstm": ("width", "layers", "embedding"),
    "gru": ("width", "layers", "embedding"),
    "rnn": ("width", "layers", "embedding"),
    "ngram": ("order", "smoothing"),
}
# What a Transformer may have besides, each with a default.
OPTIONS = ("tied", "kv_heads", "expansion", "shortcuts", "pairs", "window")
PAIR_WIDTH = 64
MAX_EXPANSION, MAX_PAIRS = 8, 1_000_000
MAX_WIDTH, MAX_LAYERS, MAX_CONTEXT, MAX_ORDER, MAX_VOCAB = 4096, 48, 4096, 64, 1_000_000


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True, strict=True, extra="forbid")

    def to_json(self) -> str:
        return self.model_dump_json(indent=2, exclude_defaults=True) + "\n"


class Architecture(_Section):
    """The network. Sizes that a family does not use stay at their defaults and are not written."""

    family: Family
    vocab_size: int = Field(ge=2, le=MAX_VOCAB)
    width: int = Field(0, ge=0, le=MAX_WIDTH)
    layers: int = Field(0, ge=0, le=MAX_LAYERS)
    heads: int = Field(0, ge=0)
    context: int = Field(0, ge=0, le=MAX_CONTEXT)  # 0: the model can go on for ever
    tied: bool = False  # the head shares the embedding's weights
    kv_heads: int = Field(0, ge=0)  # 0: one for each head
    expansion: int = Field(3, ge=1, le=MAX_EXPANSION)
    shortcuts: bool = False
    pairs: int = Field(0, ge=0, le=MAX_PAIRS)
    window: int = Field(0, ge=0, le=MAX_CONTEXT)  # 0: the blocks see the whole context
    embedding: int = Field(0, ge=0, le=MAX_WIDTH)
    order: int = Field(0, ge=0, le=MAX_ORDER)
    smoothing: Smoothing | None = None

    @model_validator(mode="after")
    def _complete(self) -> Self:
        for name in _SIZES[self.family]:
            if not getattr(self, name):
                raise ValueError(f"a {self.family} needs {name}")
        if self.family == "transformer":
            if self.width % (2 * self.heads):
                raise ValueError("width must be a multiple of twice the number of heads")
            if self.heads % self.shared_heads:
                raise ValueError("heads must be a multiple of kv_heads")
            if self.context < 16:
                raise ValueError("context must be at least 16")
        return self

    @property
    def head_size(self) -> int:
        return self.width // self.heads

    @property
    def shared_heads(self) -> int:
        """How many heads of keys and values there are."""
        return self.kv_heads or self.heads

    @classmethod
    def of_family(cls, family: Family, sizes: dict[str, object], vocab_size: int) -> Self:
        """Takes from `sizes` what the family uses."""
        used = _SIZES[family] + (OPTIONS if family == "transformer" else ())
        return cls.model_validate(
            {"family": family, "vocab_size": vocab_size, **{name: sizes[name] for name in used}}
        )


class Offers(_Section):
    """What a model offers its users. Its forms and styles are symbols of its vocabulary."""

    examples: list[Example] = Field([], max_length=20)
    themes: list[Annotated[str, Field(max_length=12)]] = Field([], max_length=2000)


class Config(_Section):
    format_version: int = Field(ge=FORMAT_VERSION, le=FORMAT_VERSION)
    kind: Kind
    script: Script | None  # None: the text was taken as it came
    architecture: Architecture
    offers: Offers = Offers.model_validate({})

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        if self.architecture.window and self.kind != "novel":
            raise ValueError("only a novel model can have a window")
        return self

    @property
    def batched(self) -> bool:
        """Whether it mostly writes many beams at once, and seldom one text."""
        return self.kind == "poem"


def first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    message = problem["msg"].removeprefix("Value error, ")
    place = ".".join(map(str, problem["loc"][:2]))
    return ": ".join(filter(None, [place, message[0].lower() + message[1:]]))
