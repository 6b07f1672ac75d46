"""`python -m masktrail`."""

import sys

from masktrail.cli import main

if __name__ == "__main__":
    sys.exit(main())
