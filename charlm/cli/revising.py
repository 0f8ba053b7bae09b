"""`check`, `mend` and `suggest`."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable

from charlm.cli.console import (
    Parser,
    language,
    note,
    note_error,
    print_json,
    say,
)
from charlm.cli.options import add_model, add_rhyme_book, picked
from charlm.model.load import load
from charlm.model.source import configured
from charlm.poem.mend import mend_poem
from charlm.poem.suggest import SUGGESTED, suggest_characters
from charlm.prosody.checker import check_poem
from charlm.prosody.separating import separate_poems
from charlm.text.errors import CharlmError
from charlm.text.files import decode_text
from charlm.text.said import Said, chinese, in_language

MAX_INPUT_BYTES = 50_000_000


def _for_each_poem(options: Namespace, handle: Callable[[str], None]) -> None:
    """A poem that is refused does not cost the others their answers."""
    poems = [options.poem] if options.poem is not None else _poems_from_stdin()
    if not poems:
        raise CharlmError(
            "There is no poem to check: give one, or pipe some in.",
            "没有可检查的诗：请写在命令后，或从标准输入送入。",
        )
    if len(poems) == 1:
        return handle(poems[0])
    refused = []
    for number, poem in enumerate(poems, 1):
        try:
            handle(poem)
        except CharlmError as error:
            refused.append(
                Said(f"Poem {number}: {error}", f"第 {number} 首：{chinese(error.message)}")
            )
        else:
            print(end="\n" * (number < len(poems) and not options.json))
    for message in refused[:-1]:
        note_error(message)
    if refused:
        raise CharlmError(refused[-1])


def _poems_from_stdin() -> list[str]:
    content = sys.stdin.buffer.read(MAX_INPUT_BYTES + 1)
    if len(content) > MAX_INPUT_BYTES:
        limit = f"{MAX_INPUT_BYTES // 10**6} MB"
        raise CharlmError(
            f"The input is over the limit of {limit}.", f"输入超过了 {limit} 的上限。"
        )
    return list(separate_poems(decode_text(content, "The input").text.splitlines()))


def _check(options: Namespace) -> None:
    mendable = []

    def check(poem: str) -> None:
        verdict = check_poem(poem, **picked(options, "form", "rhyme_book"))
        mendable.append(bool(verdict.faults and verdict.kind))
        if options.json:
            return print_json(verdict.to_dict())
        print(*(in_language(line, language()) for line in verdict.explain()), sep="\n")

    _for_each_poem(options, check)
    if any(mendable) and not options.json:
        print(
            say(
                "`charlm mend` proposes the fewest changes that pass.",
                "可用 charlm mend 以最少的改动使之合律。",
            )
        )


def _mend(options: Namespace) -> None:
    model = load(options.model or configured("poem"))

    def mend(poem: str) -> None:
        mended = mend_poem(model, poem, **picked(options, "form", "rhyme_book"))
        for notice in mended.notices:
            note(notice)
        if options.json:
            return print_json(mended.to_dict())
        print(mended.text, flush=True)
        for change in mended.changes:
            note(change.message)
        for other in mended.alternatives:
            note(say("Or: ", "或：") + " ".join(other.split()))

    _for_each_poem(options, mend)


def _suggest(options: Namespace) -> None:
    model = load(options.model or configured("poem"))

    def suggest(poem: str) -> None:
        for found in suggest_characters(
            model, poem, **picked(options, "form", "rhyme_book", "limit")
        ):
            if options.json:
                print_json(found.to_dict())
            else:
                print(in_language(found.message, language()))

    _for_each_poem(options, suggest)


def add_commands(parser: Parser) -> None:
    def command(name: str, action: Callable[[Namespace], None], summary: str) -> ArgumentParser:
        added = parser.command(name, action, summary, json=True)
        added.add_argument(
            "poem",
            nargs="?",
            metavar="TEXT",
            help=say("default: poems from standard input", "不写则从标准输入读取"),
        )
        added.add_argument(
            "--form",
            help=say(
                "七绝, 对联, a tune or the like (default: told from the text)",
                "七绝、对联、词牌等（默认自动识别）",
            ),
        )
        add_rhyme_book(added)
        return added

    command(
        "check",
        _check,
        say("check a 诗, a 词 or a couplet against its rules", "检查诗、词或对联的格律"),
    )
    add_model(
        command(
            "mend",
            _mend,
            say("make the fewest changes that let a draft pass", "以最少的改动使草稿合律"),
        ),
        "poem",
    )
    suggest = command(
        "suggest", _suggest, say("rank the characters that fit each □", "为每个 □ 推荐合适的字")
    )
    suggest.add_argument(
        "--limit",
        type=int,
        default=SUGGESTED,
        metavar="N",
        help=say("for each (%(default)s)", "每处的个数（%(default)s）"),
    )
    add_model(suggest, "poem")
