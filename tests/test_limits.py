"""Input past a limit is refused by a process that has little memory and CPU time to spend."""

import shutil

import pytest

from tests.support import edit, edit_architecture, run_python, stored

CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (1500 * 10**6,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
from importlib import import_module
words = [word.replace("HUGE", "春" * 10**7) for word in sys.argv[2:]]
sys.exit(import_module(sys.argv[1] + ".cli").main(words))
"""


def refusal(*arguments, stdin=b""):
    one_thread = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}  # each reserves memory
    error = run_python("-c", CAPPED, *arguments, stdin=stdin, env=one_thread).error
    assert len(error) < 300
    return error


@pytest.mark.parametrize(
    ("arguments", "limit"),
    [
        ("poem HUGE", "200"),
        ("poem --theme HUGE", "200"),
        ("poem --template HUGE", "200"),
        ("poem --acrostic HUGE", "200"),
        ("poem --candidates 1000000000", "128"),
        ("poem --count 1000000000", "100,000"),
        ("novel HUGE", "20,000"),
        ("novel --length 1000000000", "100,000"),
        ("next HUGE", "20,000"),
        ("check HUGE", "2,000"),
        ("mend HUGE", "2,000"),
        ("suggest HUGE", "2,000"),
        ("rhyme HUGE", "200"),
        ("forms HUGE", "200"),
    ],
)
def test_requests(arguments, limit):
    assert limit in refusal("charlm", *arguments.split())


def test_standard_input():
    assert "50 MB" in refusal("charlm", "check", stdin=b"x" * 60_000_000)


@pytest.mark.parametrize(
    ("sizes", "cause"),
    [
        ({"width": 4096, "layers": 48, "expansion": 8, "pairs": 10**6}, "shapes"),
        ({"context": 10**9}, "4096"),
        ({"pairs": 10**9}, "1000000"),
    ],
)
def test_a_checkpoints_sizes(tmp_path, tiny_poet, sizes, cause):
    new, old = shutil.copytree(tiny_poet, tmp_path / "model"), stored("poem", tmp_path)
    edit_architecture(new, **sizes)
    edit(old / "config.json", **sizes)
    for folder in (new, old):
        assert cause in refusal("charlm", "poem", "--model", folder)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--width 4096 --layers 48", "1,000,000,000 parameters"),
        ("--width 64 --batch 65536 --steps 1 --compile off", "--accumulate"),
    ],
)
def test_training(tmp_path, corpora, flags, cause):
    command = ("train", corpora / "旧事.txt", "--kind", "novel", "--out", tmp_path)
    assert cause in refusal("training", *command, *flags.split())


@pytest.mark.parametrize("arguments", [["--help"], ["check", "白日依山尽"]])
def test_help_and_check_import_no_heavy_library(arguments):
    imported = run_python("-X", "importtime", "-m", "charlm", *arguments).ok.err.split()
    assert "charlm.cli" in imported and not {"torch", "gradio", "onnxruntime"} & set(imported)
