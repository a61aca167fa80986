"""Times as people write them, and a place in time for lines that have none."""

import re
from collections.abc import Sequence
from itertools import pairwise

from dyadscope.conversation.types import Utterance

DAY_MS = 86_400_000
CLOCK = r"(?:\d{1,3}:)?\d{1,3}:\d{1,2}(?:[.,]\d{1,6})?"
"""A pattern for 1:05, 00:01:05 and 0:01:05,250."""

_TIME = re.compile(rf"(?:{CLOCK}|\d{{1,9}}(?:[.,]\d*)?(?:e-\d+|e\+?0?\d)?|[.,]\d+)", re.I)


def parse_time(text: str) -> int | None:
    """Milliseconds from seconds ("65.25", "65,25") or a clock ("1:05.25"); None if it is neither."""
    text = text.strip().removesuffix("s").rstrip()
    if not _TIME.fullmatch(text):
        return None
    seconds = 0.0
    for part in text.replace(",", ".").split(":"):
        seconds = seconds * 60 + float(part)
    return round(seconds * 1000)


def to_clock(ms: float) -> str:
    """A time for people: 4:05, or 1:04:05."""
    minutes, seconds = divmod(round(ms / 1000), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}" if minutes >= 60 else f"{minutes}:{seconds:02}"


def to_stamp(ms: int, separator: str = ".") -> str:
    """A time for programs: 00:04:05.250. The `separator` stands before the milliseconds."""
    return f"{ms // 3_600_000:02}:{ms // 60_000 % 60:02}:{ms // 1000 % 60:02}{separator}{ms % 1000:03}"


def to_seconds(ms: int | None) -> float | None:
    return None if ms is None else ms / 1000


def place(utterances: Sequence[Utterance]) -> list[int] | None:
    """A start for every utterance, or None if none has one.

    Untimed lines are spread evenly between their timed neighbours. Those at either end take the nearest time.
    """
    timed = [(i, said.start_ms, said.end_ms) for i, said in enumerate(utterances) if said.start_ms is not None]
    if not timed:
        return None
    if len(timed) == len(utterances):
        return [start for _, start, _ in timed]
    starts = [timed[0][1]] * timed[0][0]
    for (i, start, end), (j, following, _) in pairwise(timed):
        free = min(end or start, following)
        starts += [start, *(free + (following - free) * (k - i) // (j - i) for k in range(i + 1, j))]
    last, start, end = timed[-1]
    return [*starts, start] + [end or start] * (len(utterances) - last - 1)
