"""Whether a maintainer can tell that training worked: the closing words, `eval` and the card."""

import json
import re
import shlex
import shutil

import pytest
from huggingface_hub import ModelCard

from tests.support import run_charlm, run_python, run_training, train_arguments


@pytest.fixture(scope="module")
def book(tmp_path_factory, chapters):
    path = tmp_path_factory.mktemp("book") / "续书.txt"
    text = "\n".join(p[2:] for _, paragraphs in chapters[3:] for p in paragraphs)
    path.write_text(text.replace("，", "了也，"), "utf-8")
    return path


def fine_tune(book, out, base, *more):
    return run_training(*train_arguments(book, "novel", out, "--from", base, *more)).ok.err


def test_a_run_ends_by_comparing_itself_with_its_base_as_eval_does(tmp_path, book, tiny_novelist):
    *_, sample, _, compared, advice = fine_tune(
        book, tmp_path, tiny_novelist, "--steps", 12
    ).splitlines()
    base, tuned = run_training("eval", tiny_novelist, tmp_path, "--json").records
    assert f"is {tuned['nll']:.3f}, against {base['nll']:.3f} for its base" in compared
    assert tuned["nll"] < base["nll"] and not tuned["overlap"] and "more probability" in compared
    assert advice.startswith("More time would probably help") and advice.endswith("--steps 24.")
    assert sample.strip()[:6] in book.read_text("utf-8") and not sample.strip().startswith("话说")
    assert "Give --test FILE" in run_training("eval", "novel").error


@pytest.mark.parametrize(
    ("more", "told"),
    [
        (["--epochs", 30, "--dropout", 0, "--rate", 0.02], "only learnt your text by heart"),
        (["--steps", 3, "--rate", 30], "no step beat the weights"),
    ],
)
def test_a_run_says_when_more_time_would_not_help(tmp_path, book, tiny_novelist, more, told):
    advice = fine_tune(book, tmp_path, tiny_novelist, *more).splitlines()[-1]
    assert advice.startswith("More time would not help") and told in advice


def test_the_card_names_the_base_and_its_commands_work_as_pasted(
    hub, tmp_path, book, corpora, tiny_novelist, monkeypatch
):
    base = run_training("publish", tiny_novelist, "--repo", "me/base").ok.out.strip()
    more = ("--steps", 4, "--test", corpora / "新书.txt", "--push", "me/book")
    fine_tune(book, tmp_path / "run", "me/base", *more)
    files = hub.model("me/book").files
    card, record = ModelCard(files["README.md"].decode()), json.loads(files["training.json"])
    assert "# me/book\n" in card.text and f"fine-tuned from {base}" in card.text
    assert (card.data.model_name, card.data.base_model) == ("me/book", "me/base")
    metrics = {result.metric_name: result.metric_value for result in card.data.eval_results}
    assert len(metrics) == 3
    assert metrics["Held-back loss of the base model"] == round(record["comparison"]["base"], 3)

    monkeypatch.chdir(tmp_path)
    shutil.copy(book, "corpus.txt")
    use, program, again = re.findall("(?s)```(?:sh|python)\n(.*?)\n```", card.text)
    assert (
        use == "charlm novel --model me/book --style 续书" and run_charlm(*shlex.split(use)[1:]).ok
    )
    assert run_python("-c", program).ok.out and run_training(*shlex.split(again)[3:]).ok
    monkeypatch.chdir("runs/mine")
    local = re.search("```sh\n(.*)", (tmp_path / "runs/mine/README.md").read_text("utf-8"))[1]
    assert run_charlm(*shlex.split(local)[1:]).ok
