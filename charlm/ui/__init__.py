"""The Gradio page: layout and handlers, with no generation logic."""

import os
from pathlib import Path

from charlm.text.errors import CharlmError, check_whole
from charlm.ui import zero_gpu

MAX_REQUEST = 2_000_000  # bytes: three times the longest story that the page takes
_STATIC = Path(__file__).with_name("static")


def serve(
    poem_model: str | None = None,
    novel_model: str | None = None,
    host: str | None = None,
    port: int | None = None,
    root_path: str | None = None,
) -> None:
    """Runs until interrupted. What is not given comes from the environment."""
    os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
    # Gradio otherwise sums up its last events with pandas after each one.
    os.environ.setdefault("GRADIO_ANALYTICS_CACHE_FREQUENCY", str(10**9))
    if port is not None:
        check_whole("--port", port, 1, 65_535)
    zero_gpu.prepare()

    from starlette.middleware import Middleware
    from starlette.middleware.body_limit import RequestBodyLimitMiddleware

    from charlm.ui.page import build_page
    from charlm.ui.served import load_served
    from charlm.ui.sessions import keep_sessions_small
    from charlm.ui.theme import THEME

    page = build_page(load_served("poem", poem_model), load_served("novel", novel_model))
    keep_sessions_small(page)
    try:
        page.launch(
            server_name=host,
            server_port=port,
            root_path=root_path,
            theme=THEME,
            css_paths=_STATIC / "page.css",
            head=f"<script>{(_STATIC / 'page.js').read_text('utf-8')}</script>",
            footer_links=[],
            ssr_mode=False,  # on by default in a Space, and then not what was tested
            run_history=False,
            enable_monitoring=False,
            max_file_size=1,  # the page takes no uploads
            max_threads=64,
            app_kwargs={"middleware": [Middleware(RequestBodyLimitMiddleware, MAX_REQUEST)]},
        )
    except OSError:
        raise CharlmError(
            "Cannot listen on that host and port; is another program using it?"
        ) from None
