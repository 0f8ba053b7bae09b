"""The `charlm` command. Results go to standard output, notices and errors to standard error."""

from charlm.cli.commands import main

__all__ = ["main"]
