"""The progress bar, and a line with a sample at each validation."""

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from training.record import Measurement


class Display:
    def __init__(self, shown: bool) -> None:
        self._console = Console(
            stderr=True, quiet=not shown, markup=False, highlight=False, emoji=False
        )
        self.bar = Progress(
            BarColumn(),
            TaskProgressColumn(),
            TimeRemainingColumn(),
            TextColumn("{task.description}"),
            console=self._console,
            refresh_per_second=2,
            speed_estimate_period=120,
        )
        self._task = self.bar.add_task("", total=1)

    def stepped(self, progress: float, step: int, loss: float, speed: float) -> None:
        description = f"step {step:,}  loss {loss:.3f}  {speed:,.0f} tokens/s"
        self.bar.update(self._task, completed=progress, description=description)

    def measured(self, measurement: Measurement, best: bool, sample: str) -> None:
        m = measurement
        parts = [f"step {m.step:,}", f"epoch {m.epoch:.2f}", f"{m.minutes:.1f} min"]
        if m.training_loss is not None:
            parts.append(f"training loss {m.training_loss:.3f}")
        if m.validation_loss is not None:
            parts.append(f"validation loss {m.validation_loss:.3f}" + " (best)" * best)
        self.say("  ".join(parts) + (f"\n  {sample}" if sample else ""))

    def say(self, text: str) -> None:
        self._console.print(text, soft_wrap=True)
