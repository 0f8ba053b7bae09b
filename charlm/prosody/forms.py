"""The forms of regulated verse (近体诗), and the shape that any verse has."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise

from charlm.text.errors import CharlmError, shown
from charlm.text.script import to_simplified


@dataclass(frozen=True)
class Shape:
    name: str
    lengths: tuple[int, ...]  # of its lines or clauses
    marks: str  # after each of them
    facing: tuple[tuple[int, int], ...] = ()  # the pairs of lines that should be parallel

    @cached_property
    def size(self) -> int:
        return sum(self.lengths)

    @cached_property
    def starts(self) -> list[int]:
        return [0, *accumulate(self.lengths[:-1])]

    @cached_property
    def places(self) -> list[tuple[int, int]]:
        """The line and the position of each place."""
        return [(line, at) for line, length in enumerate(self.lengths) for at in range(length)]

    def split(self, characters: str) -> list[str]:
        return cut_into(characters, self.lengths)

    def punctuated(self, characters: str) -> list[str]:
        return [line + mark for line, mark in zip(self.split(characters), self.marks, strict=True)]


@dataclass(frozen=True)
class Form:
    name: str
    lines: int
    length: int  # characters in a line

    @property
    def size(self) -> int:
        return self.lines * self.length

    @property
    def ends(self) -> range:
        """The place of each line's last character."""
        return range(self.length - 1, self.size, self.length)

    def split(self, characters: str) -> list[str]:
        return self.shape.split(characters)

    @cached_property
    def shape(self) -> Shape:
        middle = tuple((line, line + 1) for line in range(2, self.lines - 2, 2))
        return Shape(
            self.name,
            (self.length,) * self.lines,
            "".join(map(mark_after, range(self.lines))),
            middle,
        )


# Those that can be written, in order of preference where a request fits several.
FORMS = {
    form.name: form
    for form in (Form("七绝", 4, 7), Form("五绝", 4, 5), Form("七律", 8, 7), Form("五律", 8, 5))
}
LONG_FORMS = {5: "五言排律", 7: "七言排律"}  # of ten lines or more
_BY_SHAPE = {(form.length,) * form.lines: form for form in FORMS.values()}
_OTHER_NAMES = {
    **{
        f"{n}言{long}": n + short
        for n in "五七"
        for long, short in (("绝句", "绝"), ("律诗", "律"), ("绝", "绝"), ("律", "律"))
    },
    **{f"{n}排": f"{n}言排律" for n in "五七"},
    **dict.fromkeys(("楹联", "春联", "对子"), "对联"),
}


def form_name(typed: str) -> str:
    """The usual spelling, as 五绝 is of 五言絕句."""
    plain = to_simplified(typed.strip("《》 \u3000"))
    return _OTHER_NAMES.get(plain, plain)


def unknown_form(name: str) -> CharlmError:
    return CharlmError(
        f"There is no form or tune {shown(name)}; `charlm forms` lists them.",
        f"没有 {shown(name)} 这种体裁或词牌；可用 charlm forms 查看。",
    )


def form_of(lines: Sequence[str]) -> Form | None:
    return _BY_SHAPE.get(tuple(map(len, lines)))


def any_form_of(lines: Sequence[str]) -> Form | None:
    """排律 too."""
    length, count = len(lines[0]), len(lines)
    if count >= 10 and count % 2 == 0 and length in LONG_FORMS and set(map(len, lines)) == {length}:
        return Form(LONG_FORMS[length], count, length)
    return form_of(lines)


def cut_into(characters: str, lengths: Sequence[int]) -> list[str]:
    return [characters[start:stop] for start, stop in pairwise([0, *accumulate(lengths)])]


def mark_after(line: int) -> str:
    return "，。"[line % 2]


def as_learnt(text: str) -> str:
    """With only the two marks that a poem model is sure to know."""
    return text.replace("、", "，").replace("；", "。")


def punctuate(lines: Sequence[str]) -> str:
    return "".join(line + mark_after(i) for i, line in enumerate(lines))
