"""The checkpoint folder: JSON, safetensors and ONNX, checked as a whole when it is read."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, Field, NonNegativeInt, ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load_file, save

from charlm.model import prefix
from charlm.model.config import FORMAT_VERSION, Config, first_problem
from charlm.model.migration import derived_graphs, migrated_config
from charlm.model.network import PAIR_KEYS, Weights
from charlm.model.seen import Seen
from charlm.model.vocab import Unit, Vocab
from charlm.text.errors import CharlmError
from charlm.text.files import write_whole

CONFIG, VOCAB, WEIGHTS, SEEN = "config.json", "vocab.json", "model.safetensors", "seen.safetensors"
GRAPH, ONE_TOKEN_GRAPH = "graph.onnx", "graph-one-token.onnx"
FILES = (CONFIG, VOCAB, WEIGHTS, SEEN, GRAPH, ONE_TOKEN_GRAPH)  # all that generation may need
_MAX_GRAPH_BYTES = 100_000_000


def graph_files(config: Config) -> list[str]:
    """Prose has a second graph for a single token, which needs no mask and is a tenth faster.

    A poem would lose more than that: it reads two tokens at each line's end, and changing graphs
    is slow, since each has its own packed matrices.
    """
    family = config.architecture.family
    if family == "ngram":
        return []
    return [GRAPH, ONE_TOKEN_GRAPH] if family == "transformer" and not config.batched else [GRAPH]


def stored_files(folder: Path, name: str) -> list[str]:
    """All that generation needs, going by the folder's config.json."""
    config, version = read_config(folder, name)
    return [CONFIG, VOCAB, WEIGHTS, SEEN, *(graph_files(config) if version > 1 else [])]


class _VocabFile(BaseModel):
    unit: Unit
    symbols: list[str]
    tokens: list[str] = Field(min_length=1)
    counts: list[NonNegativeInt]


@dataclass(frozen=True)
class Checkpoint:
    config: Config
    vocab: Vocab
    weights: Weights
    seen: Seen
    graphs: dict[str, bytes]  # by file

    @property
    def parameters(self) -> int:
        """For an n-gram, the number of different n-grams that it counted."""
        counted = "counts." if self.config.architecture.family == "ngram" else ""
        return sum(
            array.size
            for name, array in self.weights.items()
            if name.startswith(counted) and name != PAIR_KEYS
        )

    def to_files(self) -> dict[str, bytes]:
        return {
            VOCAB: self.vocab.to_json().encode(),
            SEEN: save(self.seen.to_arrays()),
            WEIGHTS: save(self.weights, {"vocab_sha256": self.vocab.digest}),
            **self.graphs,
            CONFIG: self.config.to_json().encode(),
        }

    def save(self, folder: Path) -> None:
        """Each file is renamed into place, and config.json comes last: it marks a whole folder.

        Between the saves of one run only the weights differ, so the folder always loads.
        """
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in self.to_files().items():
            write_whole(folder / name, content)

    @classmethod
    def read(cls, folder: Path, name: str) -> "Checkpoint":
        """Of any format. `name` is what the user calls this model, for messages."""
        config, version = read_config(folder, name)
        with _reading(name, VOCAB):
            vocab = _read_vocab(folder / VOCAB, config)
        with _reading(name, WEIGHTS), safe_open(folder / WEIGHTS, "numpy") as file:
            digest = (file.metadata() or {}).get("vocab_sha256", vocab.digest)
            weights = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
        if len(vocab) != config.architecture.vocab_size or digest != vocab.digest:
            raise CharlmError(f"Cannot load {name}: its vocabulary does not match its weights.")
        with _reading(name, SEEN):
            seen = Seen.from_arrays(load_file(folder / SEEN))
        graphs = {}
        if version > 1:
            for graph in graph_files(config):
                with _reading(name, graph):
                    graphs[graph] = _read_graph(folder / graph)
        elif graph_files(config):
            graphs = derived_graphs(config, weights, name)
        return cls(config, vocab, weights, seen, graphs)


@contextmanager
def _reading(name: str, file: str) -> Iterator[None]:
    try:
        yield
    except CharlmError:
        raise
    except FileNotFoundError:
        raise CharlmError(f"Cannot load {name}: {file} is missing.") from None
    except ValidationError as error:
        raise CharlmError(
            f"Cannot load {name}: {file} is not valid ({first_problem(error)})."
        ) from None
    except (OSError, ValueError, TypeError, RecursionError, SafetensorError) as error:
        raise CharlmError(
            f"Cannot load {name}: {file} is cut short or damaged ({error})."
        ) from None


def read_config(folder: Path, name: str) -> tuple[Config, int]:
    """In today's format, and the version that it is stored in."""
    with _reading(name, CONFIG):
        record = json.loads((folder / CONFIG).read_bytes())
        version = record.get("format_version") if isinstance(record, dict) else None
        if not isinstance(version, int):
            raise CharlmError(f"Cannot load {name}: it is not a charlm checkpoint.")
        if version > FORMAT_VERSION:
            raise CharlmError(
                f"Cannot load {name}: its format version {version} is newer than this charlm's "
                f"({FORMAT_VERSION}), so upgrade charlm."
            )
        return Config.model_validate(migrated_config(record) if version == 1 else record), version


def _read_graph(path: Path) -> bytes:
    if path.stat().st_size > _MAX_GRAPH_BYTES:
        raise ValueError(f"it is over the limit of {_MAX_GRAPH_BYTES // 10**6} MB")
    return path.read_bytes()


def _read_vocab(path: Path, config: Config) -> Vocab:
    record = _VocabFile.model_validate(json.loads(path.read_bytes()))
    if missing := set(prefix.REQUIRED[config.kind]) - set(record.symbols):
        raise ValueError(f"a {config.kind} model needs the symbol {min(missing)}")
    if record.unit == "character" and any(len(token) != 1 for token in record.tokens):
        raise ValueError("a token is not one character")
    # Should the lists differ in length, the comparison with the weights says so.
    return Vocab(record.symbols, dict(zip(record.tokens, record.counts, strict=False)), record.unit)
