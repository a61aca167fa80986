"""The `dyadscope` command."""

from dyadscope.cli.run import main

__all__ = ["main"]
