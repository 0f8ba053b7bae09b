"""A checkpoint's model card and loss plot. The same checkpoint always gives the same bytes."""

import re
import shlex
from typing import Any, NamedTuple

from huggingface_hub import ModelCardData

from charlm.model import prefix
from charlm.model.checkpoint import Checkpoint
from charlm.model.hub import HubName
from charlm.model.source import BUNDLED
from training.card.plot import loss_plot
from training.kinds import KINDS
from training.licenses import card_license
from training.recipe import SHAPE, used_settings
from training.record import Record

CARD, PLOT = "README.md", "loss.png"


class _Loss(NamedTuple):
    text: str
    metric: str
    value: float


def card_files(checkpoint: Checkpoint, record: Record, name: str | None = None) -> dict[str, bytes]:
    """`name` is the MODEL that loads it. Without one, the card speaks of its own folder."""
    files = {PLOT: loss_plot(record)} if len(record.history) > 1 else {}
    kind, samples = KINDS[checkpoint.config.kind], "\n".join(record.samples)
    title = name if name and name not in BUNDLED else f"charlm {kind.name} model"
    sections = [
        _metadata(checkpoint, record, title),
        f"# {_plain(title)}",
        _introduction(checkpoint, record, name),
        _scores(record),
        _data(checkpoint, record),
        _training(checkpoint, record, plotted=bool(files)),
        f"## Samples\n\n{kind.sampled}\n\n{_fenced(samples)}" * bool(samples),
        f"## Limits\n\n{kind.limits}",
    ]
    return files | {CARD: ("\n\n".join(filter(None, sections)) + "\n").encode()}


def _plain(text: str) -> str:
    """Text that Markdown and HTML will show as it is."""
    return re.sub(r"[\\`*_\[\]<>|&#!~$]", lambda mark: f"&#{ord(mark[0])};", " ".join(text.split()))


def _fenced(text: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def _command(words: list[str]) -> str:
    return _fenced(" ".join(word if word.isalnum() else shlex.quote(word) for word in words), "sh")


def _losses(record: Record) -> list[_Loss]:
    found = []
    if compared := record.comparison:
        found.append(_Loss("held-back text", "Held-back loss", compared.tuned))
        found.append(_Loss("held-back text", "Held-back loss of the base model", compared.base))
    elif record.best and record.best.validation_loss is not None:
        found.append(_Loss("held-back text", "Held-back loss", record.best.validation_loss))
    if record.score:
        found.append(_Loss("test text", "Test loss", record.score.nll))
    return found


def _metadata(checkpoint: Checkpoint, record: Record, title: str) -> str:
    config, base = checkpoint.config, HubName.parse(record.base or "")
    results = [
        {
            "task": {"type": "text-generation"},
            "dataset": {"type": "custom", "name": text},
            "metrics": [{"type": "loss", "name": metric, "value": round(value, 3)}],
        }
        for text, metric, value in _losses(record)
    ]
    more: dict[str, Any] = {"model-index": [{"name": title, "results": results}]} if results else {}
    more |= card_license(record.license)
    data = ModelCardData(
        language="zh" if config.script else None,
        library_name="charlm",
        pipeline_tag="text-generation",
        tags=["charlm", config.kind, config.architecture.family],
        base_model=base.repo if base else None,
        **more,
    )
    return f"---\n{data.to_yaml()}\n---"


def _introduction(checkpoint: Checkpoint, record: Record, name: str | None) -> str:
    architecture, kind = checkpoint.config.architecture, KINDS[checkpoint.config.kind]
    base = f"charlm's bundled {record.base} model" if record.base in BUNDLED else record.base
    words = ["charlm", kind.command, "--model", name or "."]
    if len(own := set(record.styles) & set(prefix.books(checkpoint.vocab))) == 1:
        words += ["--style", own.pop()]
    program = f'import charlm\n\nmodel = charlm.load("{name or "."}")\nprint({kind.call})'
    return (
        f"A {checkpoint.vocab.unit}-level {architecture.family} of {checkpoint.parameters:,} "
        f"parameters and {architecture.vocab_size:,} tokens that {kind.does}. "
        + (f"It was fine-tuned from {_plain(base)}. " if base else "")
        + "It runs on a CPU with charlm (the `charlm-zh` distribution)"
        + (":" if name else ". In this folder:")
        + f"\n\n{_command(words)}\n\n{_fenced(program, 'python')}"
    )


def _scores(record: Record) -> str:
    rows = "".join(f"\n| {loss.metric} | {loss.value:.3f} |" for loss in _losses(record))
    if not rows:
        return ""
    unknown = f" ({record.score.unknown:.2%} of the test text)" if record.score else ""
    return (
        f"## Scores\n\n| Score | Nats per token |\n|---|---|{rows}\n\n"
        "Loss is the mean negative natural log-probability of a token, and lower is better. The "
        f"held-back text is a part of the corpus that was never learnt. Unknown tokens{unknown} "
        "are not scored, nor is a poem's punctuation."
    )


def _data(checkpoint: Checkpoint, record: Record) -> str:
    parts = [
        _plain(record.data) or "The maintainer did not describe the training text or its licence."
    ]
    if record.documents:
        parts.append(f"{record.documents:,} documents, {record.characters:,} characters.")
    if books := prefix.books(checkpoint.vocab):
        parts.append(f"Styles: {_plain('、'.join(books))}.")
    return "## Data and licence\n\n" + "\n\n".join([*parts, f"Licence: {_plain(record.license)}."])


def _training(checkpoint: Checkpoint, record: Record, plotted: bool) -> str:
    if not record.history:
        return ""
    last = record.history[-1]
    return (
        f"## Training\n\n{last.minutes:.1f} minutes, {last.step:,} steps and {last.tokens:,} tokens "
        f"on {_plain(record.hardware)}. In a checkout of charlm, this trains the like on your own "
        f"`corpus.txt`:\n\n{_command(_train_words(checkpoint, record))}"
        + f"\n\n![The loss on the training text and on the held-back text]({PLOT})"
        * plotted
    )


def _train_words(checkpoint: Checkpoint, record: Record) -> list[str]:
    words = ["python", "-m", "training", "train", "corpus.txt", "--kind", checkpoint.config.kind]
    words += ["--out", "runs/mine", "--seed", str(record.seed)]
    left_out = ["precision", "compile"]  # they suit the machine, and are chosen anew on another
    if record.base and (record.base in BUNDLED or HubName.parse(record.base)):
        words += ["--from", record.base]
        left_out += SHAPE
    for name, value in used_settings(record.settings).items():
        if name not in left_out:
            flag = f"--{'no-' * (value is False)}{name.replace('_', '-')}"
            words += [flag] if isinstance(value, bool) else [flag, str(value)]
    return words
