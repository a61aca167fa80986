"""Runs a command: results to standard output, messages to standard error."""

from __future__ import annotations

import io
import logging
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import dyadscope
from dyadscope.api.targets import choose_format
from dyadscope.cli.arguments import to_parser
from dyadscope.conversation import InputError


def _show(result: dyadscope.Result, transcript: bool) -> None:
    from rich.console import Console, Group
    from rich.text import Text

    from dyadscope.report import terminal, wording

    console = Console(highlight=False)
    for conversation, sheets in result.with_sheets():
        if sheets or len(result.conversations) > 1:
            console.print(Group(*terminal.to_speakers(conversation)))
        if transcript:
            print(terminal.transcript_to_text(conversation), end="\n\n")
        for sheet in sheets:
            console.print(Group(*terminal.to_view(sheet, result.classes)))
    if result.card:
        console.print(Text(wording.describe_model(result.card)))
        if not transcript:
            console.print(Text("To see each line's code, add --transcript or --out report.html.", style="dim"))


def _run(command: str, files: list[str], out: list[str], to: str | None, format: str, **options: Any) -> int:
    if to and not out:
        raise InputError("--to is the format for --out. Add --out with a file or folder.")
    for target in out:
        choose_format(Path(target), to)
    transcript = options.pop("transcript", not out)
    result: dyadscope.Result = getattr(dyadscope, command)(*files, **options)
    for target in out:
        written = result.write(target, to=to)
        print(
            f"Wrote {' and '.join(map(str, written)) if len(written) < 3 else f'{len(written)} files in {target}'}",
            file=sys.stderr,
        )
    if format != "view":
        if isinstance(sys.stdout, io.TextIOWrapper):  # Scripts get UTF-8 on Windows too.
            sys.stdout.reconfigure(encoding="utf-8", newline="\n")
        sys.stdout.write(result.to_csv() if format == "csv" else result.to_json())
    elif result.sheets or transcript:
        _show(result, transcript)
    sys.stdout.flush()
    return 1 if result.failures else 0


def main(arguments: Sequence[str] | None = None) -> int:
    parser = to_parser()
    options = vars(parser.parse_args(arguments))
    if options.pop("version"):
        from importlib.metadata import version

        print(f"dyadscope {version('dyadscope')}")
        return 0
    if not options["command"]:
        parser.print_help()
        return 0
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    logging.basicConfig(format="dyadscope: %(message)s")
    try:
        return _run(**options)
    except InputError as error:
        print(f"dyadscope: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # As with `| head`. Python would fail again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
