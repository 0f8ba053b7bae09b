"""Words for the user, in both of the page's languages."""

from typing import Self


class Said(str):
    """English text that carries its Chinese along. Everything but the page sees a plain string."""

    chinese: str

    def __new__(cls, english: str, chinese: str = "") -> Self:
        said = super().__new__(cls, english)
        said.chinese = chinese
        return said


def chinese(text: str) -> str:
    return text.chinese if isinstance(text, Said) else text


def in_language(text: str, language: str) -> str:
    return chinese(text) if language == "zh" else str(text)
