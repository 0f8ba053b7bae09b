"""The Space's entry. CHARLM_POEM_MODEL and CHARLM_NOVEL_MODEL name the models."""

import sys

from charlm.cli.commands import main

if __name__ == "__main__":
    sys.exit(main(["serve", *sys.argv[1:]]))
