"""How both command lines read arguments, print, and fail."""

import argparse
import io
import json
import locale
import logging
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stderr
from functools import cached_property
from typing import Any, NoReturn, TextIO

from charlm.text.errors import CharlmError
from charlm.text.extra import needing_train_extra
from charlm.text.said import Said, chinese, in_language


class Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_abbrev=False, **options)

    @cached_property
    def _commands(self) -> "argparse._SubParsersAction[Parser]":
        return self.add_subparsers(required=True, metavar="COMMAND")

    def command(
        self,
        name: str,
        action: Callable[[argparse.Namespace], None],
        summary: str,
        json: bool = False,
    ) -> "Parser":
        added = self._commands.add_parser(name, help=summary, description=summary)
        added.set_defaults(run=action)
        if json:
            added.add_argument(
                "--json",
                action="store_true",
                help=say("print one JSON object a line", "每行输出一个 JSON 对象"),
            )
        return added

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {message} (see {self.prog} --help)\n")


class _ToStderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


def language() -> str:
    """By the locale. Windows sets none of its variables."""
    named = (os.environ.get(name) for name in ("LC_ALL", "LC_MESSAGES", "LANG"))
    chosen = next(filter(None, named), None) or locale.getlocale()[0] or ""
    return "zh" if chosen.lower().startswith(("zh", "chinese")) else "en"


def say(english: str, chinese: str) -> str:
    return chinese if language() == "zh" else english


def note(text: str) -> None:
    print(in_language(text, language()), file=sys.stderr)


def note_error(message: str) -> None:
    note(Said(f"error: {message}", f"错误：{chinese(message)}"))


def print_json(record: object) -> None:
    print(json.dumps(record, ensure_ascii=False), flush=True)


class _Unheeded:
    """Standard error. Work goes on when its reader has left, as in `train … 2>&1 | head`."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        try:
            self._stream.write(text)
            self._stream.flush()
        except BrokenPipeError:
            _discard(self._stream)
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def _discard(stream: TextIO) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _prepare_streams() -> None:
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:  # it was closed, as by <&-
            setattr(sys, name, open(os.devnull, "r" if name == "stdin" else "w"))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # GBK lacks a few rare characters, and ASCII or Latin-1 lacks them all.
            chinese = "诗詩".encode(stream.encoding, errors="ignore")
            stream.reconfigure(encoding=stream.encoding if chinese else "utf-8", errors="replace")


def run(parser: Parser, arguments: Sequence[str] | None) -> int:
    """Call the chosen command's `run`, and give the exit status."""
    _prepare_streams()
    for name in ("charlm", "training"):
        logging.getLogger(name).handlers = [_ToStderr()]
        logging.getLogger(name).setLevel(logging.INFO)
        logging.getLogger(name).propagate = False
    # A C locale hands over UTF-8 arguments as undecoded bytes.
    words = [
        word.encode(errors="surrogateescape").decode(errors="surrogateescape")
        for word in (sys.argv[1:] if arguments is None else arguments)
    ]
    with redirect_stderr(_Unheeded(sys.stderr)):
        return _status_of(parser.parse_args(words))


def _status_of(options: argparse.Namespace) -> int:
    """Turns what a user can mend into one line."""
    try:
        with needing_train_extra("This command"):
            options.run(options)
        sys.stdout.flush()
    except BrokenPipeError:  # as in `charlm novel | head`
        _discard(sys.stdout)
    except CharlmError as error:
        note_error(error.message)
        return 1
    except OSError as error:
        note(
            f"error: {error.strerror or error}" + (f": {error.filename}" if error.filename else ".")
        )
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def path_argument(word: str) -> str:
    """A file's name as the system spells it, which `run` may have decoded as UTF-8."""
    try:
        os.fsencode(word)
    except UnicodeEncodeError:
        return os.fsdecode(word.encode())
    return word
