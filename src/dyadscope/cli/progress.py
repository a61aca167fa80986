"""Shows long work on standard error: a bar in a terminal, and a line now and then in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from dyadscope.conversation.clock import to_clock

_LOG_SECONDS = 15


class _Display:
    def __init__(self) -> None:
        self.step, self.started, self.shown, self.width = "", 0.0, time.monotonic(), 0
        self.share = 0.0

    def __call__(self, step: str, done: float, total: float) -> None:
        now, share = time.monotonic(), min(done / total, 1)
        if step != self.step or share < self.share:
            self.step, self.started = step, now
        self.share = share
        spent = now - self.started
        left = f", about {to_clock(1000 * spent * (1 - share) / share)} left" if share >= 0.02 and spent > 1 else ""
        if sys.stderr.isatty():
            self.clear()
            if share < 1:
                line = f"{step} [{'#' * round(20 * share):<20}] {share:.0%}{left}"
                self.width = len(line)
                print(line, end="", file=sys.stderr, flush=True)
        elif now - self.shown > _LOG_SECONDS and share < 1:
            self.shown = now
            print(f"dyadscope: {step}: {share:.0%}{left}", file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self.width:
            print("\r" + " " * self.width, end="\r", file=sys.stderr, flush=True)
            self.width = 0


@contextmanager
def show_progress() -> Iterator[Callable[[str, float, float], None]]:
    display = _Display()
    try:
        yield display
    finally:
        display.clear()
