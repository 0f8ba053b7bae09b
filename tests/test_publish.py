import json
import shutil

import pytest
from huggingface_hub import ModelCard

import charlm
from benchmarks.server import free_port
from tests.stand_in_hub import READ_TOKEN, WRITE_TOKEN, sha256
from tests.support import run_charlm, run_python, run_training, train, train_arguments

FILES = {
    "config.json",
    "vocab.json",
    "model.safetensors",
    "seen.safetensors",
    "graph.onnx",
    "training.json",
    "README.md",
    "loss.png",
}


def publish(model, *more, repo="me/poet"):
    return run_training("publish", model, "--repo", repo, *more)


def writes(hub):
    return [request for request in hub.requests if not request.startswith(("GET", "HEAD"))]


@pytest.fixture(scope="module")
def worse_poet(tmp_path_factory, corpora):
    return train(corpora / "poems.txt", "poem", tmp_path_factory.mktemp("worse"), "--steps", 1)


def test_one_commit_with_a_card_and_nothing_private(hub, tiny_poet, poems):
    ran = publish(tiny_poet, "--tag", "v1").ok
    repo = hub.model("me/poet")
    assert (
        ran.out == f"me/poet@{repo.head}\n"
        and len(repo.commits) == 2
        and repo.tags == {"v1": repo.head}
    )
    assert set(repo.files) == FILES | {".gitattributes"} and not repo.private
    assert sha256(repo.files["model.safetensors"]) in hub.large_files
    everything = b"".join(repo.files.values()) + ran.out.encode()
    for secret in (WRITE_TOKEN, tiny_poet.parent.name, *(text[:6] for _, text in poems)):
        assert secret.encode() not in everything
    card = ModelCard(repo.files["README.md"].decode())
    assert card.data.license == "unknown" and card.data.eval_results[0].metric_value > 0
    assert "charlm poem --model me/poet" in card.text and "## Samples" in card.text
    for name in ("me/poet", "me/poet@v1", ran.out.strip()):
        model = charlm.load(name)
        assert model.name == ran.out.strip()
        assert charlm.write_poem(model, seed=1) == charlm.write_poem(charlm.load(tiny_poet), seed=1)


def test_a_rerun_changes_nothing_and_a_taken_tag_is_refused(hub, tiny_poet, worse_poet):
    first = publish(tiny_poet, "--tag", "v1").ok.out
    assert publish(tiny_poet, "--tag", "v1").ok.out == first
    assert "already names" in publish(worse_poet, "--tag", "v1").error
    assert len(hub.model("me/poet").commits) == 2


def test_a_dry_run_writes_nothing(hub, tiny_poet):
    plan = publish(tiny_poet, "--dry-run", "--private").ok.out
    assert (
        "create me/poet (private)" in plan
        and "upload model.safetensors" in plan
        and not writes(hub)
    )


def test_a_dry_run_shows_its_plan_without_the_hub(hub, tiny_poet, no_waiting):
    hub.fail("", "drop")
    ran = publish(tiny_poet, "--dry-run", "--tag", "v1").ok
    assert "upload graph.onnx" in ran.out and "tag v1" in ran.out and "check the network" in ran.err


@pytest.mark.parametrize(
    ("given", "fields"), [("CC0-1.0", ("cc0-1.0", None)), ("other:mine-1", ("other", "mine-1"))]
)
def test_licences(hub, tiny_poet, given, fields):
    assert "cc0-1.0" in publish(tiny_poet, "--license", "cc0").error and not writes(hub)
    assert publish(tiny_poet, "--license", given).ok
    data = ModelCard(hub.model("me/poet").files["README.md"].decode()).data
    assert (data.license, data.license_name) == fields


def test_only_the_models_stale_files_go(hub, tiny_poet, tmp_path, corpora):
    assert publish(tiny_poet).ok
    repo = hub.model("me/poet")
    repo.commit(repo.files | {"notes.txt": b"mine"})
    ngram = train(corpora / "poems.txt", "poem", tmp_path, "--preset", "ngram")
    assert "give its training text away" in publish(ngram).error
    assert publish(ngram, "--force", "--license", "cc-by-4.0").ok
    assert set(repo.files) == FILES - {"loss.png", "graph.onnx"} | {".gitattributes", "notes.txt"}
    assert ModelCard(repo.files["README.md"].decode()).data.license == "cc-by-4.0"


def test_private_is_honoured_and_stays(hub, tiny_poet, worse_poet):
    assert (
        publish(tiny_poet, "--private").ok
        and publish(worse_poet).ok
        and hub.model("me/poet").private
    )
    assert publish(tiny_poet, repo="me/open").ok
    assert "is public" in publish(worse_poet, "--private", repo="me/open").error
    assert len(hub.model("me/open").commits) == 2


def test_another_kind_or_a_worse_model_needs_force(
    hub, tiny_poet, worse_poet, tiny_novelist, corpora
):
    test = ("--test", corpora / "other poems.txt")
    assert publish(tiny_poet, *test).ok
    assert "holds a poem model" in publish(tiny_novelist).error
    assert "scores worse" in publish(worse_poet, *test).error
    assert len(hub.model("me/poet").commits) == 2
    assert publish(worse_poet, *test, "--force").ok and publish(tiny_poet, *test).ok
    assert "not compared" in publish(worse_poet).ok.err


def test_a_broken_checkpoint_is_never_sent(hub, tiny_poet, tmp_path):
    broken = shutil.copytree(tiny_poet, tmp_path / "broken")
    (broken / "model.safetensors").write_bytes(b"")
    assert "damaged" in publish(broken).error and not hub.requests


def test_the_maintainers_words_stay_text_in_the_card(hub, tmp_path, corpora):
    run = train(
        corpora / "poems.txt", "poem", tmp_path, "--steps", 1, "--data", "<img src=x>\n---\n[a](b)"
    )
    assert "<img" not in (card := (run / "README.md").read_text("utf-8")) and "[a]" not in card
    assert "--license" in publish(run, "--license", "mit\nprivate: true").error


@pytest.mark.parametrize("request_", ["POST .*/commit/", "PUT /large/", "POST .*/preupload/"])
@pytest.mark.parametrize("fault", [401, 402, 403, 409, 412, 429, 503, "stall", "drop"])
def test_a_failure_leaves_the_old_model_and_a_rerun_succeeds(
    hub, tiny_poet, worse_poet, request_, fault, no_waiting, monkeypatch
):
    assert publish(worse_poet).ok
    repo, old = hub.model("me/poet"), hub.model("me/poet").head
    hub.fail(request_, fault)
    with monkeypatch.context() as patch:
        if fault == "stall":
            patch.setenv("CHARLM_HUB_TIMEOUT", "0.2")
        ran = publish(tiny_poet)
    expected = {"stall": "did not answer in time", "drop": "connection to the Hub failed"}.get(
        fault, f"HTTP {fault}"
    )
    assert expected in ran.error and WRITE_TOKEN not in ran.err and repo.head == old
    hub.faults.clear()
    assert publish(tiny_poet).ok and len(repo.commits) == 3
    assert repo.files["model.safetensors"] == (tiny_poet / "model.safetensors").read_bytes()


@pytest.mark.parametrize("fault", [429, 503, "drop", "drop reply"])
def test_a_passing_failure_is_retried(hub, tiny_poet, fault, no_waiting):
    hub.fail("POST .*/commit/", fault, times=1)
    assert publish(tiny_poet).ok.out == f"me/poet@{hub.model('me/poet').head}\n"
    assert len(hub.model("me/poet").commits) == 2


def test_a_commit_by_someone_else_meanwhile_is_not_overwritten(hub, tiny_poet, worse_poet):
    assert publish(worse_poet).ok
    repo = hub.model("me/poet")
    hub.fail(
        "POST .*/preupload/", lambda: repo.commit(repo.files | {"README.md": b"theirs"}), times=1
    )
    assert (
        "changed the repository meanwhile" in publish(tiny_poet).error
        and repo.files["README.md"] == b"theirs"
    )


@pytest.mark.parametrize(
    ("token", "repo", "cause"),
    [
        ("", "me/a", "no Hub token"),
        ("hf_wrong", "me/a", "did not accept"),
        (READ_TOKEN, "me/a", "only read"),
        (WRITE_TOKEN, "you/a", "under me"),
    ],
)
def test_push_checks_the_token_before_training(
    hub, tmp_path, corpora, monkeypatch, token, repo, cause
):
    monkeypatch.setenv("HF_TOKEN", token)
    assert (
        cause
        in run_training(
            *train_arguments(corpora / "poems.txt", "poem", tmp_path / "run", "--push", repo)
        ).error
    )
    assert not (tmp_path / "run").exists()


def test_a_cached_pinned_revision_costs_no_request(hub, tiny_poet):
    pinned = publish(tiny_poet).ok.out.strip()
    charlm.load("me/poet")
    hub.requests.clear()
    assert charlm.load(pinned).name == pinned and not hub.requests


def test_all_files_come_from_one_revision(hub, tiny_poet):
    pinned = publish(tiny_poet).ok.out.strip()
    repo = hub.model("me/poet")
    hub.fail("HEAD .*/vocab.json", lambda: repo.commit(dict.fromkeys(repo.files, b"new")), times=1)
    assert charlm.load("me/poet").name == pinned


def test_loading_tells_its_failures_apart(hub, tiny_poet, monkeypatch, no_waiting):
    def refusal(name):
        return run_charlm("poem", "--model", name).error

    assert publish(tiny_poet, "--private").ok
    assert "check the name" in refusal("me/peot")
    assert "no such revision" in refusal("me/poet@v9")
    repo = hub.model("me/poet")
    assert "no vocab.json" in refusal(
        f"me/poet@{repo.commit({'config.json': repo.files['config.json']})}"
    )
    offline = run_python(
        "-m",
        "charlm",
        "poem",
        "--model",
        "me/poet",
        env={"HF_ENDPOINT": f"http://127.0.0.1:{free_port()}"},
    )
    assert "check the network" in offline.error
    monkeypatch.delenv("HF_TOKEN")
    assert "private" in refusal("me/poet")
    monkeypatch.setenv("CHARLM_HUB_TIMEOUT", "0.2")
    hub.fail("GET", "stall")
    assert "did not answer in time" in refusal("me/poet")


def test_offline_the_cached_copy_is_used_and_named(hub, tiny_poet):
    assert publish(tiny_poet).ok
    online = run_charlm("poem", "--model", "me/poet", "--seed", 1, "--json").records
    hub.fail("GET", "drop")
    ran = run_charlm("poem", "--model", "me/poet", "--seed", 1, "--json")
    assert ran.records == online and "cached copy" in ran.err


def test_a_hub_model_can_be_published_again(hub, tiny_poet):
    assert publish(publish(tiny_poet, "--license", "mit").ok.out.strip(), repo="me/copy").ok
    assert json.loads(hub.model("me/copy").files["training.json"])["license"] == "mit"
