"""The one error that users see, and the checks on their input that raise it."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import TypeVar

from charlm.text.said import Said, chinese

Choice = TypeVar("Choice", bound=str)


class CharlmError(ValueError):
    """Something the user can put right. The message is one sentence, shown as it is."""

    def __init__(self, message: str, in_chinese: str = "") -> None:
        """What a visitor of the page can cause comes in Chinese too."""
        self.message = Said(message, in_chinese or chinese(message))
        super().__init__(str(message))


def shown(value: object) -> str:
    """A user's value, short and printable enough for a message."""
    text = repr(value)
    return text if len(text) <= 60 else text[:57] + "..."


def check_number(name: str, value: object, low: float, high: float) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= value <= high:  # type: ignore[operator]
        raise CharlmError(
            f"{name} must be a number from {low:g} to {high:g}, not {shown(value)}.",
            f"{chinese(name)}须是 {low:g} 到 {high:g} 之间的数，不能是 {shown(value)}。",
        )
    return float(value)


def check_whole(name: str, value: object, low: int, high: int) -> int:
    if isinstance(value, float) and value.is_integer():  # JSON and sliders send 40 as 40.0
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise CharlmError(
            f"{name} must be a whole number from {low:,} to {high:,}, not {shown(value)}.",
            f"{chinese(name)}须是 {low} 到 {high} 之间的整数，不能是 {shown(value)}。",
        )
    return int(value)


def check_text(name: str, value: object, limit: int) -> str:
    if value is None:
        return ""
    if not isinstance(value, str):
        raise CharlmError(f"{name} must be text, not {shown(value)}.", f"{chinese(name)}须是文字。")
    if len(value) > limit:
        raise CharlmError(
            f"{name} has {len(value):,} characters; the limit is {limit:,}.",
            f"{chinese(name)}有 {len(value)} 字，最多 {limit} 字。",
        )
    try:
        value.encode()
    except UnicodeEncodeError:
        raise CharlmError(
            f"{name} holds bytes that are not text; check the terminal's encoding.",
            f"{chinese(name)}含有无法识别的字符。",
        ) from None
    return value


def check_choice(name: str, value: object, choices: Collection[Choice]) -> Choice:
    for choice in choices:
        if value == choice:
            return choice
    raise CharlmError(
        f"{name} must be one of {', '.join(choices)}, not {shown(value)}.",
        f"{chinese(name)}须是{'、'.join(choices)}之一，不能是 {shown(value)}。",
    )


def check_switch(name: str, value: object) -> bool:
    return (
        bool(value)
        if value is None
        else check_choice(name, str(value), ("True", "False")) == "True"
    )
