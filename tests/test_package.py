import shutil
import subprocess
import sys
import zipfile

import pytest
from gradio_client import Client

from benchmarks.server import ROOT, serving
from tests.support import WITHOUT_EXTRA, run_charlm, run_python, stored


def test_the_wheel_works_outside_the_checkout_with_no_torch(tmp_path):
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
    assert (
        len(
            run_python("-m", "charlm", "poem", "--json", cwd=site, env=WITHOUT_EXTRA).records[0][
                "text"
            ]
        )
        == 32
    )
    with serving("-m", "charlm", "serve", cwd=site, env=WITHOUT_EXTRA) as (url, *_):
        assert len(Client(url, verbose=False).predict(length=30, api_name="/novel")["text"]) >= 30


def test_what_needs_the_train_extra_names_the_command_that_installs_it(tmp_path, corpora):
    assert run_python("-m", "training", "--help", env=WITHOUT_EXTRA).ok
    for command in (
        ("training", "train", corpora / "poems.txt", "--kind", "poem", "--out", tmp_path / "run"),
        ("training", "deploy", "me/verse"),
        ("charlm", "poem", "--model", stored("poem", tmp_path)),
    ):
        error = run_python("-m", *command, env=WITHOUT_EXTRA).error
        assert error.endswith(f"{sys.executable} -m charlm install-train")


@pytest.mark.parametrize(
    ("platform", "gpu", "cpu_build"),
    [("linux", None, True), ("linux", "nvidia-smi", False), ("darwin", None, False)],
)
def test_linux_without_a_gpu_gets_the_cpu_build_of_torch(monkeypatch, platform, gpu, cpu_build):
    calls = []

    def pip(command):
        calls.append(" ".join(command))
        return subprocess.CompletedProcess(command, 0)

    monkeypatch.setattr(subprocess, "run", pip)
    monkeypatch.setattr(sys, "platform", platform)
    monkeypatch.setattr(shutil, "which", lambda _: gpu)
    assert run_charlm("install-train").ok
    assert ("whl/cpu" in calls[0]) == cpu_build and "torch==2.13.0" in calls[0]
    assert "onnx" in calls[-1] and "pytest" not in calls[-1] and "index-url" not in calls[-1]
