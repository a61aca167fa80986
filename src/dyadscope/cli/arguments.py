"""The command's options. Each has the name of the Python function's keyword, or is about the output."""

import argparse
from typing import Any, NoReturn

from dyadscope.api.targets import SUFFIXES


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"dyadscope: {message}. See `{self.prog} --help`.\n")


class _Pairs(argparse.Action):
    """Collects repeated NAME=VALUE options into a dictionary."""

    def __call__(
        self, parser: argparse.ArgumentParser, namespace: argparse.Namespace, text: Any, _: Any = None
    ) -> None:
        name, _, value = text.partition("=") if self.dest == "columns" else text.rpartition("=")
        if not name or not value:
            parser.error(f'{self.option_strings[0]} takes {self.metavar}, not "{text}"')
        setattr(namespace, self.dest, (getattr(namespace, self.dest) or {}) | {name.strip(): value.strip()})


def number(text: str) -> float:
    return float(text.replace(",", "."))


def _add_files(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="a transcript, a folder or a wildcard")
    add = parser.add_argument_group("reading").add_argument
    add(
        "--speaker",
        dest="speakers",
        action=_Pairs,
        metavar="NAME=ROLE",
        help="set a role: parent, child, therapist or other",
    )
    add(
        "--column",
        dest="columns",
        action=_Pairs,
        metavar="OURS=YOURS",
        help="name a table's column, as in text=Said",
    )
    add(
        "--tier",
        dest="tiers",
        action="append",
        default=[],
        metavar="NAME",
        help="read only this ELAN or Praat tier",
    )
    add("--rttm", metavar="FILE", help="take the speakers from an RTTM file")
    add = parser.add_argument_group("output").add_argument
    add("--format", type=str.lower, choices=("view", "csv", "json"), default="view", help="what to print")
    add(
        "--out",
        action="append",
        default=[],
        metavar="PATH",
        help="write a file, such as report.html; may be repeated",
    )
    add(
        "--to",
        type=str.lower,
        metavar="FORMAT",
        help=f"the format for --out, if not its suffix: {', '.join(SUFFIXES)}",
    )


def _add_coding(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the sheet").add_argument
    add("--minutes", type=number, metavar="N", help="how long the observation was; goals are scored on 5")
    add("--start", metavar="TIME", help="score from this time, such as 5:00")
    add("--end", metavar="TIME", help="score up to this time")
    add(
        "--situation",
        default="clp",
        metavar="NAME",
        help="clp (child-led play, the default), plp (parent-led) or cu (clean-up)",
    )
    add(
        "--goal",
        dest="goals",
        action=_Pairs,
        metavar="NAME=N",
        help="change a goal: lp=10, rf=10, bd=10, avoid=3, quiet=0.75",
    )
    add("--transcript", action="store_true", help="show every unit and its code above the sheet")
    add = parser.add_argument_group("coding").add_argument
    add("--units", choices=("cut", "given"), default="cut", help="given keeps the input's rows as they are")
    add("--classes", type=int, choices=(10, 8), default=10, help="8 merges questions (QU) and commands (CMD)")
    add("--model", metavar="DIR", help="a model folder, in place of the built-in model")


def to_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="dyadscope", description="Codes parent-child conversations, on your own computer.")
    parser.add_argument("--version", action="store_true", help="show the version")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    summary = "code transcripts with DPICS and show their sheets"
    code = commands.add_parser(
        "code",
        help=summary,
        description=summary,
        epilog="Example: dyadscope code play.txt --minutes 5 --out report.html",
    )
    _add_coding(code)
    _add_files(code)
    summary = "read a transcript in any format, and write it in another"
    _add_files(
        commands.add_parser(
            "convert",
            help=summary,
            description=summary,
            epilog="Example: dyadscope convert call.vtt --out call.xlsx",
        )
    )
    return parser
