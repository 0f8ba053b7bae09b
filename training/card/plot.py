"""A run's loss plot."""

import io

from training.record import Record

_CURVES = {
    "training_loss": "training text: what it is learning (dropout raises this)",
    "validation_loss": "held-back text: never learnt, so judge by this one",
}
_CAPTION = (
    "Lower is better. If only the training curve goes on falling,\n"
    "the model is learning its text by heart."
)


def loss_plot(record: Record) -> bytes:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6, 3.8), layout="constrained")
    axes = figure.subplots()
    for field, label in _CURVES.items():
        points = [(m.step, loss) for m in record.history if (loss := getattr(m, field)) is not None]
        axes.plot(*zip(*points, strict=True), marker="o", markersize=3, label=label)
    if (best := record.best) and best.validation_loss:
        axes.plot(
            best.step, best.validation_loss, "k*", markersize=10, label="the weights that were kept"
        )
    axes.set(xlabel="step", ylabel="loss (nats per token)")
    axes.set_title(_CAPTION, fontsize="medium")
    axes.grid(alpha=0.3)
    axes.legend(fontsize="small")
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=100, metadata={"Software": None})
    return image.getvalue()
