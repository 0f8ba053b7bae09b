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
    if name.startswith(("HF_", "HUGGING", "CHARLM_", "GRADIO_")):
        del os.environ[name]
os.environ.update(
    HF_ENDPOINT=HUB.url,
    HF_HOME=f"{HOME}/hub",
    HF_TOKEN=WRITE_TOKEN,
    HF_HUB_DISABLE_XET="1",
    HF_HUB_DISABLE_TELEMETRY="1",
    HF_HUB_DISABLE_PROGRESS_BARS="1",
    CHARLM_CACHE=f"{HOME}/cache",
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
from tests.support import train  # noqa: E402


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
def poems(poet):
    """(title, text) pairs. The bundled model writes the tests' corpora, so that none is committed."""
    forms, titles = ["七绝", "五绝", "七律", "五律"], ["春", "秋夜", "送别", "山居", "江上"]
    return [
        (titles[s % 5], charlm.write_poem(poet, form=forms[s % 4], candidates=1, seed=s).text)
        for s in range(160)
    ]


@pytest.fixture(scope="session")
def chapters(novelist):
    """(heading, paragraphs) pairs."""
    found = []
    for seed, numeral in enumerate("一二三四五六"):
        passages = (
            charlm.continue_novel(novelist, "话说", length=140, seed=10 * seed + i)
            for i in range(7)
        )
        paragraphs = ["话说" + "".join(passage).replace("\n", "") for passage in passages]
        found.append((f"第{numeral}回 老英雄灯前说旧事 小书生月下访高人", paragraphs))
    return found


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
