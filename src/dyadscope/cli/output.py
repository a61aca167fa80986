"""Prints what several commands print."""

from __future__ import annotations

import io
import sys
from collections.abc import Iterable
from pathlib import Path

import dyadscope


def say_written(files: list[Path], target: str | Path) -> None:
    what = " and ".join(map(str, files)) if len(files) < 3 else f"{len(files)} files in {target}"
    print(f"Wrote {what}", file=sys.stderr)


def print_for_scripts(texts: Iterable[str]) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # Scripts get UTF-8 on Windows too.
        sys.stdout.reconfigure(encoding="utf-8", newline="\n")
    sys.stdout.writelines(texts)
    sys.stdout.flush()


def print_data(result: dyadscope.Result | dyadscope.Report, format: str) -> None:
    print_for_scripts([result.to_json() if format == "json" else result.to_csv()])
