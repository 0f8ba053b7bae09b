import re
import shutil
import zipfile

from gradio_client import Client

from benchmarks.server import ROOT, serving
from tests.support import run_python


def test_the_wheel_works_outside_the_checkout(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    for folder in ("charlm", "training"):
        shutil.copytree(ROOT / folder, source / folder)
    for file in ("pyproject.toml", "requirements.txt", "README.md", "LICENSE"):
        shutil.copy(ROOT / file, source)
    assert run_python(
        "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, cwd=source
    ).ok
    (wheel,) = tmp_path.glob("charlm_zh-*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert {name.partition("/")[0].partition("-")[0] for name in archive.namelist()} == {
            "charlm",
            "charlm_zh",
        }
        archive.extractall(site)

    # The current folder comes first on the path, before any installed copy.
    assert run_python("-c", "import charlm; print(charlm.__file__)", cwd=site).ok.out.startswith(
        str(site)
    )
    assert len(run_python("-m", "charlm", "poem", "--json", cwd=site).records[0]["text"]) == 32
    with serving("-m", "charlm", "serve", cwd=site) as (url, *_):
        assert len(Client(url, verbose=False).predict(length=30, api_name="/novel")["text"]) >= 30


def test_charlm_never_imports_training():
    for path in (ROOT / "charlm").rglob("*.py"):
        assert not re.search(r"(?m)^\s*(from|import) training", path.read_text("utf-8")), path
