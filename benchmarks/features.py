"""Milliseconds for every feature through Python, HTTP and the command line, small and large.

python -m benchmarks.features NOVEL.txt     any long prose, for the openings
"""

import subprocess
import sys
from pathlib import Path
from typing import Any

import charlm
from benchmarks.server import serving
from benchmarks.timing import seconds
from benchmarks.visitor import Visitor
from charlm.model.source import configured
from charlm.prosody.forms import FORMS

Options = dict[str, Any]
POEM = "风急天高猿啸哀，渚清沙白鸟飞回。无边落木萧萧下，不尽长江滚滚来。"
CI = "一曲新词酒一杯，去年天气旧亭台。夕阳西下几时回？无可奈何花落去，似曾相识燕归来。小园香径独徘徊。"
STEERING: dict[str, Options] = {
    "opening": {"opening": "孤舟"},
    "acrostic": {"acrostic": "山高水长"},
    "theme": {"theme": "雪夜访友不遇"},
    "rhyme": {"rhyme": "三江"},
    "template": {"template": "□□□月"},
    "free": {"free": True},
    "traditional": {"script": "traditional"},
    "all at once": {"acrostic": "山高水長", "theme": "雪夜", "rhyme": "三江", "template": "□□□月"},
}
MODELS = {kind: charlm.load(configured(kind)) for kind in ("poem", "novel")}


def in_python(command: str, options: Options, seed: int) -> object:
    match command:
        case "poem":
            return charlm.write_poem(MODELS["poem"], seed=seed, **options)
        case "couplet":
            return charlm.write_couplet(MODELS["poem"], seed=seed, **options)
        case "novel" if "branches" in options:
            return charlm.branch_novel(MODELS["novel"], seed=seed, **options)
        case "novel":
            return "".join(charlm.continue_novel(MODELS["novel"], seed=seed, **options))
        case "next":
            return charlm.next_tokens(MODELS["novel"], **options)
        case "mend":
            return charlm.mend_poem(MODELS["poem"], options["poem"])
        case "suggest":
            return charlm.suggest_characters(MODELS["poem"], options["poem"])
    return charlm.check_poem(options["poem"])


def over_http(url: str, command: str, options: Options, seed: int) -> object:
    if command == "next":  # the page's own view of it
        return Visitor(url).use(
            "inside-text", {"inside-text": options["text"], "inside-model": "novel"}
        )
    return Visitor(url).call("branches" if "branches" in options else command, seed=seed, **options)


def python(*words: str) -> float:
    return seconds(
        lambda _: subprocess.run([sys.executable, *words], capture_output=True, check=True), 3
    )


def arguments(options: Options) -> list[str]:
    return [
        value
        if name in ("opening", "poem", "text", "first")
        else f"--{name}" + f"={value}" * (value is not True)
        for name, value in options.items()
    ]


def steering() -> None:
    print("Each kind of steering, as a multiple of a plain poem of its form")
    for form in FORMS:
        plain, *steered = (
            seconds(lambda s: in_python("poem", {"form": form, **options}, s), 3)  # noqa: B023
            for options in ({}, *STEERING.values())
        )
        ratios = (f"{name} {t / plain:.2f}" for name, t in zip(STEERING, steered, strict=True))
        print(f"{form} {plain * 1e3:.0f} ms: {', '.join(ratios)}")


def interfaces(url: str, prose: str) -> None:
    cases: list[tuple[str, str, Options]] = [
        ("poem", "七绝", {}),
        (
            "poem",
            "七律, steered, 128 candidates",
            {"form": "七律", "candidates": 128, **STEERING["all at once"]},
        ),
        ("poem", "a 词 of 95 characters", {"form": "水调歌头"}),
        ("couplet", "7 characters", {"first": POEM[16:23]}),
        ("novel", "300 characters", {"opening": prose[-20:]}),
        (
            "novel",
            "5,000 after 20,000, heading",
            {"opening": prose, "length": 5000, "heading": True},
        ),
        ("novel", "50 characters", {"opening": prose[-200:], "length": 50}),
        ("novel", "three branches of 50", {"opening": prose[-200:], "branches": 3}),
        ("check", "a 七绝", {"poem": POEM}),
        ("check", "2,000 characters", {"poem": POEM * 62}),
        ("check", "a 词 with no title", {"poem": CI}),
        (
            "mend",
            "a 七绝 with two faults",
            {"poem": POEM.replace("天高", "天远").replace("来", "流")},
        ),
        ("suggest", "one blank in a 七绝", {"poem": POEM.replace("沙", "□")}),
        ("next", "after 20 characters", {"text": prose[-20:]}),
        ("next", "after 20,000", {"text": prose}),
    ]
    print("| Feature | Python | HTTP | Command |\n|---|---|---|---|")
    for command, size, options in cases:
        times = (
            seconds(lambda s: in_python(command, options, s), 3),  # noqa: B023
            seconds(lambda s: over_http(url, command, options, s), 3),  # noqa: B023
            python("-m", "charlm", command, *arguments(options)),
        )
        print(f"| `{command}`: {size} |", *(f"{t * 1e3:,.0f} |" for t in times))
    print(f"charlm --help: {python('-m', 'charlm', '--help') * 1e3:,.0f}")


if __name__ == "__main__":
    steering()
    with serving() as (address, *_):
        interfaces(address, Path(sys.argv[1]).read_text("utf-8")[-20_000:])
