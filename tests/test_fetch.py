import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import pytest

from tests.support import run_training


def _site():
    """`site.pages(path)` gives bytes, a status, or an address to redirect to."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(unquote(self.path))
            page = server.pages(unquote(self.path)) or 404
            self.send_response({bytes: 200, str: 302}.get(type(page), page))
            if isinstance(page, str):
                self.send_header("Location", page)
            self.end_headers()
            self.wfile.write(page if isinstance(page, bytes) else b"")

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


site, other_site = pytest.fixture(_site, name="site"), pytest.fixture(_site, name="other_site")


@pytest.fixture
def book(site, chapters):
    def page(heading, paragraphs, onward):
        return (
            f"<html><head><title>{heading}</title></head><body><div>欢迎，朋友。<a href='/'>首页</a></div>"
            f"<h1>{heading}</h1><div id='text'>{'<br><br>'.join(paragraphs)}<script>ad('广告，');</script>"
            f"<p><a href='./'>目录</a> {onward}</p></div></body></html>"
        ).encode("gb18030")

    links = [
        f"<li><a href='{i}.html#top'>{heading}</a></li>" for i, (heading, _) in enumerate(chapters)
    ]
    elsewhere = "<a href='mailto:a@books.example'>第九回 来信</a>"
    pages = {"/book/": f"<h1>../旧事</h1>{links[-1]}<ul>{''.join(links)}</ul>{elsewhere}".encode()}
    for i, (heading, paragraphs) in enumerate(chapters):
        pages[f"/book/{i}.html"] = page(heading, paragraphs[:4], f"<a href='{i}_2.html'>下一页</a>")
        pages[f"/book/{i}_2.html"] = page(
            heading, paragraphs[4:], f"<a href='{i + 1}.html'>下一页</a>" * (i < 5)
        )
    site.pages = pages.get
    return pages


def fetch(site, out, *more):
    return run_training("fetch", f"{site.url}/book/", "--out", out, *(more or ("--delay", 0)))


def test_a_book_is_saved_in_order_and_resumes_after_a_break(
    site, book, chapters, tmp_path, no_waiting
):
    page, book["/book/3.html"] = book["/book/3.html"], 503
    assert "HTTP 503" in fetch(site, tmp_path).error
    assert site.asked.count("/book/3.html") == 4 and not list(tmp_path.glob("*.txt"))

    site.asked.clear()
    book["/book/3.html"] = page
    assert fetch(site, tmp_path).ok.out.strip() == str(tmp_path / "旧事.txt")
    assert "/book/2.html" not in site.asked and [p.name for p in tmp_path.iterdir()] == ["旧事.txt"]
    expected = [line for heading, paragraphs in chapters for line in (heading, *paragraphs)]
    assert (tmp_path / "旧事.txt").read_text("utf-8").splitlines() == expected


def test_robots_txt_is_obeyed_even_through_a_redirect(site, book, tmp_path):
    book["/robots.txt"] = b"User-agent: *\nDisallow: /*secret\n"
    book["/book/1.html"] = "/book/secret.html"
    del book["/book/2.html"]
    told = fetch(site, tmp_path).ok.err
    assert "/book/secret.html" not in site.asked and "Saved 4 of 6" in told
    assert re.search("第二回.*robots.txt.*第三回.*HTTP 404", told, re.S)
    book["/robots.txt"] = b"User-agent: *\nDisallow: /\n"
    assert "robots.txt" in fetch(site, tmp_path / "again").error


def test_a_robots_txt_on_another_site_is_obeyed(site, other_site, book, tmp_path):
    book["/robots.txt"] = f"{other_site.url}/rules.txt"
    other_site.pages = {"/rules.txt": b"User-agent: *\nDisallow: /book/1"}.get
    assert "Saved 5 of 6" in fetch(site, tmp_path).ok.err and "/book/1.html" not in site.asked
    assert other_site.asked == ["/rules.txt"]


def test_a_damaged_page_does_not_stop_the_crawl(site, book, chapters, tmp_path):
    book["/book/1.html"] = book["/book/1.html"].replace(b"<br>", b"\xff<br>", 1)
    book["/book/2.html"] = bytes(range(128, 256)) * 20
    assert re.search("第三回.*unreadable.*Saved 5 of 6", fetch(site, tmp_path).ok.err, re.S)
    assert chapters[1][1][0] in (tmp_path / "旧事.txt").read_text("utf-8")


def test_it_waits_between_pages(site, book, tmp_path, monkeypatch):
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)
    book["/robots.txt"] = b"User-agent: *\nCrawl-delay: 30\n"
    assert fetch(site, tmp_path, "--delay", 1).ok
    assert sum(wait > 20 for wait in waits) == len(site.asked) - 1


def test_what_is_not_a_book(site, book, tmp_path):
    book["/book/"] = "<p>你好。</p>".encode()
    assert "no list of chapters" in fetch(site, tmp_path).error
    assert "http(s) address" in run_training("fetch", "file:///book", "--out", tmp_path).error


def test_the_default_poems(site, tmp_path):
    record = json.dumps([{"title": "春", "paragraphs": ["春眠不觉晓，处处闻啼鸟。"]}]).encode()
    site.pages = lambda path: (
        "/99ebbef7e1345c0985c44b9fd96a3f9e776f117b/全唐诗/poet." in path and record
    )
    for _ in range(2):
        assert run_training("fetch", "poems", "--out", tmp_path, "--source", site.url).ok
    assert len(site.asked) == 313 and (tmp_path / "poet.song.254000.json").read_bytes() == record


def test_the_default_novels(site, tmp_path):
    files = {
        "info.json": json.dumps({"catalogues": ["出版前言", "第一回  起  承", "第二回 转"]}),
        "0.html": "今人所写。",
        "1.html": "话说。<br><br>　　却说。<script>go()</script><div><a href='2.html'>下一页</a></div>",
        "2.html": "<p>且说。</p><p>完了。</p>",
        "hongloumeng.txt": "第一回 梦\n此开卷第一回也。\n",
    }
    site.pages = lambda path: files[path.rpartition("/")[2]].encode()
    assert run_training("fetch", "novels", "--out", tmp_path, "--source", site.url).ok
    assert len(list(tmp_path.iterdir())) == 128
    assert (tmp_path / "水浒传.txt").read_text(
        "utf-8"
    ) == "第一回 起 承\n话说。\n却说。\n第二回 转\n且说。\n完了。\n"
