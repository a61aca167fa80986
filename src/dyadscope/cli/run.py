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
from dyadscope.api.targets import choose_format, is_folder
from dyadscope.cli.arguments import to_parser
from dyadscope.cli.progress import show_progress
from dyadscope.conversation import InputError


def _show(result: dyadscope.Result, transcript: bool) -> None:
    from rich.console import Console, Group
    from rich.text import Text

    from dyadscope.report import terminal, wording

    console = Console(highlight=False)
    for conversation, sheets in result.with_sheets():
        if sheets or conversation.length_ms or len(result.conversations) > 1:
            console.print(Group(*terminal.to_speakers(conversation)))
        if transcript:
            print(terminal.transcript_to_text(conversation), end="\n\n")
        for sheet in sheets:
            console.print(Group(*terminal.to_view(sheet, result.classes)))
    if result.card:
        console.print(Text(wording.describe_model(result.card)))
        if not transcript:
            console.print(Text("To see each line's code, add --transcript or --out report.html.", style="dim"))


def _find_folder(target: str, to: str | None) -> Path:
    path = Path(target).expanduser()
    return path if is_folder(path, to) else path.parent


def _call(command: str, files: list[str], keep: Path | None, options: dict[str, Any]) -> dyadscope.Result:
    """A recording's transcript is kept where the user's output goes, so that another run need not make it again."""
    if command == "convert":
        return dyadscope.convert(*files, **options)
    with show_progress() as progress:
        if command == "transcribe":
            return dyadscope.transcribe(*files, keep=keep, progress=progress, **options)
        settings = {name: options.pop(name) for name in ("speakers", "terms", "text", "models")}
        speech = dyadscope.Speech(options.pop("speech_model"), keep=keep, progress=progress, **settings)
        return dyadscope.code(*files, speech=speech, **options)


def _run(command: str, files: list[str], out: list[str], to: str | None, format: str, **options: Any) -> int:
    if to and not out:
        raise InputError("--to is the format for --out. Add --out with a file or folder.")
    for target in out:
        choose_format(Path(target), to)
    transcript = options.pop("transcript", not out)
    result = _call(command, files, _find_folder(out[0], to) if out else None, options)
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
    elif command != "convert" or transcript:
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
        if options["command"] != "fetch":
            return _run(**options)
        print(f"The models are in {dyadscope.fetch(options['out'], model=options['model'])}")
        return 0
    except InputError as error:
        print(f"dyadscope: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("dyadscope: stopped.", file=sys.stderr, flush=True)
        os._exit(130)  # Python would first wait for the models' threads. Files are whole or absent by now.
    except BrokenPipeError:  # As with `| head`. Python would fail again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
