"""All the commands, with those that serve and maintain."""

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from charlm import __version__
from charlm.cli import reference, revising, writing
from charlm.cli.console import Parser, note, path_argument, run, say
from charlm.cli.install import install_train_extra
from charlm.model.checkpoint import read_config
from charlm.model.config import FORMAT_VERSION
from charlm.model.load import open_model


def _serve(options: Namespace) -> None:
    from charlm.ui import serve

    serve(options.poem_model, options.novel_model, options.host, options.port, options.root_path)


def _upgrade(options: Namespace) -> None:
    folder = Path(options.folder)
    if read_config(folder, options.folder)[1] < FORMAT_VERSION:
        open_model(folder).checkpoint.save(folder)
    note(f"{folder} is in format {FORMAT_VERSION}.")


def _parser() -> Parser:
    parser = Parser(
        prog="charlm",
        description=say(
            "Write and check classical Chinese poems, and continue novels.",
            "作诗、验律、续写小说。",
        ),
    )
    parser.add_argument("--version", action="version", version=__version__)
    add = parser.command("serve", _serve, say("serve the page", "启动网页")).add_argument
    add(
        "--host",
        help=say(
            "default: GRADIO_SERVER_NAME, or 127.0.0.1", "默认取 GRADIO_SERVER_NAME，或 127.0.0.1"
        ),
    )
    add(
        "--port",
        type=int,
        help=say("default: GRADIO_SERVER_PORT, or 7860", "默认取 GRADIO_SERVER_PORT，或 7860"),
    )
    add(
        "--root-path",
        metavar="PATH",
        help=say("the subpath that a proxy serves it under", "反向代理所用的子路径"),
    )
    add("--poem-model", type=path_argument, metavar="MODEL")
    add("--novel-model", type=path_argument, metavar="MODEL")
    for commands in (writing, revising, reference):
        commands.add_commands(parser)

    summary = say(
        "bring a checkpoint folder to today's format, in place", "把模型文件夹就地升级到当前格式"
    )
    parser.command("upgrade", _upgrade, summary).add_argument("folder", type=path_argument)
    summary = say("install torch and all that training needs", "安装 torch 等训练所需的包")
    parser.command("install-train", lambda _: install_train_extra(), summary)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    return run(_parser(), arguments)
