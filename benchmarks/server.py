"""The app in a process of its own, on loopback. The tests use it too."""

import os
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).parents[1]


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


@contextmanager
def serving(
    *arguments: object, env: dict[str, str] | None = None, cwd: Path = ROOT
) -> Iterator[tuple[str, Callable[[], str], int]]:
    """Start the app; give its address, a function that reads what it has printed, and its pid."""
    port = free_port()
    url, env = (
        f"http://127.0.0.1:{port}",
        os.environ | {"GRADIO_SERVER_PORT": str(port)} | (env or {}),
    )
    with tempfile.NamedTemporaryFile() as log:
        command = [sys.executable, *map(str, arguments or ["app.py"])]
        server = subprocess.Popen(command, cwd=cwd, env=env, stdout=log, stderr=log)

        def printed() -> str:
            return Path(log.name).read_text("utf-8")

        try:
            deadline = time.monotonic() + 180
            while not _answers(url):
                assert server.poll() is None and time.monotonic() < deadline, printed()
                time.sleep(0.2)
            yield url, printed, server.pid
        finally:
            server.kill()
            server.wait()
        assert "Traceback" not in printed(), printed()


def _answers(url: str) -> bool:
    try:
        with urllib.request.urlopen(f"{url}/gradio_api/startup-events", timeout=5):
            return True
    except OSError:
        return False
