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
from dyadscope.cli.output import print_data, say_written
from dyadscope.cli.progress import show_progress
from dyadscope.cli.study import run_study
from dyadscope.conversation import InputError


def _show(result: dyadscope.Result, transcript: bool, written: bool) -> None:
    from rich.console import Console, Group
    from rich.text import Text

    from dyadscope.report import terminal, wording

    console = Console(highlight=False)
    for conversation, sheets in result.with_sheets():
        if sheets or conversation.length_ms or len(result.conversations) > 1:
            console.print(Group(*terminal.to_speakers(conversation)))
        if transcript or (result.card and not sheets and not written):
            print(terminal.transcript_to_text(conversation), end="\n\n")
        for sheet in sheets:
            console.print(Group(*terminal.to_view(sheet, result.classes)))
    if result.card:
        console.print(Text(wording.describe_model(result.card)))
        if result.sheets and not transcript:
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
        say_written(result.write(target, to=to), target)
    if format != "view":
        print_data(result, format)
    elif command != "convert" or transcript:
        _show(result, transcript, bool(out))
    sys.stdout.flush()
    return 1 if result.failures else 0


def _report(command: str, files: list[str], format: str, **options: Any) -> int:
    """Run a command that gives a `Report`. Slow features are kept in the first output folder."""
    from rich.console import Console, Group

    from dyadscope.report import document_files, terminal

    targets = [Path(target).expanduser() for target in options.pop("reports")]
    folders = [target for target in targets if document_files.is_folder(target)]
    options = {name: value for name, value in options.items() if value not in (None, [])}
    with show_progress() as progress:
        if command != "agree":
            if command not in ("evaluate", "emotion") and folders:
                options.setdefault("cache", folders[0] / ".cache")
            keep = folders[0] if folders else targets[0].parent if targets else None
            models = options.pop("models", None) if command == "emotion" else options.get("models")
            settings = {name: options.pop(name, None) for name in ("speakers", "text")}
            speech = dyadscope.Speech(
                terms=options.get("children", ()), models=models, keep=keep, progress=progress, **settings
            )
            options |= {"speech": speech, "progress": progress}
        report = getattr(dyadscope, command)(*files, **options)
        for target in targets:
            say_written(report.write(target), target)
    if format == "view":
        Console(highlight=False).print(Group(*terminal.report_to_view(report)))
        if not targets and command != "train":
            print("\nFor every table and figure, add --out with a folder or a .html file.")
    else:
        print_data(report, format)
    return 1 if report.failures else 0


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
        if (command := options["command"]) in ("study", "review"):
            return run_study(**options)
        if command != "fetch":
            return _report(**options) if "reports" in options else _run(**options)
        print(f"The models are in {dyadscope.fetch(options['out'], model=options['model'])}")
        return 0
    except InputError as error:
        print(f"dyadscope: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        again = " Run it again to go on from here." if options.get("action") == "run" else ""
        print(f"dyadscope: stopped.{again}", file=sys.stderr, flush=True)
        os._exit(130)  # Python would first wait for the models' threads. Files are whole or absent by now.
    except BrokenPipeError:  # As with `| head`. Python would fail again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
