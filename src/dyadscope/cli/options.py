"""Kinds of option that several commands use."""

import argparse
from typing import Any, NoReturn


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"dyadscope: {message}. See `{self.prog} --help`.\n")


class Pairs(argparse.Action):
    """Collects repeated NAME=VALUE options into a dictionary."""

    def __call__(
        self, parser: argparse.ArgumentParser, namespace: argparse.Namespace, text: Any, _: Any = None
    ) -> None:
        name, _, value = text.partition("=") if self.dest != "roles" else text.rpartition("=")
        if not name or not value:
            parser.error(f'{self.option_strings[0]} takes {self.metavar}, not "{text}"')
        setattr(namespace, self.dest, (getattr(namespace, self.dest) or {}) | {name.strip(): value.strip()})


def number(text: str) -> float:
    return float(text.replace(",", "."))


def split_list(text: str) -> list[str]:
    return [term.strip() for term in text.split(",") if term.strip()]


def add_format(add: Any) -> None:
    add("--format", type=str.lower, choices=("view", "csv", "json"), default="view", help="what to print")


def add_roles(add: Any) -> None:
    add("--speaker", dest="roles", action=Pairs, metavar="NAME=ROLE", help="set a role, such as parent or child")


def add_columns(add: Any) -> None:
    add("--column", dest="columns", action=Pairs, metavar="OURS=YOURS", help="name a column, as in text=Said")


def add_place(add: Any) -> None:
    add("--workers", type=int, metavar="N", help="the number of processes or Slurm jobs (default: to suit the work)")
    add("--scheduler", metavar="ADDRESS", help='a Dask scheduler, such as tls://head:8786, or "slurm" to start one')
    add("--tls", nargs=3, default=[], metavar=("CA", "CERT", "KEY"), help="the files for a tls:// scheduler")
    add("--slurm", action=Pairs, metavar="NAME=VALUE", help="an option of sbatch, as in partition=short")
