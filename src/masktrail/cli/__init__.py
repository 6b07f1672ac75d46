"""The `masktrail` command. Its modules import the library only when a command runs."""

from masktrail.cli.app import main

__all__ = ["main"]
