"""The benchmarks' data, and how they print a figure beside its target."""

import csv
import subprocess
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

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
            corpus[row.get("conversation", path.stem)].append(row)
    return dict(corpus)


def to_conversation(name: str, lines: Iterable[tuple[str, str]]) -> Conversation:
    """Lines of a role and its words. No code goes in, so none can reach the model."""
    utterances = tuple(Utterance(role, text, line=line) for line, (role, text) in enumerate(lines, 1))
    roles = dict.fromkeys(said.speaker for said in utterances)
    return Conversation(name, tuple(Speaker(role, Role(role)) for role in roles), utterances)


def show(measure: str, value: str, target: str = "", met: bool | None = None) -> None:
    verdict = "" if met is None else "met" if met else "MISSED"
    print(f"  {measure:<58} {value:>22}  {target:<14} {verdict}".rstrip(), flush=True)


class Meter:
    """Times a block, and finds the peak memory in MB of a process and its workers meanwhile."""

    def __init__(self, process: psutil.Process) -> None:
        self.process, self.seconds, self.megabytes = process, 0.0, 0.0
        self._done, self._watcher = threading.Event(), threading.Thread(target=self._watch)

    def _watch(self) -> None:
        looked, workers = time.perf_counter(), []
        while not self._done.wait(0.01):
            with suppress(psutil.Error):
                if time.perf_counter() > looked + 1:  # Listing processes is slow enough to disturb a short run.
                    workers, looked = self.process.children(recursive=True), time.perf_counter()
                used = sum(each.memory_info().rss for each in (self.process, *workers))
                self.megabytes = max(self.megabytes, used / 1e6)

    def __enter__(self) -> Self:
        self._start = time.perf_counter()
        self._watcher.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.seconds = time.perf_counter() - self._start
        self._done.set()
        self._watcher.join()


def measure(command: list[str]) -> tuple[float, float]:
    """A command's seconds, and the peak memory in MB of it and its workers."""
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    with Meter(psutil.Process(process.pid)) as meter:
        messages = process.communicate()[1]
    if process.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{messages[-2000:]}")
    return meter.seconds, meter.megabytes


@contextmanager
def serve(study: Path) -> Iterator[tuple[psutil.Process, str]]:
    """The review app's process and its link."""
    line = [*COMMAND, "review", str(study), "--no-browser"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as app:
        try:
            yield psutil.Process(app.pid), app.stdout.readline().strip()
        finally:
            app.kill()
