"""Options that several commands have."""

from argparse import ArgumentParser, Namespace
from typing import Any

from charlm.cli.console import path_argument, say
from charlm.decode.sampler import Sampling
from charlm.prosody.books import BOOKS

SAMPLING = ("temperature", "top_k", "top_p", "penalty")


def picked(options: Namespace, *names: str) -> dict[str, Any]:
    return {name: getattr(options, name) for name in names}


def add_model(command: ArgumentParser, kind: str) -> None:
    meaning = say(
        f"poem, novel, a folder or owner/name[@revision] (default: {kind})",
        f"poem、novel、文件夹或 owner/name[@revision]（默认 {kind}）",
    )
    command.add_argument("--model", type=path_argument, help=meaning)


def add_rhyme_book(command: ArgumentParser) -> None:
    meaning = say("default: 平水韵, and 词林正韵 for a 词", "默认诗用平水韵，词用词林正韵")
    command.add_argument("--rhyme-book", metavar="|".join(BOOKS), help=meaning)


def add_sampling(command: ArgumentParser, defaults: Sampling) -> None:
    for name, sort, letter, meaning in (
        ("temperature", float, "T", say("0 is greedy", "温度，0 为只取最可能的字")),
        ("top_k", int, "K", say("0 is off", "0 为不限")),
        ("top_p", float, "P", say("1 is off", "1 为不限")),
        ("penalty", float, "R", say("on repeats; 1 is off", "重复惩罚，1 为不罚")),
    ):
        flag, default = "--" + name.replace("_", "-"), getattr(defaults, name)
        command.add_argument(
            flag, type=sort, default=default, metavar=letter, help=f"{meaning} ({default})"
        )
