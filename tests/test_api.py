"""The served app over HTTP, with no browser."""

from concurrent.futures import ThreadPoolExecutor, as_completed
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from gradio_client import Client
from gradio_client.exceptions import AppError

import charlm
from benchmarks.visitor import Visitor
from tests.support import run_python
from tests.test_checker import TOWER


def test_a_wrong_folder_stops_the_app_with_one_sentence():
    assert "no model at" in run_python("app.py", env={"CHARLM_POEM_MODEL": "./nowhere"}).error


def test_the_endpoints_give_what_the_commands_give(url, poet, novelist):
    client = Client(url, verbose=False)
    assert len(client.predict(api_name="/poem")["lines"]) == 4
    asked = {"acrostic": "春江花月夜", "theme": "手机", "seed": 3, "script": "traditional"}
    assert client.predict(**asked, api_name="/poem") == charlm.write_poem(poet, **asked).to_dict()
    text = "".join(charlm.continue_novel(novelist, "话说", length=200, seed=1))
    assert client.predict(opening="话说", length=200, seed=1, api_name="/novel") == {
        "text": text,
        "seed": 1,
        "notices": [],
    }
    assert client.predict(poem=TOWER, api_name="/check") == charlm.check_poem(TOWER).to_dict()
    asked = {"poem": TOWER.replace("千", "□"), "rhyme_book": "新韵"}
    mended = charlm.mend_poem(poet, asked["poem"], rhyme_book="新韵")
    assert client.predict(**asked, api_name="/mend") == mended.to_dict()
    assert len(client.predict(**asked, limit=3, api_name="/suggest")[0]["characters"]) == 3
    couplet = charlm.write_couplet(poet, "书山有路", seed=1)
    assert client.predict(first="书山有路", seed=1, api_name="/couplet") == couplet.to_dict()
    assert len(client.predict(opening="话说", length=5, api_name="/branches")) == 3
    assert client.predict(name="风", api_name="/rhyme")[0]["group"] == "一东"
    assert client.predict(name="如梦令", api_name="/forms")[0]["size"] == 33


@pytest.mark.parametrize(
    ("name", "asked", "cause"),
    [
        ("/poem", {"temperature": "NaN"}, "temperature"),
        ("/poem", {"opening": ["春"]}, "must be text"),
        ("/poem", {"form": 7}, "form"),
        ("/poem", {"free": "no"}, "free"),
        ("/novel", {"length": 10**6}, "5,000"),
        ("/novel", {"opening": "话" * 30_000}, "limit"),
        ("/check", {"poem": None}, "no poem"),
        ("/check", {"poem": TOWER, "form": 7}, "must be text"),
        ("/mend", {"poem": TOWER, "rhyme_book": "广韵"}, "rhyme book"),
    ],
)
def test_the_endpoints_check_their_input(url, name, asked, cause):
    with pytest.raises(AppError, match=cause):
        Client(url, verbose=False).predict(**asked, api_name=name)


def test_a_request_past_the_limit_is_refused_unread(url):
    connection = HTTPConnection(urlsplit(url).netloc, timeout=30)
    headers = {"Content-Type": "application/json", "Content-Length": str(10**10)}
    connection.request("POST", "/gradio_api/queue/join", headers=headers)
    assert connection.getresponse().status == 413


def test_visitors_keep_their_own_language_and_story(url):
    first, second = Visitor(url), Visitor(url)
    first.arrive("en"), second.arrive("zh")
    assert "seed" in first.use("write-poem")["poem-notes"]
    assert "种子" in second.use("write-poem")["poem-notes"]
    first.use("write-novel", {"novel-opening": "韦小宝笑道", "length": 20})
    assert "韦小宝笑道" in first.use("go-on", {"length": 20})["novel-text"]
    assert "韦小宝笑道" not in second.use("go-on", {"length": 20})["novel-text"]


def test_visitors_at_once_each_get_their_own_text(url, poet):
    def ask(seed):
        return Client(url, verbose=False).predict(seed=seed, api_name="/poem")["text"]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(ask, range(8))) == [
            charlm.write_poem(poet, seed=s).text for s in range(8)
        ]


def test_a_check_overtakes_the_poems_that_wait(url):
    def poem():
        return Visitor(url).call("poem", form="七律", candidates=128)

    with ThreadPoolExecutor(10) as pool:
        poems = [pool.submit(poem) for _ in range(10)]
        next(as_completed(poems))
        assert Visitor(url).call("check", poem=TOWER)["regulated"]
        assert sum(not waiting.done() for waiting in poems) > 3
    assert all(len(written.result()["lines"]) == 8 for written in poems)
