"""The commands and their options."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from charlm import __version__
from charlm.cli.console import Parser, note, path_argument, print_json, run
from charlm.cli.install import install_train_extra
from charlm.decode.sampler import MAX_SEED, Sampling, choose_seed
from charlm.model.checkpoint import read_config
from charlm.model.config import FORMAT_VERSION
from charlm.model.load import load, open_model
from charlm.model.source import configured
from charlm.novel.write import LENGTH, continue_novel
from charlm.poem.write import CANDIDATES, POEM_SAMPLING, write_poem
from charlm.predict import SHOWN, next_tokens
from charlm.prosody.checker import check_poem
from charlm.prosody.forms import FORMS
from charlm.prosody.pasted import separate_poems
from charlm.text.errors import CharlmError, check_whole
from charlm.text.files import decode_text
from charlm.text.script import SCRIPTS

MAX_COUNT = 100_000
MAX_INPUT_BYTES = 50_000_000
_SAMPLING = ("temperature", "top_k", "top_p", "penalty")


def _pick(options: Namespace, *names: str) -> dict[str, Any]:
    return {name: getattr(options, name) for name in names}


def _seeds(options: Namespace) -> range:
    first, count = choose_seed(options.seed), check_whole("count", options.count, 1, MAX_COUNT)
    check_whole("The last seed", first + count - 1, 0, MAX_SEED)
    return range(first, first + count)


def _poem(options: Namespace) -> None:
    seeds, model = _seeds(options), load(options.model or configured("poem"))
    steering = ("form", "acrostic", "theme", "rhyme", "template", "free", "script", "candidates")
    for seed in seeds:
        poem = write_poem(
            model, options.opening, seed=seed, **_pick(options, *steering, *_SAMPLING)
        )
        for notice in poem.notices:
            note(notice)
        if options.json:
            print_json(poem.to_dict())
            continue
        if seed != seeds[0]:
            print()
        print(poem.text.replace("。", "。\n"), end="", flush=True)
        if options.runners_up:
            print("", *poem.runners_up, sep="\n", flush=True)
        note(" · ".join(filter(None, [poem.theme, poem.form, poem.rhyme, f"seed {seed}"])))


def _novel(options: Namespace) -> None:
    seeds, model = _seeds(options), load(options.model or configured("novel"))
    settings = _pick(options, "length", "style", "heading", "script", *_SAMPLING)
    for seed in seeds:
        continuation = continue_novel(model, options.opening, seed=seed, **settings)
        for notice in continuation.notices:
            note(notice)
        if options.json:
            list(continuation)
            print_json(continuation.to_dict())
            continue
        print("\n" * (seed != seeds[0]) + options.opening, end="")
        for piece in continuation:
            print(piece, end="", flush=True)
        print(flush=True)
        note(f"seed {seed}")


def _next(options: Namespace) -> None:
    model = load(options.model or configured("novel"))
    predictions = next_tokens(model, options.text, **_pick(options, "limit", *_SAMPLING))
    if not options.json:
        print(
            "probability  sampled"
            + "    count" * (model.config.architecture.family == "ngram")
            + "  token"
        )
    for p in predictions:
        if options.json:
            print_json(p.to_dict())
        else:
            count = "" if p.count is None else f"{p.count:9,}"
            token = repr(p.token) if p.token.isspace() or not p.token.isprintable() else p.token
            print(f"{p.probability:11.4f}{p.sampled:9.4f}{count}  {token}")


def _check(options: Namespace) -> None:
    poems = [options.poem] if options.poem is not None else _poems_from_stdin()
    if not poems:
        raise CharlmError("There is no poem to check: give one, or pipe some in.")
    for i, poem in enumerate(poems):
        verdict = check_poem(poem)
        if options.json:
            print_json(verdict.to_dict())
        else:
            print("\n" * (i > 0) + "\n".join(verdict.explain()))


def _poems_from_stdin() -> list[str]:
    content = sys.stdin.buffer.read(MAX_INPUT_BYTES + 1)
    if len(content) > MAX_INPUT_BYTES:
        raise CharlmError(f"The input is over the limit of {MAX_INPUT_BYTES // 10**6} MB.")
    return list(separate_poems(decode_text(content, "The input").text.splitlines()))


def _serve(options: Namespace) -> None:
    from charlm.ui import serve

    serve(options.poem_model, options.novel_model, options.host, options.port, options.root_path)


def _upgrade(options: Namespace) -> None:
    folder = Path(options.folder)
    if read_config(folder, options.folder)[1] < FORMAT_VERSION:
        open_model(folder).checkpoint.save(folder)
    note(f"{folder} is in format {FORMAT_VERSION}.")


def _add_model_options(command: ArgumentParser, kind: str, seeded: bool = True) -> None:
    defaults = POEM_SAMPLING if kind == "poem" else Sampling()
    add = command.add_argument
    add(
        "--model",
        type=path_argument,
        help=f"poem, novel, a folder or owner/name[@revision] (default: {kind})",
    )
    add(
        "--temperature",
        type=float,
        default=defaults.temperature,
        metavar="T",
        help="0 is greedy (%(default)s)",
    )
    add("--top-k", type=int, default=defaults.top_k, metavar="K", help="0 is off (%(default)s)")
    add("--top-p", type=float, default=defaults.top_p, metavar="P", help="1 is off (%(default)s)")
    add(
        "--penalty",
        type=float,
        default=defaults.penalty,
        metavar="R",
        help="on repeats; 1 is off (%(default)s)",
    )
    if seeded:
        add("--script", choices=SCRIPTS, help="of the output (default: as you typed)")
        add("--seed", type=int, metavar="S", help="the same seed gives the same text")
        add("--count", type=int, default=1, metavar="N", help="how many, with seeds S, S+1, ...")


def _parser() -> Parser:
    parser = Parser(prog="charlm", description="Write classical Chinese poems and continue novels.")
    parser.add_argument("--version", action="version", version=__version__)
    command = parser.command

    serve = command("serve", _serve, "serve the page")
    serve.add_argument("--host", help="default: GRADIO_SERVER_NAME, or 127.0.0.1")
    serve.add_argument("--port", type=int, help="default: GRADIO_SERVER_PORT, or 7860")
    serve.add_argument(
        "--root-path", metavar="PATH", help="the subpath that a proxy serves it under"
    )
    serve.add_argument("--poem-model", type=path_argument, metavar="MODEL")
    serve.add_argument("--novel-model", type=path_argument, metavar="MODEL")

    poem = command("poem", _poem, "write a regulated poem", json=True)
    add = poem.add_argument
    add("opening", nargs="?", default="", help="the poem's first characters")
    add("--form", metavar="|".join(FORMS), help="default: the first of these that fits")
    add("--acrostic", default="", metavar="HEADS", help="藏头: the first character of each line")
    add("--theme", default="", metavar="WORDS", help="a few words or a title")
    add("--rhyme", default="", metavar="GROUP", help="a 平水韵 group (一东), or a character in it")
    add("--template", default="", metavar="TEXT", help="a poem with □ or ? for what to write")
    add("--free", action="store_true", help="keep the shape, and drop tone and rhyme")
    add(
        "--candidates",
        type=int,
        default=CANDIDATES,
        metavar="N",
        help="to choose from (%(default)s)",
    )
    add("--runners-up", action="store_true", help="print the next best candidates too")
    _add_model_options(poem, "poem")

    novel = command(
        "novel", _novel, "continue a novel, or sample a line from a lines model", json=True
    )
    add = novel.add_argument
    add("opening", nargs="?", default="", help="the text to go on from")
    add("--length", type=int, default=LENGTH, metavar="N", help="in characters (%(default)s)")
    add("--style", metavar="BOOK", help="one of the books that the model learnt from")
    add("--heading", action="store_true", help="open a new chapter with a 回目")
    _add_model_options(novel, "novel")

    after = command("next", _next, "show the probabilities of the next token", json=True)
    after.add_argument("text", nargs="?", default="")
    after.add_argument("--limit", type=int, default=SHOWN, metavar="N", help="rows (%(default)s)")
    _add_model_options(after, "novel", seeded=False)

    check = command("check", _check, "check poems against 平仄 and 平水韵", json=True)
    check.add_argument("poem", nargs="?", help="default: poems from standard input")

    upgrade = command("upgrade", _upgrade, "bring a checkpoint folder to today's format, in place")
    upgrade.add_argument("folder", type=path_argument)
    command(
        "install-train",
        lambda _: install_train_extra(),
        "install torch and all that training needs",
    )
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    return run(_parser(), arguments)
