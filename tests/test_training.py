import errno
import json
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from safetensors.numpy import load_file

import charlm
from benchmarks.server import ROOT, free_port
from tests.support import (
    WITHOUT_EXTRA,
    run_charlm,
    run_python,
    run_training,
    scores,
    train,
    train_arguments,
)

SMALL = ("--width", 32, "--embedding", 16, "--batch", 4, "--steps", 6)


def metrics(run):
    path = run / "run" / "metrics.jsonl"
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def weights(run):
    return load_file(run / "run" / "state.safetensors")


@pytest.mark.parametrize("preset", ["default", "ngram", "gru", "lstm-classic", "rnn-classic"])
def test_every_family_trains_evaluates_publishes_and_writes(hub, tmp_path, corpora, preset):
    for kind, corpus, test in (
        ("poem", "poems.txt", "other poems.txt"),
        ("novel", "旧事.txt", "新书.txt"),
    ):
        run = train(
            corpora / corpus, kind, tmp_path / kind, "--preset", preset, *SMALL, "--eval-every", 6
        )
        (score,) = scores(run, test=corpora / test)
        assert (
            2 < score["nll"] < np.log(charlm.load(run).config.architecture.vocab_size) + 1
            and not score["overlap"]
        )
        assert run_training("publish", run, "--repo", f"me/{kind}", "--force").ok
    poem = charlm.write_poem(charlm.load("me/poem"), acrostic="春江花月夜", theme="山居", seed=0)
    assert charlm.check_poem(poem.text).regulated and poem.form == "七律"
    (record,) = run_charlm(
        "novel", "--model", "me/novel", "--heading", "--style", "旧事", "--json"
    ).records
    assert len(record["text"]) >= 300
    for kind in ("poem", "novel"):  # as in a Space
        assert run_python("-m", "charlm", kind, "--model", f"me/{kind}", env=WITHOUT_EXTRA).ok.out
    assert len(run_charlm("next", "话说", "--model", "me/novel", "--json").records) == 20


def test_a_run_learns_and_shows_its_progress(tmp_path, corpora):
    ran = run_training(*train_arguments(corpora / "旧事.txt", "novel", tmp_path, "--steps", 60)).ok
    losses = [m["validation_loss"] for m in metrics(tmp_path)]
    assert min(losses) < losses[0] - 0.3
    assert "Read 5 chapters" in ran.err and "validation loss" in ran.err
    assert (tmp_path / "loss.png").read_bytes().startswith(b"\x89PNG")


def test_early_stopping_keeps_the_best_weights(tmp_path, corpora):
    train(
        corpora / "poems.txt",
        "poem",
        tmp_path / "run",
        "--epochs",
        60,
        "--patience",
        2,
        "--dropout",
        0,
    )
    history = metrics(tmp_path / "run")
    best = min(history, key=lambda m: m["validation_loss"])
    assert history[-1]["epoch"] < 60 and best is not history[-1]
    kept = load_file(tmp_path / "run" / "model.safetensors")["head.bias"]
    assert not np.allclose(kept, weights(tmp_path / "run")["weights/head.bias"], atol=0.01)


def test_budgets_in_epochs_and_minutes(tmp_path, corpora):
    assert (
        metrics(train(corpora / "旧事.txt", "novel", tmp_path / "a", "--epochs", 2))[-1]["epoch"]
        == 2
    )
    last = metrics(
        train(corpora / "旧事.txt", "novel", tmp_path / "b", "--minutes", 0.01, "--patience", 0)
    )[-1]
    assert last["minutes"] >= 0.01
    roomy = train(corpora / "旧事.txt", "novel", tmp_path / "c", "--minutes", 60, "--patience", 99)
    assert metrics(roomy)[-1]["epoch"] == 24


def test_a_file_of_couplets_teaches_whole_poems(tmp_path, poems):
    couplets = "".join(text for _, text in poems if text[5] == "，").replace("。", "。\n")
    (tmp_path / "a.txt").write_text(couplets, "utf-8")
    (found,) = run_training("inspect", tmp_path / "a.txt", "--kind", "poem", "--json").records
    run = train(tmp_path / "a.txt", "poem", tmp_path / "run", "--steps", 1)
    learnt = json.loads((run / "training.json").read_bytes())
    assert (found["documents"], learnt["documents"]) == (240, 80)
    assert learnt["characters"] == found["characters"]


def test_the_vocabulary_comes_from_the_training_side(tmp_path, corpora):
    (tmp_path / "a.txt").write_text((corpora / "旧事.txt").read_text("utf-8") + "鱻鱻鱻。", "utf-8")
    assert (
        "鱻"
        not in charlm.load(
            train(tmp_path / "a.txt", "novel", tmp_path / "run", "--steps", 1)
        ).vocab.ids
    )


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_ends_as_an_unbroken_one(tmp_path, corpora, stop):
    def arguments(out):
        return train_arguments(
            corpora / "旧事.txt",
            "novel",
            tmp_path / out,
            "--steps",
            40,
            "--eval-every",
            2,
            "--patience",
            0,
        )

    assert run_python("-m", "training", *arguments("whole")).ok
    run = subprocess.Popen(
        [sys.executable, "-m", "training", *arguments("broken")], cwd=ROOT, stderr=subprocess.PIPE
    )
    while not any(m["step"] >= 20 for m in metrics(tmp_path / "broken")):
        assert run.poll() is None
        time.sleep(0.002)
    run.send_signal(stop)
    assert b"Traceback" not in run.communicate()[1] and run.returncode
    assert metrics(tmp_path / "broken")[-1]["step"] < 40 and charlm.load(tmp_path / "broken")

    assert run_python("-m", "training", *arguments("broken"), "--resume").ok
    np.testing.assert_equal(weights(tmp_path / "broken"), weights(tmp_path / "whole"))
    assert (
        len({(tmp_path / out / "model.safetensors").read_bytes() for out in ("whole", "broken")})
        == 1
    )


@pytest.mark.parametrize("more", [[], ["--resume"]])
def test_a_run_that_was_killed_in_its_first_save_starts_anew(tmp_path, corpora, monkeypatch, more):
    arguments = train_arguments(corpora / "旧事.txt", "novel", tmp_path, "--steps", 2)
    with monkeypatch.context() as patch:
        patch.setattr("training.loop.folder.RunFolder.save_state", lambda *_: sys.exit(137))
        assert run_training(*arguments).status == 137 and (tmp_path / "config.json").exists()
    assert run_training(*arguments, *more).ok and metrics(tmp_path)[-1]["step"] == 2
    for name in ("run/state.safetensors", "README.md"):  # a trained model is still safe
        (tmp_path / name).unlink()
    assert run_training(*arguments, *more).error


def test_training_outlives_the_reader_of_its_output(hub, tmp_path, corpora):
    arguments = train_arguments(
        corpora / "旧事.txt", "novel", tmp_path, "--steps", 5, "--push", "me/a"
    )
    command = [sys.executable, "-m", "training", *arguments]
    with subprocess.Popen(
        command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as run:
        run.stdout.readline()
        run.stdout.close()
    assert run.returncode == 0 and "model.safetensors" in hub.model("me/a").files


def test_poems_of_no_known_form_stop_the_run_and_are_shown(tmp_path, poems):
    (tmp_path / "a.txt").write_text("\n".join(f"春光好，{poem}" for _, poem in poems), "utf-8")
    arguments = train_arguments(tmp_path / "a.txt", "poem", tmp_path / "run", "--steps", 1)
    assert f"春光好，{poems[0][1]}" in run_training(*arguments).error
    assert not (tmp_path / "run").exists() and run_training(*arguments, "--any-shape").ok


def test_explicit_paragraphs_can_be_left_out(tmp_path, corpora):
    scene = "\n二人解衣上床，成其云雨。\n甲鱻鱻。\n那人淫兴大发。\n"
    text = (corpora / "旧事.txt").read_text("utf-8").replace("\n", scene, 2)
    (tmp_path / "a.txt").write_text(text, "utf-8")
    for flag, kept in (("--explicit", True), ("--no-explicit", False)):
        run = train(tmp_path / "a.txt", "novel", tmp_path / flag, "--steps", 1, flag)
        assert ("鱻" in charlm.load(run).vocab.ids) == kept


def test_resuming_takes_a_larger_budget_and_nothing_else(tmp_path, corpora):
    book = corpora / "旧事.txt"
    assert (
        "no run to resume"
        in run_training(*train_arguments(book, "novel", tmp_path, "--resume")).error
    )
    train(book, "novel", tmp_path, "--steps", 3, "--width", 32)
    before = (tmp_path / "model.safetensors").read_bytes()
    resume = ("--kind", "novel", "--out", tmp_path, "--resume")
    assert "already holds a run" in run_training(*train_arguments(book, "novel", tmp_path)).error
    assert "width 32, not 48" in run_training("train", book, *resume, "--width", 48).error
    assert "not the text" in run_training("train", book, corpora / "新书.txt", *resume).error
    assert (tmp_path / "model.safetensors").read_bytes() == before
    assert (
        run_training("train", book, *resume, "--steps", 5).ok and metrics(tmp_path)[-1]["step"] == 5
    )


def test_someone_elses_files_are_not_overwritten(tmp_path, corpora):
    (tmp_path / "README.md").write_text("mine")
    assert (
        "README.md" in run_training(*train_arguments(corpora / "旧事.txt", "novel", tmp_path)).error
    )


def test_a_full_disk_leaves_the_last_good_state(tmp_path, corpora, monkeypatch):
    arguments = train_arguments(corpora / "旧事.txt", "novel", tmp_path, "--eval-every", 2)
    assert run_training(*arguments, "--steps", 2).ok
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        assert "No space left" in run_training(*arguments, "--steps", 6, "--resume").error
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before
    assert run_training(*arguments, "--steps", 6, "--resume").ok


def test_a_nan_loss_stops_the_run_and_keeps_good_weights(tmp_path, corpora):
    ran = run_training(*train_arguments(corpora / "旧事.txt", "novel", tmp_path, "--rate", 1e30))
    assert "NaN" in ran.error and "learning rate" in ran.error
    assert "".join(charlm.continue_novel(charlm.load(tmp_path), length=10))


@pytest.mark.parametrize(
    ("text", "more", "cause"),
    [
        ("", [], "minimum is 1,000"),
        ("话说天下大势。", [], "minimum is 1,000"),
        (None, ["--steps", 0], "steps"),
        (None, ["--minutes", "nan"], "minutes"),
        (None, ["--heads", 5], "heads"),
        (None, ["--preset", "huge"], "lstm-classic"),
        (None, ["--unit", "word"], "--kind lines"),
        (None, ["--width", 4096, "--layers", 48], "limit"),
        (None, ["--swap-names", 2], "swap_names"),
        (None, ["--style", "甲", "--style", "乙"], "once for each PATH"),
        (None, ["--from", "novel", "--layers", 2], "cannot change"),
        (None, ["--license", "cc0"], "cc0-1.0"),
        (None, ["--license", "apache2"], "apache-2.0"),
        (None, ["--license", "cc-by"], "cc-by-"),
        (None, ["--license", "other"], "other:NAME"),
        (None, ["--from", "poem"], "needs a novel model"),
        (None, ["--from", "novel", "--width", 64], "cannot change"),
    ],
)
def test_refusals_leave_no_folder(tmp_path, corpora, text, more, cause):
    corpus = corpora / "旧事.txt"
    if text is not None:
        (corpus := tmp_path / "a.txt").write_text(text, "utf-8")
    assert cause in run_training(*train_arguments(corpus, "novel", tmp_path / "run", *more)).error
    assert not (tmp_path / "run").exists()


def test_flags_override_a_preset_file(tmp_path, corpora):
    (tmp_path / "mine.toml").write_text('family = "gru"\nwidth = 24\nlayers = 3\nepochs = 99\n')
    run = train(
        corpora / "旧事.txt",
        "novel",
        tmp_path / "run",
        "--preset",
        tmp_path / "mine.toml",
        "--layers",
        1,
        "--steps",
        2,
    )
    config = charlm.load(run).config.architecture
    assert (config.family, config.width, config.layers, metrics(run)[-1]["step"]) == (
        "gru",
        24,
        1,
        2,
    )


def test_fine_tuning_adds_characters_and_beats_its_base(tmp_path, chapters, tiny_novelist):
    for name, paragraphs in (("續", chapters[5][1] + chapters[4][1]), ("test", chapters[3][1])):
        mannered = "\n".join(paragraphs).replace("道", "𠀾說").replace("，", "了也，")
        (tmp_path / f"{name}.txt").write_text(mannered, "utf-8")
    tuned = train(
        tmp_path / "續.txt", "novel", tmp_path / "run", "--from", tiny_novelist, "--steps", 40
    )
    base, model = charlm.load(tiny_novelist), charlm.load(tuned)
    assert set(model.vocab.ids) >= {*base.vocab.ids, "𠀾"} and "說" not in model.vocab.ids
    before, after = scores(tiny_novelist, tuned, test=tmp_path / "test.txt")
    assert after["nll"] < before["nll"] and after["unknown"] < before["unknown"]
    assert after["scored"] == before["scored"]
    again = ("--from", tiny_novelist, "--steps", 41, "--resume")
    assert metrics(train(tmp_path / "續.txt", "novel", tuned, *again))[-1]["step"] == 41


def test_fine_tuning_starts_from_what_the_base_knew_when_ids_move_and_it_grows(
    tmp_path, corpora, chapters
):
    (tmp_path / "echo.txt").write_text(
        "".join(f"{p}\n" for _, ps in chapters for p in ps)
        + "".join(f"第{n}个人说：“天地玄黄。”\n" for n in range(60)),
        "utf-8",
    )
    lookups = (
        "--kv-heads",
        1,
        "--shortcuts",
        "--pairs",
        500,
        "--window",
        8,
        "--steps",
        30,
        "--rate",
        0.05,
    )
    base = train(tmp_path / "echo.txt", "novel", tmp_path / "base", *lookups)
    unmoved = ("--from", base, "--steps", 1, "--rate", 1e-9, "--layers", 5, "--window", 16)
    tuned = train(corpora / "新书.txt", "novel", tmp_path / "tuned", *unmoved)
    old, new = charlm.load(base), charlm.load(tuned)
    assert (
        5 < old.config.architecture.pairs == new.config.architecture.pairs < 500
        and old.vocab.ids["天"] != new.vocab.ids["天"]
    )
    assert (new.config.architecture.layers, new.config.architecture.window) == (5, 16)
    before, after = (
        m.network.step(np.array([m.vocab.encode("说：“天地玄")]), m.network.start())[0][
            0, m.vocab.encode("黄天地。")
        ]
        for m in (old, new)
    )
    np.testing.assert_allclose(after, before, atol=0.01)


def test_other_shapes_can_be_left_out_of_the_later_epochs(tmp_path, poems):
    texts = [text if i % 2 else text[:48] for i, (_, text) in enumerate(poems[2::4])]
    (tmp_path / "poems.txt").write_text("\n".join(texts), "utf-8")
    run = train(
        tmp_path / "poems.txt",
        "poem",
        tmp_path / "run",
        "--epochs",
        2,
        "--other-epochs",
        1,
        "--batch",
        1,
    )
    first, both = (next(m["tokens"] for m in metrics(run) if m["epoch"] == n) for n in (1, 2))
    assert both - first < 0.7 * first


def test_two_processes_and_accumulation_match_one_process(tmp_path, corpora):
    def arguments(out):
        exact = ("--steps", 8, "--dropout", 0, "--precision", "float32", "--optimizer", "adam")
        return train_arguments(corpora / "poems.txt", "poem", tmp_path / out, *exact)

    assert (
        run_training(*arguments("one")).ok
        and run_training(*arguments("parts"), "--accumulate", 3).ok
    )
    torchrun = (
        "-m",
        "torch.distributed.run",
        "--nproc-per-node",
        2,
        "--master-addr",
        "127.0.0.1",
        "--master-port",
        free_port(),
    )
    ran = run_python(
        *torchrun, "-m", "training", *arguments("two"), env={"GLOO_SOCKET_IFNAME": "lo"}
    ).ok
    assert ran.err.count("Read 140 poems") == 1 and "2 × " in ran.err
    for other in ("two", "parts"):
        for name, expected in weights(tmp_path / "one").items():
            np.testing.assert_allclose(
                weights(tmp_path / other)[name], expected, atol=1e-4, err_msg=name
            )


def test_training_needs_no_compiler(tmp_path, corpora):
    arguments = train_arguments(
        corpora / "旧事.txt",
        "novel",
        tmp_path / "run",
        "--steps",
        2,
        "--layers",
        1,
        "--compile",
        "on",
    )
    ran = run_python(
        "-m",
        "training",
        *arguments,
        env={"CXX": "/nonexistent", "TORCHINDUCTOR_CACHE_DIR": str(tmp_path)},
    )
    assert "without torch.compile" in ran.ok.err
