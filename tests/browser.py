"""Real Chromium, a blog on a second origin, and a proxy that serves the page under a subpath."""

import http.client
import os
import shutil
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import expect, sync_playwright

WAIT = 30_000  # milliseconds
expect.set_options(timeout=WAIT)

# What a frame meets in a browser that blocks third-party storage.
NO_STORAGE_IN_FRAMES = """
if (window !== top) for (const name of ["localStorage", "sessionStorage", "indexedDB"])
  Object.defineProperty(window, name, { get() { throw new DOMException(name, "SecurityError"); } });
"""


@contextmanager
def chromium():
    flags = [
        "--disable-background-networking",
        "--disable-quic",
        "--test-third-party-cookie-phaseout",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)


@contextmanager
def visit(browser, url, width=900, height=900, tolerated=None, **options):
    """A new visitor. Console errors and requests to other hosts fail the test."""
    context = browser.new_context(
        viewport={"width": width, "height": height}, **{"locale": "zh-CN"} | options
    )
    page, problems = context.new_page(), []

    def refuse(route):
        problems.append(route.request.url)
        route.abort()

    context.route(
        lambda address: urlsplit(address).hostname not in ("127.0.0.1", "localhost"), refuse
    )
    page.on(
        "console",
        lambda message: (
            message.type == "error" and problems.append((message.text, message.location))
        ),
    )
    page.on("pageerror", lambda error: problems.append(error))
    page.add_init_script(NO_STORAGE_IN_FRAMES)
    page.goto(url)
    page.set_default_timeout(WAIT)
    try:
        yield page
        assert not [p for p in problems if not tolerated or tolerated not in str(p)], problems
    finally:
        context.close()


def ready(page):
    """Waits until the page has taken in its address and the visitor's language."""
    expect(page.locator("#footer .caption")).to_be_attached()
    return page


def look(page, name):
    """Checks that nothing sticks out sideways; SCREENSHOTS names a folder to keep pictures in."""
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert page.evaluate(
        "[...document.querySelectorAll('.sheet')].every(e => e.scrollWidth <= e.clientWidth)"
    )
    if folder := os.environ.get("SCREENSHOTS"):
        getattr(page, "page", page).screenshot(path=Path(folder) / f"{name}.png", full_page=True)


@contextmanager
def _server(handle):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            with suppress(OSError, http.client.IncompleteRead):
                handle(self)

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads, server.block_on_close = True, False
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_port
        server.shutdown()


@contextmanager
def blog(snippet):
    """On `localhost`, which to a browser is another site than 127.0.0.1."""

    def handle(request):
        request.send_response(200)
        request.send_header("Content-Type", "text/html; charset=utf-8")
        request.end_headers()
        frame = "<style>body{margin:0} iframe{width:360px;height:640px}</style>"
        request.wfile.write((frame + snippet).encode())

    with _server(handle) as port:
        yield f"http://localhost:{port}"


@contextmanager
def proxy(url, subpath):
    def handle(request):
        if not request.path.startswith(f"{subpath}/"):
            return request.send_error(404)
        upstream = http.client.HTTPConnection(urlsplit(url).netloc)
        body = request.rfile.read(int(request.headers.get("Content-Length", 0)))
        headers = dict(request.headers) | {"X-Forwarded-Host": request.headers["Host"]}
        upstream.request(request.command, request.path.removeprefix(subpath), body, headers)
        reply = upstream.getresponse()
        request.send_response(reply.status)
        for name, value in reply.getheaders():
            if name.lower() not in ("transfer-encoding", "connection"):
                request.send_header(name, value)
        request.end_headers()
        while chunk := reply.read1():
            request.wfile.write(chunk)

    with _server(handle) as port:
        yield f"http://127.0.0.1:{port}{subpath}/"
