from importlib.metadata import version

import pytest
from gradio_client import Client
from huggingface_hub import SpaceCard

import charlm
from benchmarks.server import ROOT, serving
from charlm.embed import iframe_snippet
from tests.stand_in_hub import READ_TOKEN, WRITE_TOKEN
from tests.support import run_training, train_arguments

POEM = "CHARLM_POEM_MODEL"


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
    assert (
        "whl/cpu" in requirements
        and "gradio" not in requirements
        and "torch==2.13.0" in requirements
    )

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

    env = space.variables | {"HF_HOME": str(tmp_path / "cache"), "HF_TOKEN": ""}
    with serving(env=env, cwd=checked_out(space, tmp_path / "space")) as (url, printed, _):
        poem = Client(url, verbose=False).predict(seed=4, api_name="/poem")
        assert poem == charlm.write_poem(charlm.load(tmp_path / "run"), seed=4).to_dict()
        assert f"Serving {second}" in printed()

    assert f"python -m training point me/verse {first}" in ran.err
    assert run_training("point", "me/verse", first).ok and space.variables[POEM] == first


def test_the_paid_plan_and_the_free_route(hub, tmp_path):
    hub.paid_plan = False
    refusal = deploy().error
    assert "paid plan" in refusal and "--hardware zero-a10g" in refusal and not hub.repos
    assert deploy("--hardware", "zero-a10g").ok and deploy().ok
    space = hub.space("me/verse")
    assert space.hardware == "zero-a10g" and b"index-url" not in space.files["requirements.txt"]

    (checked_out(space, tmp_path) / "spaces.py").write_text(
        "import sys\nassert 'torch' not in sys.modules\n"
        "def GPU(function):\n    print('on the GPU:', function.__name__, flush=True)\n    return function\n"
    )
    with serving(cwd=tmp_path) as (url, printed, _):
        events = Client(url, verbose=False).config["dependencies"]
        assert "on the GPU: _idle" in printed() and "_idle" in [
            event["api_name"] for event in events
        ]


def test_a_failed_build_is_reported(hub, no_waiting):
    hub.stages = ["BUILDING", "BUILD_ERROR"]
    assert "BUILD_ERROR" in deploy().error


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
