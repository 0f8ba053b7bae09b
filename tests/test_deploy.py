import re
from importlib.metadata import version

import pytest
from gradio_client import Client
from huggingface_hub import SpaceCard

import charlm
from benchmarks.server import ROOT, serving
from charlm.ui.embed import iframe_snippet
from tests.stand_in_hub import READ_TOKEN, WRITE_TOKEN
from tests.support import WITHOUT_EXTRA, run_training, stored, train_arguments

POEM = "CHARLM_POEM_MODEL"
# As the real `spaces` package behaves on ZeroGPU.
ZERO_GPU = """
import sys
assert "torch" not in sys.modules
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

class Functions(TorchFunctionMode):
    def __torch_function__(self, func, types, args=(), kwargs=None):
        return func(*args, **kwargs or {})

class Dispatches(TorchDispatchMode):
    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        return func(*args, **kwargs or {})

Functions().__enter__()
Dispatches().__enter__()

def GPU(function):
    print("on the GPU:", function.__name__, flush=True)
    return function
"""


def deploy(*more):
    return run_training("deploy", "me/verse", *more)


def checked_out(space, folder):
    for path, content in space.files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)
    return folder


def test_a_first_deploy_and_a_rerun(hub, no_waiting):
    hub.stages = ["BUILDING", "APP_STARTING", "RUNNING"]
    out = deploy().ok.out
    space = hub.space("me/verse")
    assert out == f"https://me-verse.hf.space\n{iframe_snippet('https://me-verse.hf.space')}\n"
    assert hub.stages == ["RUNNING"]
    assert space.variables == {
        f"CHARLM_{kind.upper()}_MODEL": f"me/verse-{kind}@{hub.model(f'me/verse-{kind}').head}"
        for kind in ("poem", "novel")
    }
    top = {path.partition("/")[0] for path in space.files}
    assert top == {".gitattributes", "app.py", "charlm", "LICENSE", "README.md", "requirements.txt"}
    assert WRITE_TOKEN.encode() not in b"".join(space.files.values())
    data = SpaceCard(space.files["README.md"].decode()).data
    assert (data.sdk, data.sdk_version, data.python_version) == (
        "gradio",
        version("gradio"),
        "3.12.12",
    )
    assert len(data["short_description"]) <= 60 and data.models == [
        "me/verse-poem",
        "me/verse-novel",
    ]
    requirements = space.files["requirements.txt"].decode()
    assert "onnxruntime" in requirements and not re.search("torch|gradio|index-url", requirements)
    assert space.hardware == "zero-a10g"

    space.commit(space.files | {"charlm/old.py": b"", "notes.txt": b""})
    assert (
        deploy().ok.out == out and "notes.txt" in space.files and "charlm/old.py" not in space.files
    )
    hub.requests.clear()
    assert deploy().ok and all(request.startswith(("GET", "HEAD")) for request in hub.requests)


def test_from_a_text_to_a_visitor_and_back(hub, tmp_path, corpora):
    assert deploy().ok
    space, first = hub.space("me/verse"), hub.space("me/verse").variables[POEM]
    push = ("--steps", 5, "--push", "me/mine", "--space", "me/verse")
    ran = run_training(*train_arguments(corpora / "poems.txt", "poem", tmp_path / "run", *push)).ok
    second = f"me/mine@{hub.model('me/mine').head}"
    assert deploy().ok and space.variables[POEM] == second

    env = space.variables | {"HF_HOME": str(tmp_path / "cache"), "HF_TOKEN": ""} | WITHOUT_EXTRA
    with serving(env=env, cwd=checked_out(space, tmp_path / "space")) as (url, printed, _):
        poem = Client(url, verbose=False).predict(seed=4, api_name="/poem")
        assert poem == charlm.write_poem(charlm.load(tmp_path / "run"), seed=4).to_dict()
        assert f"Serving {second}" in printed()

    assert f"python -m training point me/verse {first}" in ran.err
    assert run_training("point", "me/verse", first).ok and space.variables[POEM] == first


def test_hardware_is_free_unless_named_and_changes_no_file(hub):
    hub.paid_plan = False
    refusal = deploy("--hardware", "cpu-basic").error
    assert "paid plan" in refusal and "--hardware zero-a10g" in refusal and not hub.repos
    assert deploy().ok
    space, head = hub.space("me/verse"), hub.space("me/verse").head
    assert deploy("--hardware", "cpu-basic").ok and deploy().ok
    assert (space.hardware, space.head) == ("cpu-basic", head)


def test_the_space_starts_on_zero_gpu(hub, tmp_path):
    """Even if its variables were set by hand to a model that must be migrated."""
    assert deploy().ok
    space = hub.space("me/verse")
    (checked_out(space, tmp_path) / "spaces.py").write_text(ZERO_GPU)
    old = f"me/old@{hub.put_model('me/old', stored('novel', tmp_path))}"
    env = space.variables | {"HF_HOME": str(tmp_path / "cache"), "CHARLM_NOVEL_MODEL": old}
    with serving(env=env, cwd=tmp_path) as (url, printed, _):
        client = Client(url, verbose=False)
        assert len(client.predict(api_name="/poem")["lines"]) == 4
        assert client.predict(length=20, api_name="/novel")["text"]
        assert "_idle" in [event["api_name"] for event in client.config["dependencies"]]
        assert "on the GPU: _idle" in printed() and "bundled" not in printed()


@pytest.mark.parametrize(
    "stages",
    [
        ["RUNNING old"] * 30 + ["RUNNING_BUILDING old", "RUNNING"],
        ["RUNTIME_ERROR none"] * 10 + ["BUILDING none", "APP_STARTING", "RUNNING"],
        ["BUILDING old", "BUILD_ERROR old", "BUILDING", "RUNNING none", "RUNNING"],
    ],
)
def test_an_earlier_commits_state_is_waited_out(hub, no_waiting, stages):
    hub.stages = list(stages)
    assert deploy().ok and hub.stages == ["RUNNING"]


@pytest.mark.parametrize(
    ("stages", "told"),
    [
        (["BUILD_ERROR"], "failed to start (BUILD_ERROR"),
        (["RUNNING old", "BUILDING none", "RUNTIME_ERROR none"], "failed to start (RUNTIME_ERROR"),
        (["RUNNING old"], "not known to run"),
        (["RUNNING none"], "not known to run"),
        (["SLEEPING old"], "not known to run"),
        (["BUILD_ERROR old"], "not known to run"),
        (["BUILDING"], "After 30 minutes"),
    ],
)
def test_only_the_new_commit_running_is_success(hub, no_waiting, stages, told):
    hub.stages = list(stages)
    ran = deploy()
    assert told in ran.error and not ran.out


def test_a_dry_run_writes_nothing_and_needs_no_hub(hub, no_waiting, monkeypatch):
    with monkeypatch.context() as patch:
        patch.delenv("HF_TOKEN")
        plan = deploy("--dry-run").ok.out
    assert "create the Space me/verse (public) on zero-a10g" in plan and "upload app.py" in plan
    assert "bundled poem model (public) as me/verse-poem" in plan and not hub.repos
    assert deploy().ok
    again = deploy("--dry-run").ok.out
    assert "update the Space" in again and "load me/verse-poem@" in again and "upload" not in again
    hub.fail("", "drop")
    assert deploy("--dry-run").ok.out == plan


def test_a_space_of_the_last_release_is_brought_up_to_date(hub, tmp_path, tiny_poet):
    assert deploy().ok
    space, folder = hub.space("me/verse"), stored("poem", tmp_path)
    config = {"charlm/pretrained/poem/config.json": (folder / "config.json").read_bytes()}
    space.commit(space.files | config)
    space.variables[POEM] = old = f"me/old@{hub.put_model('me/old', folder)}"
    publish = ("publish", tiny_poet, "--repo", "me/new", "--space", "me/verse")
    assert "python -m training deploy me/verse" in run_training(*publish).error

    assert f"publish {old} in format 2" in deploy("--dry-run").ok.out and deploy().ok
    repo = hub.model("me/old")
    assert space.variables[POEM] == f"me/old@{repo.head}" and "graph.onnx" in repo.files
    assert repo.files["model.safetensors"] == (folder / "model.safetensors").read_bytes()
    for ran in (run_training("point", "me/verse", old), deploy("--poem-model", old)):
        assert ran.error.endswith(f"python -m training publish {old} --repo me/old")


def test_a_private_model_needs_a_secret_in_the_space(hub, tiny_poet):
    publish = ("publish", tiny_poet, "--repo", "me/secret", "--private", "--space", "me/verse")
    assert "no Space me/verse" in run_training(*publish).error
    assert deploy().ok
    assert (
        "secret HF_TOKEN" in run_training(*publish).error
        and ("model", "me/secret") not in hub.repos
    )
    assert run_training(*publish[:-2]).ok
    assert "secret HF_TOKEN" in deploy("--poem-model", "me/secret").error
    assert "secret HF_TOKEN" in run_training("point", "me/verse", "me/secret").error
    hub.space("me/verse").secrets["HF_TOKEN"] = READ_TOKEN
    assert run_training(*publish).ok and hub.space("me/verse").variables[POEM].startswith(
        "me/secret@"
    )


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        (["--hardware", "abacus"], "zero-a10g"),
        (["--novel-model", "me/poet"], "needs a novel model"),
    ],
)
def test_refusals_create_no_space(hub, tiny_poet, more, cause):
    assert run_training("publish", tiny_poet, "--repo", "me/poet").ok
    assert cause in deploy(*more).error and ("space", "me/verse") not in hub.repos


def test_another_app_is_not_replaced(hub):
    assert deploy().ok
    hub.space("me/verse").commit({"app.py": b"theirs"})
    assert "another app" in deploy().error


def test_the_example_shows_the_snippet_that_deploy_prints():
    snippet = iframe_snippet("https://owner-name.hf.space")
    assert snippet in (ROOT / "assets" / "embed.html").read_text("utf-8")
    assert all(
        part in snippet
        for part in ("height=", "title=", 'loading="lazy"', 'allow="clipboard-write"', "<a href")
    )
