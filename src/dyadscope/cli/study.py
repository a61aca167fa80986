"""`study` and `review`: their options, and what they print."""

from __future__ import annotations

import json
import sys
from functools import cache
from typing import Any

import dyadscope
from dyadscope.api.targets import SUFFIXES, TABLES
from dyadscope.cli.options import Pairs, add_columns, add_format, add_place, add_roles
from dyadscope.cli.output import print_data, print_for_scripts, say_written
from dyadscope.cli.progress import show_progress
from dyadscope.cli.research import AddCommand
from dyadscope.conversation import InputError

_MODELS = "the folder that `dyadscope fetch` filled"


def add_study(add_command: AddCommand) -> None:
    add = add_command("review", "open the review app in your browser", "my-study").add_argument
    add("folder", nargs="?", metavar="STUDY", help="a folder, made if need be (default: dyadscope-study in your home)")
    add("--port", type=int, default=0, metavar="N", help="default: any that is free")
    add("--no-browser", dest="browser", action="store_false", help="only print the link")
    add("--models", metavar="DIR", help=_MODELS)
    study = add_command("study", "keep conversations and their codes in a study", "add my-study recordings")
    actions = study.add_subparsers(dest="action", metavar="ACTION", required=True)

    def add_action(name: str, summary: str) -> Any:
        add = actions.add_parser(name, help=summary, description=summary).add_argument
        add("folder", metavar="STUDY", help="the study's folder")
        return add

    add = add_action("add", "add files to a study, making it if need be")
    add("files", nargs="*", metavar="FILE", help="a transcript, a recording, a folder or a wildcard")
    add("--details", metavar="TABLE", help="each conversation's family, visit, situation, file and more")
    add("--method", type=str.lower, choices=("dpics", "emotion", "personae"), help="default: by the speakers' roles")
    add_roles(add)
    add_columns(add)
    add = add_action("run", "do what is still to do")
    add_place(add)
    add("--retry", action="store_true", help="try again what failed")
    add("--speech-model", metavar="NAME", help="the study's Whisper model from now on")
    add("--goal", dest="goals", action=Pairs, metavar="NAME=N", help="the study's goals from now on, as in lp=8")
    add("--models", metavar="DIR", help=_MODELS)
    add_format(add)
    add_format(add_action("status", "show what is done, what failed and what is left"))
    add = add_action("export", "write a study out")
    add("--table", type=str.lower, choices=TABLES, help="another table than that of the utterances")
    add("--out", action="append", default=[], metavar="PATH", help="write a file, such as a .xlsx; may be repeated")
    add("--to", type=str.lower, metavar="FORMAT", help=f"if not the suffix of --out: {', '.join(SUFFIXES)}")
    add_format(add)
    add_action("delete", "delete a family for good")("--family", required=True, metavar="NAME")


def _export(study: dyadscope.Study, table: str | None, out: list[str], to: str | None, format: str) -> None:
    if to and (table or not out):
        raise InputError("--to is the format for --out, and not for --table. Add --out with a file or folder.")
    _, failed, left = study.status()
    if left:
        print(f"dyadscope: {left} conversation(s) are still to do. `dyadscope study run` does them.", file=sys.stderr)
    if failed:
        print(f"dyadscope: {len(failed)} failed, and lack results. `dyadscope study status` says why.", file=sys.stderr)
    export = cache(study.export)
    report = study.export_table(table) if table else None
    for target in out:
        if report:
            say_written(report.write(target), target)
        elif not to and target.lower().endswith(".csv"):
            say_written([study.write_csv(target)], target)
        else:
            say_written(export().write(target, to=to), target)
    if report and (format != "view" or not out):
        print_data(report, format)
    elif format == "json":
        print_data(export(), format)
    elif format == "csv" or not out:
        print_for_scripts(study.stream_csv())


def run_study(command: str, folder: str | None, action: str = "", **options: Any) -> int:
    if command == "review" or folder is None:
        dyadscope.review(folder, ready=lambda link: print(link, flush=True), **options)
        return 0
    study = dyadscope.Study(folder, create=action == "add")
    if action == "add":
        with show_progress() as progress:
            added = study.add(*options.pop("files"), progress=progress, **options)
        print(f"{added.added} added, {added.updated} updated, {added.unchanged} unchanged.")
        return 1 if added.failures else 0
    if action == "export":
        _export(study, **options)
        return 0
    if action == "delete":
        print(*study.delete_family(options["family"]).describe(), sep="\n")
        return 0
    format = options.pop("format")
    with show_progress() as progress:
        status = study.run(progress=progress, **options) if action == "run" else study.status()
    for name, problem in status.failed.items():
        print(f"dyadscope: {name}: {problem}", file=sys.stderr)
    counts = status.done, len(status.failed), status.left
    views = {"json": json.dumps(status._asdict()), "csv": "done,failed,left\n{},{},{}".format(*counts)}
    print(views.get(format, "{} done, {} failed, {} left.".format(*counts)))
    return 1 if status.failed and action == "run" else 0
