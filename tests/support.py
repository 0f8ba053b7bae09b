"""Running the two command lines and the page as their users do."""

import io
import json
import os
import shutil
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass

import charlm.cli
import training.cli
from benchmarks.server import ROOT

CORPORA, STORED = ROOT / "tests" / "corpora", ROOT / "tests" / "stored"
WITHOUT_EXTRA = {"PYTHONPATH": str(ROOT / "tests" / "without_extra")}


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def ok(self):
        assert self.status == 0, self.err
        return self

    @property
    def records(self):
        return [json.loads(line) for line in self.ok.out.splitlines()]

    @property
    def error(self):
        """The one line that a refusal ends with."""
        assert self.status != 0, self.out
        assert "Traceback" not in self.err
        last = self.err.splitlines()[-1]
        assert last.startswith("error: "), self.err
        return last


def _call(main, arguments):
    out, err = io.StringIO(), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
    return Ran(status, out.getvalue(), err.getvalue())


def run_charlm(*arguments):
    return _call(charlm.cli.main, arguments)


def run_training(*arguments):
    return _call(training.cli.main, arguments)


def train_arguments(corpus, kind, out, *more):
    preset = [] if "--preset" in more or "--from" in more else ["--preset", "tiny"]
    return [str(a) for a in ("train", corpus, "--kind", kind, "--out", out, *preset, *more)]


def train(corpus, kind, out, *more):
    assert run_training(*train_arguments(corpus, kind, out, *more)).ok
    return out


def stored(name, folder):
    """A copy of a checkpoint that charlm 0.1.0 saved."""
    return shutil.copytree(STORED / "format-1" / name, folder / name)


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_bytes()) | changes))


def edit_architecture(folder, **changes):
    architecture = json.loads((folder / "config.json").read_bytes())["architecture"]
    edit(folder / "config.json", architecture=architecture | changes)


def scores(*models, test):
    return run_training("eval", *models, "--test", test, "--json").records


def run_python(*arguments, stdin=b"", env=None, cwd=ROOT, encoding="utf-8"):
    done = subprocess.run(
        [sys.executable, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        cwd=cwd,
        env=os.environ | (env or {}),
        timeout=300,
    )
    return Ran(done.returncode, done.stdout.decode(encoding), done.stderr.decode(encoding))
