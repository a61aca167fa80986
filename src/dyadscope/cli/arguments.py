"""The command's options. Each has the name of the Python function's keyword, or is about the output."""

import argparse

from dyadscope.api.targets import SUFFIXES
from dyadscope.cli.options import Pairs, Parser, add_columns, add_format, add_roles, number, split_list
from dyadscope.cli.research import add_research
from dyadscope.cli.study import add_study
from dyadscope.models.catalogue import DEFAULT_WHISPER

_WHISPER_HELP = f"a Whisper size, hub name or folder (default: {DEFAULT_WHISPER})"


def _add_common(parser: argparse.ArgumentParser, files: str, *, swap: bool = True) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help=f"{files}, a folder or a wildcard")
    add = parser.add_argument_group("who is who").add_argument
    add_roles(add)
    if swap:
        add("--swap", action="store_true", help="exchange the roles of the two main speakers")
    add = parser.add_argument_group("output").add_argument
    add_format(add)
    add("--out", action="append", default=[], metavar="PATH", help="write a file, such as a .xlsx; may be repeated")
    add("--to", type=str.lower, metavar="FORMAT", help=f"if not the suffix of --out: {', '.join(SUFFIXES)}")


def _add_reading(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("transcripts").add_argument
    add_columns(add)
    add("--tier", dest="tiers", action="append", default=[], metavar="NAME", help="read only this ELAN or Praat tier")
    add("--rttm", metavar="FILE", help="take the speakers from an RTTM file")


def _add_speech(parser: argparse.ArgumentParser, model_option: str) -> None:
    add = parser.add_argument_group("recordings").add_argument
    add("--speakers", type=int, metavar="N", help="the number of voices, if you know it")
    add("--terms", type=split_list, action="extend", default=[], metavar="A,B", help="names and words to expect")
    add("--text", metavar="FILE", help="a typed transcript, whose words are kept and timed")
    add(model_option, default=DEFAULT_WHISPER, metavar="NAME", help=_WHISPER_HELP)
    add("--models", metavar="DIR", help="the folder that `dyadscope fetch` filled")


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
        action=Pairs,
        metavar="NAME=N",
        help="change a goal: lp=10, rf=10, bd=10, avoid=3, quiet=0.75",
    )
    add("--transcript", action="store_true", help="show every unit and its code above the sheet")
    add = parser.add_argument_group("coding").add_argument
    add("--units", choices=("cut", "given"), default="cut", help="given keeps the input's rows as they are")
    add("--classes", type=int, choices=(10, 8), default=10, help="8 merges questions (QU) and commands (CMD)")
    add("--model", metavar="DIR", help="a model folder, in place of the built-in model")


def to_parser() -> argparse.ArgumentParser:
    parser = Parser(prog="dyadscope", description="Codes clinical conversations, on your own computer.")
    parser.add_argument("--version", action="store_true", help="show the version")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    def add_command(name: str, summary: str, example: str) -> argparse.ArgumentParser:
        return commands.add_parser(
            name, help=summary, description=summary, epilog=f"Example: dyadscope {name} {example}"
        )

    code = add_command("code", "code play with DPICS and show its sheet", "play.mp4 --out report.html")
    _add_coding(code)
    _add_common(code, "a transcript, a recording")
    _add_reading(code)
    _add_speech(code, "--speech-model")
    transcribe = add_command("transcribe", "write down who says what in a recording", "play.mp4 --out play.xlsx")
    _add_speech(transcribe, "--model")
    _add_common(transcribe, "a recording")
    convert = add_command("convert", "write a transcript in another format", "call.vtt --out call.xlsx")
    _add_common(convert, "a transcript", swap=False)
    _add_reading(convert)
    add_study(add_command)
    add_research(add_command)
    fetch = add_command("fetch", "download the pretrained models, to use with no network", "--out models")
    fetch.add_argument("--out", metavar="DIR", help="the folder to fill (default: dyadscope's own)")
    fetch.add_argument("--model", default=DEFAULT_WHISPER, metavar="NAME", help=_WHISPER_HELP)
    return parser
