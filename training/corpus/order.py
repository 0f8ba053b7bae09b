"""The order of numbered files."""

import re
from pathlib import PurePath


def natural_order(path: PurePath | str) -> list[str | int]:
    """2.txt comes before 10.txt."""
    parts = re.split("([0-9]+)", PurePath(path).as_posix())
    return [int(part) if i % 2 else part for i, part in enumerate(parts)]
