"""`poem`, `couplet`, `novel` and `next`."""

from argparse import ArgumentParser, Namespace

from charlm.cli.console import Parser, note, print_json, say
from charlm.cli.options import SAMPLING, add_model, add_rhyme_book, add_sampling, picked
from charlm.decode.sampler import MAX_SEED, Sampling, choose_seed
from charlm.model.load import load
from charlm.model.source import configured
from charlm.novel.branches import BRANCH_LENGTH, Branch, branch_novel
from charlm.novel.write import LENGTH, continue_novel
from charlm.poem import couplet
from charlm.poem.write import CANDIDATES, POEM_SAMPLING, write_poem
from charlm.predict import SHOWN, next_tokens
from charlm.prosody.forms import FORMS
from charlm.text.errors import check_whole
from charlm.text.script import SCRIPTS

MAX_COUNT = 100_000


def _seed(seed: int) -> str:
    return say(f"seed {seed}", f"种子 {seed}")


def _seeds(options: Namespace) -> range:
    first, count = choose_seed(options.seed), check_whole("count", options.count, 1, MAX_COUNT)
    check_whole("The last seed", first + count - 1, 0, MAX_SEED)
    return range(first, first + count)


def _poem(options: Namespace) -> None:
    seeds, model = _seeds(options), load(options.model or configured("poem"))
    steering = (
        "form",
        "acrostic",
        "theme",
        "rhyme",
        "rhyme_book",
        "template",
        "free",
        "script",
        "candidates",
    )
    for seed in seeds:
        poem = write_poem(
            model, options.opening, seed=seed, **picked(options, *steering, *SAMPLING)
        )
        for notice in poem.notices:
            note(notice)
        if options.json:
            print_json(poem.to_dict())
            continue
        if seed != seeds[0]:
            print()
        rows = poem.text.replace("。", "。 ").split() if poem.form in FORMS else poem.stanzas
        print(*rows, sep="\n", flush=True)
        if options.runners_up:
            print("", *poem.runners_up, sep="\n", flush=True)
        note(" · ".join(filter(None, [poem.theme, poem.form, poem.rhyme, _seed(seed)])))


def _couplet(options: Namespace) -> None:
    seeds, model = _seeds(options), load(options.model or configured("poem"))
    settings = picked(options, "acrostic", "theme", "rhyme_book", "script", "candidates", *SAMPLING)
    for seed in seeds:
        written = couplet.write_couplet(model, options.first, seed=seed, **settings)
        for notice in written.notices:
            note(notice)
        if options.json:
            print_json(written.to_dict())
            continue
        print("\n" * (seed != seeds[0]) + written.first, written.second, sep="\n", flush=True)
        for other in written.runners_up:
            note(say("Or: ", "或：") + other)
        note(_seed(seed))


def _novel(options: Namespace) -> None:
    seeds, model = _seeds(options), load(options.model or configured("novel"))
    settings = picked(options, "style", "script", *SAMPLING)
    if options.length is not None:
        settings["length"] = options.length
    for seed in seeds:
        if options.branches is not None:
            _print_branches(
                options,
                branch_novel(
                    model, options.opening, branches=options.branches, seed=seed, **settings
                ),
            )
            continue
        continuation = continue_novel(
            model, options.opening, heading=options.heading, seed=seed, **settings
        )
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
        note(_seed(seed))


def _print_branches(options: Namespace, branches: list[Branch]) -> None:
    for notice in branches[0].notices:
        note(notice)
    for number, branch in enumerate(branches, 1):
        if options.json:
            print_json(branch.to_dict())
        else:
            print(f"{number}. {branch.text.strip()}", flush=True)
    if not options.json:
        note(_seed(branches[0].seed))


def _next(options: Namespace) -> None:
    model = load(options.model or configured("novel"))
    predictions = next_tokens(model, options.text, **picked(options, "limit", *SAMPLING))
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


def _add_seeded(command: ArgumentParser, kind: str, defaults: Sampling) -> None:
    add_model(command, kind)
    add_sampling(command, defaults)
    add = command.add_argument
    add(
        "--script",
        choices=SCRIPTS,
        help=say("of the output (default: as you typed)", "输出简体或繁体（默认随输入）"),
    )
    add(
        "--seed",
        type=int,
        metavar="S",
        help=say("the same seed gives the same text", "种子相同，结果就相同"),
    )
    add(
        "--count",
        type=int,
        default=1,
        metavar="N",
        help=say("how many, with seeds S, S+1, ...", "篇数，种子依次为 S、S+1…"),
    )


def _add_verse(command: ArgumentParser, candidates: int) -> None:
    command.add_argument(
        "--theme",
        default="",
        metavar="WORDS",
        help=say("a few words or a title", "主题：几个字或一个题目"),
    )
    add_rhyme_book(command)
    command.add_argument(
        "--candidates",
        type=int,
        default=candidates,
        metavar="N",
        help=say("to choose from (%(default)s)", "候选数（%(default)s）"),
    )
    _add_seeded(command, "poem", POEM_SAMPLING)


def add_commands(parser: Parser) -> None:
    poem = parser.command(
        "poem", _poem, say("write a regulated poem or a 词", "作近体诗或填词"), json=True
    )
    add = poem.add_argument
    add("opening", nargs="?", default="", help=say("the poem's first characters", "开头的字"))
    add(
        "--form",
        metavar="|".join([*FORMS, "TUNE"]),
        help=say("default: the first of these that fits", "体裁或词牌（默认取第一个合适的）"),
    )
    add(
        "--acrostic",
        default="",
        metavar="HEADS",
        help=say("藏头: the first character of each line", "藏头：每句的第一个字"),
    )
    add(
        "--rhyme",
        default="",
        metavar="GROUP",
        help=say("a rhyme group (一东), or a character in it", "韵部（如一东），或其中的一个字"),
    )
    add(
        "--template",
        default="",
        metavar="TEXT",
        help=say("a poem with □ or ? for what to write", "填空：空处写 □ 或 ?"),
    )
    add(
        "--free",
        action="store_true",
        help=say("keep the shape, and drop tone and rhyme", "只守字数，不拘平仄和韵"),
    )
    add(
        "--runners-up",
        action="store_true",
        help=say("print the next best candidates too", "也列出备选"),
    )
    _add_verse(poem, CANDIDATES)

    summary = say("answer a first line, or write a whole 对联", "对下联，或作一副对联")
    pair = parser.command("couplet", _couplet, summary, json=True)
    pair.add_argument("first", nargs="?", default="", help=say("the first line (上联)", "上联"))
    pair.add_argument(
        "--acrostic",
        default="",
        metavar="TWO",
        help=say("the first character of each line", "上下联的第一个字"),
    )
    _add_verse(pair, couplet.CANDIDATES)

    summary = say(
        "continue a novel, or sample a line from a lines model", "续写小说，或用 lines 模型写一句"
    )
    novel = parser.command("novel", _novel, summary, json=True)
    add = novel.add_argument
    add("opening", nargs="?", default="", help=say("the text to go on from", "开头"))
    add(
        "--length",
        type=int,
        metavar="N",
        help=say(
            f"in characters ({LENGTH}; {BRANCH_LENGTH} for a branch)",
            f"字数（{LENGTH}；分支为 {BRANCH_LENGTH}）",
        ),
    )
    add(
        "--style",
        metavar="BOOK",
        help=say("one of the books that the model learnt from", "文风：模型读过的一本书"),
    )
    add = novel.add_mutually_exclusive_group().add_argument
    add(
        "--branches",
        type=int,
        metavar="N",
        help=say("print N short continuations that differ", "写 N 段不同的续文供挑选"),
    )
    add(
        "--heading",
        action="store_true",
        help=say("open a new chapter with a 回目", "另起一回，并拟回目"),
    )
    _add_seeded(novel, "novel", Sampling())

    after = parser.command(
        "next",
        _next,
        say("show the probabilities of the next token", "列出下一个字的概率"),
        json=True,
    )
    after.add_argument("text", nargs="?", default="")
    after.add_argument(
        "--limit",
        type=int,
        default=SHOWN,
        metavar="N",
        help=say("rows (%(default)s)", "行数（%(default)s）"),
    )
    add_model(after, "novel")
    add_sampling(after, Sampling())
