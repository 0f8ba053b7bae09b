"""The lines that a browser would show for some HTML."""

from bs4 import Tag

_BLOCKS = ["p", "div", "br", "li", "tr", "h1", "h2", "h3", "h4", "blockquote", "section", "article"]


def lines_of(element: Tag) -> list[str]:
    for tag in element.find_all(_BLOCKS):
        tag.insert_before("\n")
        tag.insert_after("\n")
    return [line for line in map(str.strip, element.get_text().splitlines()) if line]
