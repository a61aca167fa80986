"""The benchmarks' data, and how they print a figure beside its target."""

import csv
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import psutil

from dyadscope import Conversation, Role, Speaker, Utterance

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared" / "data"
WRITTEN = ROOT / "benchmarks" / "data"
COMMAND = [sys.executable, "-m", "dyadscope"]

Rows = list[dict[str, str]]
Corpus = dict[str, Rows]


def load(path: Path) -> Corpus:
    """A table's rows, by conversation."""
    if not path.exists():
        sys.exit(f"This benchmark needs {path}, which is not part of the project. See docs/accuracy.md.")
    corpus = defaultdict(list)
    with path.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            corpus[row["conversation"]].append(row)
    return dict(corpus)


def to_conversation(name: str, lines: Iterable[tuple[str, str]]) -> Conversation:
    """Lines of a role and its words. No code goes in, so none can reach the model."""
    utterances = tuple(Utterance(role, text, line=line) for line, (role, text) in enumerate(lines, 1))
    roles = dict.fromkeys(said.speaker for said in utterances)
    return Conversation(name, tuple(Speaker(role, Role(role)) for role in roles), utterances)


def show(measure: str, value: str, target: str = "", met: bool | None = None) -> None:
    verdict = "" if met is None else "met" if met else "MISSED"
    print(f"  {measure:<58} {value:>22}  {target:<14} {verdict}".rstrip(), flush=True)


def measure(command: list[str]) -> tuple[float, float]:
    """A command's seconds, and the peak memory in MB of it and its workers."""
    start, peak = time.perf_counter(), 0
    looked, workers = start, []
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while True:
        with suppress(psutil.Error):
            if time.perf_counter() > looked + 1:  # Listing processes is slow enough to disturb a short run.
                workers, looked = process.children(recursive=True), time.perf_counter()
            peak = max(peak, sum(each.memory_info().rss for each in (process, *workers)))
        with suppress(psutil.TimeoutExpired):
            if status := process.wait(0.01):
                sys.exit(f"{' '.join(command)} failed with status {status}.")
            return time.perf_counter() - start, peak / 1e6
