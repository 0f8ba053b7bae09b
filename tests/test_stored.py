"""Checkpoints and runs that charlm 0.1.0 saved open and go on. Never make those files anew."""

import json
import shutil

import pytest

import charlm
from tests.support import (
    CORPORA,
    STORED,
    WITHOUT_EXTRA,
    run_charlm,
    run_python,
    run_training,
    scores,
    stored,
)

# The text of each, its kind, and the loss that 0.1.0 gave it there.
SAVED = {
    "lines": (STORED / "counting.txt", "lines", 1.8785),
    "poem": (CORPORA / "poems.txt", "poem", 6.0163),
    "novel": (CORPORA / "chapters.txt", "novel", 4.9529),
    "lstm": (CORPORA / "poems.txt", "poem", 6.0926),
    "ngram": (CORPORA / "poems.txt", "poem", 5.0788),
}


def read(folder, file):
    return json.loads((folder / file).read_bytes())


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", SAVED)
def test_format_1_scores_as_it_did_before_and_after_an_upgrade(tmp_path, name):
    folder, (text, kind, loss) = stored(name, tmp_path), SAVED[name]
    before = contents(folder)
    assert scores(folder, test=text)[0]["nll"] == pytest.approx(loss, abs=0.002)
    write = ("poem" if kind == "poem" else "novel", "--model", folder, "--seed", 1)
    written = run_charlm(*write).ok.out
    assert contents(folder) == before

    assert run_charlm("upgrade", folder).ok and read(folder, "config.json")["format_version"] == 2
    assert run_python("-m", "charlm", *write, env=WITHOUT_EXTRA).ok.out == written
    assert {path.name for path in before if path.read_bytes() != before[path]} == {"config.json"}


def test_the_offers_of_format_1_are_kept(tmp_path):
    folder, offers = stored("poem", tmp_path), {"examples": [{"theme": "春"}], "themes": ["山居"]}
    (folder / "config.json").write_text(json.dumps(read(folder, "config.json") | offers))
    assert charlm.load(folder).config.offers.model_dump() == offers


@pytest.mark.parametrize("name", ["lines", "poem", "novel"])
def test_a_run_of_format_1_resumes(tmp_path, name):
    run, (text, kind, _) = stored(name, tmp_path), SAVED[name]
    if name == "novel":  # where it lay then
        (tmp_path / "some.user").mkdir()
        text = shutil.copy(text, tmp_path / "some.user" / "2024.txt")
    record, more = read(run, "training.json"), ("--steps", 90, "--patience", 0)
    assert run_training("train", text, "--kind", kind, "--out", run, "--resume", *more).ok
    *_, last = history = read(run, "training.json")["history"]
    assert history[: len(record["history"])] == record["history"] and last["step"] == 90
    assert last["training_loss"] < record["history"][-1]["training_loss"]
    assert read(run, "config.json")["format_version"] == 2 and charlm.load(run)


def test_a_run_resumes_on_a_text_that_is_now_read_a_little_differently(tmp_path, corpora):
    run, text = stored("poem", tmp_path), (CORPORA / "poems.txt").read_text("utf-8")
    (tmp_path / "a.txt").write_text(text.replace("。", "", 1), "utf-8")
    resume = ("--kind", "poem", "--out", run, "--resume", "--steps", 21)
    assert (
        "not the text"
        in run_training("train", tmp_path / "a.txt", corpora / "旧事.txt", *resume).error
    )
    assert "a little differently" in run_training("train", tmp_path / "a.txt", *resume).ok.err


def test_publishing_format_1_sends_format_2(hub, tmp_path):
    """Its licence, cc0, is not one that the Hub takes."""
    folder = stored("poem", tmp_path)
    assert run_training("publish", folder, "--repo", "me/old").ok
    files = hub.model("me/old").files
    assert json.loads(files["config.json"])["format_version"] == 2
    assert files["model.safetensors"] == (folder / "model.safetensors").read_bytes()
    assert b"license_name: cc0" in files["README.md"]
    assert run_python("-m", "charlm", "poem", "--model", "me/old", env=WITHOUT_EXTRA).ok.out


def test_format_1_opens_from_the_hub(hub, tmp_path):
    folder = stored("poem", tmp_path)
    hub.put_model("me/old", folder)
    written = (charlm.write_poem(charlm.load(name), seed=1) for name in ("me/old", folder))
    assert next(written) == next(written)
