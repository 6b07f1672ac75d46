"""Lines for the user: results on stdout, notes on stderr, and neither ever read as markup."""

import logging
import sys


def say(line: str) -> None:
    """Print a result, even if a file name in it is outside the terminal's encoding."""
    encoding = sys.stdout.encoding or "utf-8"
    print(line.encode(encoding, "backslashreplace").decode(encoding))


def note(message: str) -> None:
    """Print one line to stderr, above the progress bar if there is one."""
    print(" ".join(message.splitlines()), file=sys.stderr)


class NoteHandler(logging.Handler):
    """Shows the library's warnings as notes."""

    def emit(self, record: logging.LogRecord) -> None:
        note(f"Note: {record.getMessage()}")
