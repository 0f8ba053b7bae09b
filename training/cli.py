"""`python -m training`. Each command imports what it needs, so that `--help` is quick."""

import re
from argparse import SUPPRESS, ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Literal, get_args, get_origin

from charlm.cli.console import Parser, note, path_argument, print_json, run
from charlm.model.config import Kind, Offers
from charlm.prosody.books import DATA
from charlm.text.errors import CharlmError, check_number, shown
from training.recipe import PRESETS, Recipe

if TYPE_CHECKING:
    from training.hub.publish import Publication


def _path(word: str) -> Path:
    return Path(path_argument(word))


def _fetch(options: Namespace) -> None:
    from training.fetch.book import fetch_book
    from training.fetch.corpora import GITHUB, fetch_novels, fetch_poems

    if corpus := {"poems": fetch_poems, "novels": fetch_novels}.get(options.what):
        corpus(options.out, options.source or GITHUB)
        print(options.out)
    elif re.match(r"https?://[\w\[]", options.what):
        print(fetch_book(options.what, options.out, check_number("--delay", options.delay, 0, 600)))
    else:
        raise CharlmError(
            f"fetch takes poems, novels or an http(s) address, not {shown(options.what)}."
        )


def _inspect(options: Namespace) -> None:
    from training.corpus.report import describe, details, summary
    from training.kinds import KINDS

    kind = KINDS[options.kind]
    corpus = kind.read(options.paths, options.encoding)
    kept = kind.distinct(
        kind.in_script(corpus.documents, Recipe().script if kind.chinese else None)
    )
    if not kept:
        raise CharlmError(
            f"There is no {options.kind} text in {', '.join(map(str, options.paths))}."
        )
    repeats = len(corpus.documents) - len(kept)
    found = details(corpus, repeats) | kind.details(corpus.documents)
    if options.json:
        print_json(found)
    else:
        print(summary(corpus, repeats), describe(found), sep="\n")


def _publication(options: Namespace, repo: str) -> "Publication":
    from training.hub.publish import Publication

    same = ("tag", "space", "private", "license", "test", "force", "dry_run")
    return Publication(repo, **{name: getattr(options, name) for name in same})


def _train(options: Namespace) -> None:
    from training.run.job import Job
    from training.run.train import train

    if not options.push and (options.tag or options.space or options.private):
        raise CharlmError("--tag, --space and --private need --push OWNER/NAME.")
    same = (
        "paths",
        "kind",
        "out",
        "preset",
        "base",
        "resume",
        "seed",
        "encoding",
        "data",
        "license",
        "test",
        "styles",
    )
    flags = {name: value for name, value in vars(options).items() if name in Recipe.model_fields}
    job = Job(flags=flags, **{name: getattr(options, name) for name in same})
    publication = _publication(options, options.push) if options.push else None
    if publication:
        repository, _ = publication.check(job.kind, job.settings().get("family", ""))
        note(
            f"The model will go to {options.push}, which is {repository.visibility(options.private)}."
        )
    if train(job):
        # Printed last, since a reader of the output that has left would end the command.
        print(job.out, *publication.publish(job.out) if publication else [], sep="\n")


def _eval(options: Namespace) -> None:
    from charlm.model.load import open_model
    from training.evaluation.compare import TestText, evaluate, overlap_notices, table

    models = [open_model(name) for name in options.models]
    if options.test:
        test = TestText.read(options.test, models[0].model.config.kind, options.encoding)
    else:
        test = TestText.held_back(models)
        note(f"Scoring on {test.name}.")
    results = evaluate(models, test)
    for notice in overlap_notices(results, test):
        note(notice)
    if not options.json:
        return print(table(results))
    for result in results:
        print_json(asdict(result))


def _publish(options: Namespace) -> None:
    print(*_publication(options, options.repo).publish(options.model), sep="\n")


def _deploy(options: Namespace) -> None:
    from training.hub.deploy import Deployment

    named = {"poem": options.poem_model, "novel": options.novel_model}
    same = {name: getattr(options, name) for name in ("hardware", "private", "force", "dry_run")}
    print(*Deployment(options.space, named, **same).deploy(), sep="\n")


def _point(options: Namespace) -> None:
    from training.hub.space import point_space

    print(point_space(options.space, options.model))


def _rhyme_book(options: Namespace) -> None:
    from training.tables import write_rhyme_books

    write_rhyme_books(options.paths, options.cilin, options.out)


def _tunes(options: Namespace) -> None:
    from training.tables import write_tunes

    write_tunes(options.cipu, options.ci, options.leave_out, options.out)


def _add_corpus(command: ArgumentParser) -> None:
    command.add_argument(
        "paths", nargs="+", type=_path, metavar="PATH", help="files, folders or tar archives"
    )
    command.add_argument("--kind", required=True, choices=get_args(Kind))
    command.add_argument("--encoding", help="default: UTF-8, UTF-16, GBK or Big5, whichever it is")


def _add_publishing(command: ArgumentParser) -> None:
    add = command.add_argument
    add(
        "--test",
        type=_path,
        metavar="FILE",
        help="score on it, and never publish over a better model",
    )
    add("--license", help="for the model card, such as mit or other:NAME (default: unknown)")
    add("--tag", help="tag the published commit")
    add("--space", metavar="OWNER/NAME", help="then point this Space at the new revision")
    add("--private", action="store_true", help="the repository must be private")
    add("--force", action="store_true", help="publish an n-gram, another kind or a worse model")


def _add_recipe(command: ArgumentParser) -> None:
    add = command.add_argument_group(
        "recipe (overrides the preset; defaults suit the corpus)"
    ).add_argument
    for name, field in Recipe.model_fields.items():
        flag = "--" + name.replace("_", "-")
        if name in Offers.model_fields:
            continue
        if field.annotation is bool:
            add(flag, action=BooleanOptionalAction, default=SUPPRESS, help=field.description)
        elif get_origin(field.annotation) is Literal:
            add(flag, choices=get_args(field.annotation), default=SUPPRESS, help=field.description)
        else:
            number = (get_args(field.annotation) or [field.annotation])[0]
            add(flag, type=number, metavar="N", default=SUPPRESS, help=field.description)  # type: ignore[arg-type]


def _parser() -> Parser:
    parser = Parser(
        prog="python -m training", description="Train, evaluate and publish charlm models."
    )
    command = parser.command

    add = command(
        "fetch", _fetch, "download a default corpus, or a book from its contents page"
    ).add_argument
    add("what", metavar="poems|novels|URL")
    add("--out", required=True, type=_path, metavar="DIR")
    add("--delay", type=float, default=1.0, help="seconds between a site's pages (%(default)s)")
    add("--source", metavar="URL", help="a mirror of raw.githubusercontent.com")

    _add_corpus(command("inspect", _inspect, "show how a corpus is read", json=True))

    train = command("train", _train, "train a model, or fine-tune one")
    _add_corpus(train)
    add = train.add_argument
    add(
        "--out",
        required=True,
        type=_path,
        metavar="DIR",
        help="the run's folder, which is then a MODEL",
    )
    add("--preset", type=path_argument, metavar="NAME|FILE", help=", ".join(PRESETS))
    add("--from", dest="base", type=path_argument, metavar="MODEL", help="fine-tune this model")
    add("--resume", action="store_true", help="go on with the run in DIR")
    add(
        "--style",
        dest="styles",
        action="append",
        metavar="NAME",
        help="the public name of a novel's style, once for each PATH (default: the book's title)",
    )
    add("--seed", type=int, metavar="S", help="default: 0")
    add("--data", default="", metavar="TEXT", help="for the model card: the corpus and its licence")
    add("--push", metavar="OWNER/NAME", help="publish at the end; the token is checked first")
    _add_publishing(train)
    _add_recipe(train)
    train.set_defaults(dry_run=False)

    add = command("eval", _eval, "score models on a test text", json=True).add_argument
    add("models", nargs="+", type=path_argument, metavar="MODEL")
    add("--test", type=_path, metavar="PATH", help="default: the text that the run held back")
    add("--encoding")

    publish = command("publish", _publish, "send a checkpoint to the Hub as one commit")
    publish.add_argument("model", type=path_argument, metavar="MODEL")
    publish.add_argument("--repo", required=True, metavar="OWNER/NAME")
    publish.add_argument("--dry-run", action="store_true", help="show the plan and change nothing")
    _add_publishing(publish)

    add = command("deploy", _deploy, "create or update a Space that serves the page").add_argument
    add("space", metavar="OWNER/NAME")
    add(
        "--hardware",
        metavar="H",
        help="default: a Space keeps its own, and a new one gets zero-a10g, which is free",
    )
    for kind in ("poem", "novel"):
        add(
            f"--{kind}-model",
            metavar="OWNER/NAME",
            help="default: the Space's own, or the bundled one",
        )
    add("--private", action="store_true", help="the Space must be private")
    add("--force", action="store_true", help="replace another app")
    add("--dry-run", action="store_true", help="show the plan and change nothing")

    add = command("point", _point, "make a Space load a published revision").add_argument
    add("space", metavar="OWNER/SPACE")
    add("model", metavar="OWNER/NAME[@REVISION]")

    add = command(
        "rhyme-book", _rhyme_book, "make the rhyme books from traditional poems"
    ).add_argument
    add("paths", nargs="+", type=_path, metavar="PATH")
    add("--cilin", type=_path, metavar="TABLE", help="make 词林正韵 too, from char, bu and tone")
    add("--out", type=_path, default=DATA, metavar="DIR")

    add = command(
        "tunes", _tunes, "make the table of tunes from a 词谱 and a corpus of 词"
    ).add_argument
    columns = "tune, aliases, variant, description, tones, clause_lengths, stanza_starts"
    add("cipu", type=_path, metavar="CIPU", help=f"{columns}, rhyme_groups, marked, example")
    add("ci", type=_path, metavar="CI", help="tune, content")
    add("--leave-out", type=_path, metavar="FILE", help="do not count the 词 that it holds")
    add("--out", type=_path, default=DATA, metavar="DIR")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    return run(_parser(), arguments)
