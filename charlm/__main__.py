import sys

from charlm.cli.commands import main

sys.exit(main())
