"""`rhyme` and `forms`."""

from argparse import Namespace
from itertools import groupby

from charlm.cli.console import Parser, language, note, print_json, say
from charlm.cli.options import add_rhyme_book
from charlm.prosody.meters import CI
from charlm.prosody.reference import describe_form, look_up_rhyme
from charlm.text.said import in_language


def _rhyme(options: Namespace) -> None:
    for rhyme in look_up_rhyme(options.name, rhyme_book=options.rhyme_book):
        if options.json:
            print_json(rhyme.to_dict())
            continue
        print(rhyme.rhyme_book, rhyme.group, rhyme.tone + say(" (rare)", "（少见）") * rhyme.rare)
        for listed in filter(None, (rhyme.characters, rhyme.words)):
            print(" ", *listed)


def _forms(options: Namespace) -> None:
    patterns = describe_form(options.name)
    if options.json:
        for pattern in patterns:
            print_json(pattern.to_dict())
    elif not options.name:
        for is_tune, alike in groupby(patterns, key=lambda pattern: pattern.kind == CI):
            print(
                say("Tunes, the commonest first:", "词牌（按常用程度）：")
                if is_tune
                else say("Forms:", "体裁：")
            )
            print(" ", *(pattern.form for pattern in alike))
    else:
        for pattern in patterns:
            size = say(f"{pattern.size} characters", f"{pattern.size} 字") * bool(pattern.size)
            facts = (pattern.form, in_language(pattern.name, language()), size)
            print(
                " · ".join(filter(None, facts)),
                *pattern.stanzas or [in_language(pattern.rules, language())],
                sep="\n  ",
            )
        if aliases := patterns[0].aliases:
            print(say("Also called: ", "别名：") + "、".join(aliases))
        if patterns[0].stanzas:
            note(say("中 is either tone, and 。 follows a rhyme.", "“中”可平可仄，句号处押韵。"))


def add_commands(parser: Parser) -> None:
    rhyme = parser.command(
        "rhyme",
        _rhyme,
        say("look up a character, or list a rhyme group", "查一个字的韵，或列出一个韵部"),
        json=True,
    )
    rhyme.add_argument("name", metavar="CHARACTER|GROUP")
    add_rhyme_book(rhyme)
    forms = parser.command(
        "forms",
        _forms,
        say("list the forms and tunes, or show one's pattern", "列出体裁和词牌，或显示其格式"),
        json=True,
    )
    forms.add_argument("name", nargs="?", default="", metavar="NAME")
