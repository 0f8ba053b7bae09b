"""A checkpoint's model card and loss plot. The same checkpoint always gives the same bytes."""

import io
import re
from itertools import islice

from huggingface_hub import ModelCardData

from charlm.model import prefix
from charlm.model.load import Model, Opened
from training.corpus.documents import Document
from training.kinds import KINDS
from training.licenses import card_license
from training.recipe import used_settings
from training.record import Record

CARD, PLOT = "README.md", "loss.png"

_SAMPLES = 3


def card_files(opened: Opened, record: Record, repo: str | None = None) -> dict[str, bytes]:
    files = {PLOT: _plot(record)} if len(record.history) > 1 else {}
    sections = [
        _metadata(opened.model, record),
        _introduction(opened, repo),
        _scores(record),
        _data(opened.model, record),
        _training(opened.model, record, plotted=bool(files)),
        _samples(opened.model),
        f"## Limits\n\n{KINDS[opened.model.config.kind].limits}",
    ]
    return files | {CARD: ("\n\n".join(filter(None, sections)) + "\n").encode()}


def _plain(text: str) -> str:
    """Text that Markdown and HTML will show as it is."""
    return re.sub(r"[\\`*_\[\]<>|&#!~$]", lambda mark: f"&#{ord(mark[0])};", " ".join(text.split()))


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text}\n{fence}"


def _losses(record: Record) -> list[tuple[str, float]]:
    found = []
    if record.best and record.best.validation_loss is not None:
        found.append(("validation split", round(record.best.validation_loss, 3)))
    if record.score:
        found.append((record.score.test, round(record.score.nll, 3)))
    return found


def _metadata(model: Model, record: Record) -> str:
    results = [
        {
            "task": {"type": "text-generation"},
            "dataset": {"type": "custom", "name": name},
            "metrics": [{"type": "loss", "name": "nats per token", "value": loss}],
        }
        for name, loss in _losses(record)
    ]
    index = {"model-index": [{"name": f"charlm-{model.config.kind}", "results": results}]}
    data = ModelCardData(
        language="zh" if model.config.script else None,
        library_name="charlm",
        pipeline_tag="text-generation",
        tags=["charlm", model.config.kind, model.config.architecture.family],
        **card_license(record.license) | (index if results else {}),  # type: ignore[arg-type]
    )
    return f"---\n{data.to_yaml()}\n---"


def _introduction(opened: Opened, repo: str | None) -> str:
    config, name = opened.model.config, repo or "FOLDER"
    kind = KINDS[config.kind]
    return (
        f"# charlm {config.kind} model\n\n"
        f"A {opened.model.vocab.unit}-level {config.architecture.family} of {opened.checkpoint.parameters:,} "
        f"parameters and {config.architecture.vocab_size:,} tokens that {kind.does}. "
        "It runs on a CPU with charlm (the `charlm-zh` distribution).\n\n"
        f"```sh\ncharlm {kind.command} --model {name}\n```\n\n"
        f'```python\nimport charlm\n\nmodel = charlm.load("{name}")\nprint({kind.call})\n```'
    )


def _scores(record: Record) -> str:
    rows = "".join(f"\n| {_plain(name)} | {loss:.3f} |" for name, loss in _losses(record))
    if not rows:
        return ""
    unknown = f" ({record.score.unknown:.2%} of the test text)" if record.score else ""
    return (
        f"## Scores\n\n| Text | Loss |\n|---|---|{rows}\n\n"
        f"Loss is the mean negative natural log-probability per token. Unknown tokens{unknown} "
        "are not scored, nor is a poem's punctuation."
    )


def _data(model: Model, record: Record) -> str:
    parts = [
        _plain(record.data) or "The maintainer did not describe the training text or its licence."
    ]
    if record.documents:
        parts.append(f"{record.documents:,} documents, {record.characters:,} characters.")
    if record.base:
        parts.append(f"Fine-tuned from {_plain(record.base)}.")
    if books := prefix.books(model.vocab):
        parts.append(f"Styles: {_plain('、'.join(books))}.")
    return "## Data and licence\n\n" + "\n\n".join([*parts, f"Licence: {_plain(record.license)}."])


def _training(model: Model, record: Record, plotted: bool) -> str:
    if not record.history:
        return ""
    last = record.history[-1]
    flags = " ".join(
        f"--{'no-' * (value is False)}{name.replace('_', '-')}"
        + f" {value}" * (not isinstance(value, bool))
        for name, value in used_settings(record.settings).items()
    )
    command = f"python -m training train CORPUS --kind {model.config.kind} --out FOLDER --seed {record.seed}"
    return (
        f"## Training\n\n{last.minutes:.1f} minutes, {last.step:,} steps and {last.tokens:,} tokens "
        f"on {_plain(record.hardware)}.\n\n"
        + _fenced(f"{command}{' --from BASE' * bool(record.base)} {flags}")
        + f"\n\n![Training and validation loss]({PLOT})" * plotted
    )


def _samples(model: Model) -> str:
    kind = KINDS[model.config.kind]

    def is_new(text: str) -> bool:  # a model that has learnt its text by heart must not publish it
        return not model.seen.has_lines(kind.passage_prints([Document(text)])[0]).any()

    texts = (kind.sample(model, seed) for seed in range(4 * _SAMPLES))
    body = "\n".join(islice(filter(is_new, texts), _SAMPLES))
    return f"## Samples\n\n{kind.sampled}\n\n{_fenced(body)}" if body else ""


def _plot(record: Record) -> bytes:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6, 3.4), layout="constrained")
    axes = figure.subplots()
    for label, field in (("training", "training_loss"), ("validation", "validation_loss")):
        points = [(m.step, loss) for m in record.history if (loss := getattr(m, field)) is not None]
        axes.plot(*zip(*points, strict=True), marker="o", markersize=3, label=label)
    axes.set(xlabel="step", ylabel="loss (nats per token)")
    axes.grid(alpha=0.3)
    axes.legend()
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=100, metadata={"Software": None})
    return image.getvalue()
