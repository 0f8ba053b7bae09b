"""The four shapes of regulated verse."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Form:
    name: str
    lines: int
    length: int  # characters in a line

    @property
    def size(self) -> int:
        return self.lines * self.length

    def split(self, characters: str) -> list[str]:
        return [characters[i : i + self.length] for i in range(0, self.size, self.length)]


# In order of preference, where a request fits several.
FORMS = {
    form.name: form
    for form in (Form("七绝", 4, 7), Form("五绝", 4, 5), Form("七律", 8, 7), Form("五律", 8, 5))
}
_BY_SHAPE = {(form.length,) * form.lines: form for form in FORMS.values()}


def form_of(lines: Sequence[str]) -> Form | None:
    return _BY_SHAPE.get(tuple(map(len, lines)))


def mark_after(line: int) -> str:
    return "，。"[line % 2]


def punctuate(lines: Sequence[str]) -> str:
    return "".join(line + mark_after(i) for i, line in enumerate(lines))
