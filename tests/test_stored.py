"""A run that was saved in format 1 opens and goes on. Never make these files anew."""

import json
import shutil

import pytest

import charlm
from benchmarks.server import ROOT
from tests.support import run_training

STORED = ROOT / "tests" / "stored"


def test_format_1_scores_as_it_did_and_resumes(tmp_path):
    run, text = shutil.copytree(STORED / "format-1", tmp_path / "run"), STORED / "counting.txt"
    record = json.loads((run / "training.json").read_bytes())
    (score,) = run_training("eval", run, "--test", text, "--json").records
    assert score["nll"] == pytest.approx(record["score"]["nll"], abs=0.01)
    assert "".join(charlm.continue_novel(charlm.load(run), "one ", temperature=0))

    assert run_training(
        "train", text, "--kind", "lines", "--out", run, "--resume", "--steps", 90
    ).ok
    *_, last = history = json.loads((run / "training.json").read_bytes())["history"]
    assert history[: len(record["history"])] == record["history"] and last["step"] == 90
    assert last["training_loss"] < record["history"][-1]["training_loss"]
