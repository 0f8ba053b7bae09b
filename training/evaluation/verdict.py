"""What a run came to, in plain words: how it compares with its base, and whether to train on."""

import math

from training.recipe import BUDGETS
from training.record import Measurement, Record

_NOTICEABLE = 0.01  # nats
_LAST_PART = 0.3  # of the steps, whose gain tells whether the loss is still falling


def verdict(record: Record) -> list[str]:
    if not (best := record.best):
        return []
    if len(record.history) == 1:  # an n-gram, which counts its text once
        return [f"Its loss on your held-back text is {_loss(best):.3f}; lower is better."]
    if record.comparison:
        before, after = record.comparison.base, record.comparison.tuned
    else:
        before, after = _loss(record.history[0]), _loss(best)
    other = f"its base, {record.base}" if record.base else "the untrained model"
    gain = math.expm1(before - after)
    meaning = f"it gives the right next token {gain:.0%} more probability"
    return [
        f"On your held-back text, which it never learnt, its loss is {after:.3f}, against "
        f"{before:.3f} for {other}. Lower is better: "
        f"{meaning if gain >= _NOTICEABLE else 'training has gained nothing'}.",
        _more_time(record, best),
    ]


def _loss(measurement: Measurement) -> float:
    return measurement.validation_loss or 0.0


def _more_time(record: Record, best: Measurement) -> str:
    last = record.history[-1]
    if not best.step:
        return (
            "More time would not help: no step beat the weights that it began with, so those were "
            "kept. More text may, or a lower --rate."
        )
    if _loss(last) - _loss(best) >= _NOTICEABLE:
        return (
            f"More time would not help: it was best at step {best.step:,} of {last.step:,}, which is "
            "what was kept, and after that it only learnt your text by heart. More text would help."
        )
    earlier = [m for m in record.history if m.step <= (1 - _LAST_PART) * last.step]
    if min(map(_loss, earlier)) - _loss(best) < _NOTICEABLE:
        return "More time would hardly help, since the loss had stopped falling. More text would."
    budget = " ".join(
        f"--{name} {2 * value:.10g}" for name in BUDGETS if (value := record.settings.get(name))
    )
    return (
        "More time would probably help, since the loss was still falling at the end. "
        f"Run the same command with --resume {budget}."
    )
