"""Long work on several threads, with progress, that Ctrl-C can stop."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

Progress = Callable[[str, float, float], None]
"""Is told the step's name, how much of it is done, and how much there is."""

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def quiet(step: str, done: float, total: float) -> None:
    """Shows no progress."""


@dataclass(frozen=True)
class Workers:
    count: int
    progress: Progress = quiet

    def map(self, step: str, work: Callable[[Item], Outcome], items: Sequence[Item]) -> list[Outcome]:
        pool, outcomes = ThreadPoolExecutor(self.count), []
        try:
            self.progress(step, 0, len(items))
            for outcome in pool.map(work, items):
                outcomes.append(outcome)
                self.progress(step, len(outcomes), len(items))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        return outcomes
