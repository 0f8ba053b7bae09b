"""Time and peak memory of preparing and briefly training, as the corpus grows. Linux only.

python -m benchmarks.scaling POEMS NOVELS     the folders that `training fetch` saves
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def measure(label: str, corpus: Path, kind: str) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as out:
        train = [
            "train",
            str(corpus),
            "--kind",
            kind,
            "--out",
            out,
            "--preset",
            "tiny",
            "--steps",
            "1",
        ]
        began = time.monotonic()
        run = subprocess.Popen(
            [sys.executable, "-m", "training", *train],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        _, status, usage = os.wait4(run.pid, 0)
    if status:
        sys.exit(f"Training on {corpus} failed.")
    seconds, megabytes = time.monotonic() - began, usage.ru_maxrss / 1024
    print(f"{label}: {seconds:.1f} s, {megabytes:,.0f} MB")
    return seconds, megabytes


if __name__ == "__main__":
    poems, novels = map(Path, sys.argv[1:])
    text = "".join(book.read_text("utf-8") for book in sorted(novels.glob("*.txt")))
    results = []
    with tempfile.TemporaryDirectory() as folder:
        for size in (10**6, 10**7):
            (book := Path(folder, "book.txt")).write_text(text[:size], "utf-8")
            results.append(measure(f"A book of {size:,} characters", book, "novel"))
    print("Ratios of time and memory:", *(f"{b / a:.1f}" for a, b in zip(*results, strict=True)))
    measure("All poems", poems, "poem")
