import os
import shutil
import tempfile
import time

import pytest
from hypothesis import HealthCheck, settings

from tests.stand_in_hub import WRITE_TOKEN, StandInHub

# The Hub client reads these when it is imported, so no test can reach the real Hub.
HUB, HOME = StandInHub(), tempfile.mkdtemp(prefix="charlm-tests-")
for name in list(os.environ):
    if name.startswith(("HF_", "HUGGING", "CHARLM_", "GRADIO_", "LC_")):
        del os.environ[name]
os.environ.update(
    HF_ENDPOINT=HUB.url,
    HF_HOME=f"{HOME}/hub",
    HF_TOKEN=WRITE_TOKEN,
    HF_HUB_DISABLE_XET="1",
    HF_HUB_DISABLE_TELEMETRY="1",
    HF_HUB_DISABLE_PROGRESS_BARS="1",
    LANG="C.UTF-8",
    GRADIO_ANALYTICS_ENABLED="False",
)

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

import charlm  # noqa: E402
from benchmarks.server import serving  # noqa: E402
from tests.support import CORPORA, train  # noqa: E402


def pytest_unconfigure():
    shutil.rmtree(HOME, ignore_errors=True)


@pytest.fixture
def hub():
    HUB.reset()
    shutil.rmtree(os.environ["HF_HOME"], ignore_errors=True)
    return HUB


@pytest.fixture
def no_waiting(monkeypatch):
    """Retries happen at once."""
    monkeypatch.setattr(time, "sleep", lambda _: None)


@pytest.fixture(scope="module")
def url():
    with serving() as (address, *_):
        yield address


@pytest.fixture(scope="session")
def poet():
    return charlm.load("poem")


@pytest.fixture(scope="session")
def novelist():
    return charlm.load("novel")


@pytest.fixture(scope="session")
def poems():
    """(title, text) pairs: 七绝, 五绝, 七律 and 五律 in turn."""
    return [tuple(line.split(":")) for line in (CORPORA / "poems.txt").read_text("utf-8").split()]


@pytest.fixture(scope="session")
def chapters():
    """(heading, paragraphs) pairs."""
    lines = (CORPORA / "chapters.txt").read_text("utf-8").splitlines()
    return [(lines[at], lines[at + 1 : at + 8]) for at in range(0, len(lines), 8)]


@pytest.fixture(scope="session")
def corpora(tmp_path_factory, poems, chapters):
    folder = tmp_path_factory.mktemp("corpora")
    (folder / "poems.txt").write_text("".join(f"{t}:{p}\n" for t, p in poems[:140]), "utf-8")
    (folder / "other poems.txt").write_text("".join(f"{p}\n" for _, p in poems[140:]), "utf-8")
    for name, part in (("旧事", chapters[:5]), ("新书", chapters[5:])):
        lines = [line for heading, paragraphs in part for line in (heading, *paragraphs)]
        (folder / f"{name}.txt").write_text("\n".join(lines) + "\n", "utf-8")
    return folder


@pytest.fixture(scope="session")
def tiny_poet(tmp_path_factory, corpora):
    return train(
        corpora / "poems.txt", "poem", tmp_path_factory.mktemp("tiny") / "poet", "--steps", 30
    )


@pytest.fixture(scope="session")
def tiny_novelist(tmp_path_factory, corpora):
    return train(
        corpora / "旧事.txt", "novel", tmp_path_factory.mktemp("tiny") / "novelist", "--steps", 30
    )
