"""What to say when a package of the `train` extra is missing."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from charlm.text.errors import CharlmError


@contextmanager
def needing_train_extra(task: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
        raise CharlmError(
            f"{task} needs {str(error.name).partition('.')[0]}, of charlm's train extra. "
            f"This installs it with pip: {python} -m charlm install-train"
        ) from None
