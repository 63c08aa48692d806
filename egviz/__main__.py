"""`python -m egviz` is the `egviz` command."""

import sys

from egviz.cli import main

if __name__ == "__main__":
    sys.exit(main())
