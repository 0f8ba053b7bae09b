"""The HTML that puts the page into a blog post."""

from html import escape


def iframe_snippet(address: str) -> str:
    address = escape(address.rstrip("/") + "/")
    return (
        f'<iframe src="{address}?embed=1&amp;__theme=light" title="charlm: classical Chinese poems"\n'
        '        width="100%" height="720" style="border:0" loading="lazy" allow="clipboard-write"></iframe>\n'
        f'<p><a href="{address}">Open charlm in its own page</a></p>'
    )
