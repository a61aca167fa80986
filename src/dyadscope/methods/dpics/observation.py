"""Which part of a conversation a sheet scores, and how long that part is."""

import math
from dataclasses import dataclass
from enum import StrEnum
from itertools import pairwise
from typing import Literal

from dyadscope.conversation import Conversation, InputError, Utterance
from dyadscope.conversation.clock import place, to_clock

# Talk rarely fills an observation to the second, so a little less passes for five minutes. More hardly does.
_SHORTEST_MS, _LONGEST_MS = 290_000, 305_000
_QUIET_START_MS = 30_000
_OVERRUN_MS = 5000
_MOST_STEP_BACK_MS = 30_000
_LEAST_MS_PER_WORD = 100


class Situation(StrEnum):
    CLP = "clp"
    PLP = "plp"
    CU = "cu"

    @property
    def description(self) -> str:
        return {"clp": "child-led play", "plp": "parent-led play", "cu": "clean-up"}[self]

    @classmethod
    def from_name(cls, name: str) -> "Situation":
        key = "".join(filter(str.isalpha, name.lower())).removesuffix("play")
        key = {"childled": "clp", "cdi": "clp", "parentled": "plp", "pdi": "plp", "cleanup": "cu"}.get(key, key)
        if key not in tuple(cls):
            raise InputError(
                f'"{name}" is not a situation. Use clp (child-led play), plp (parent-led play) or cu (clean-up).'
            )
        return cls(key)


@dataclass(frozen=True)
class Stretch:
    """What the user asked for. With nothing set, it is the whole conversation."""

    start_ms: int | None = None
    end_ms: int | None = None
    minutes: float | None = None

    def __post_init__(self) -> None:
        if self.minutes is not None and not (math.isfinite(self.minutes) and 0.01 <= self.minutes <= 1440):
            raise InputError(f"--minutes is {self.minutes:g}. Give the length of the observation, such as 5.")
        if self.end_ms is None:
            return
        length = self.end_ms - (self.start_ms or 0)
        if length <= 0:
            raise InputError("--end must come after --start.")
        if self.minutes and self.start_ms is not None and abs(self.minutes * 60_000 - length) > _OVERRUN_MS:
            raise InputError(f"--start to --end is {to_clock(length)}, not {self.minutes:g} minutes. Give two of them.")

    def to_bounds(self) -> tuple[int | None, int | None]:
        length = round((self.minutes or 0) * 60_000)
        if length and self.start_ms is not None and self.end_ms is None:
            return self.start_ms, self.start_ms + length
        if length and self.start_ms is None and self.end_ms is not None:
            return self.end_ms - length, self.end_ms
        return self.start_ms, self.end_ms


@dataclass(frozen=True)
class Observation:
    """The units that count. `minutes` is None when neither the user nor the times give the length."""

    units: tuple[Utterance, ...]
    minutes: float | None = None
    basis: Literal["user", "times"] | None = None
    start_ms: int | None = None
    end_ms: int | None = None
    problem: str = ""
    """Why the times can't be right."""

    @property
    def is_five_minutes(self) -> bool:
        if self.minutes is None or self.basis == "user":
            return self.minutes == 5
        return _SHORTEST_MS <= self.minutes * 60_000 <= _LONGEST_MS


def _is_timed_throughout(units: tuple[Utterance, ...]) -> bool:
    """Whether the times reach close enough to both ends to give the length."""
    timed = [i for i, unit in enumerate(units) if unit.start_ms is not None]
    outside = timed[0] + len(units) - 1 - timed[-1]
    return len({units[i].start_ms for i in timed}) > 1 and outside <= max(2, len(units) // 25)


def _find_time_problem(units: tuple[Utterance, ...]) -> str:
    timed = [unit for unit in units if unit.start_ms is not None]
    for before, unit in pairwise(timed):
        then, now = before.start_ms or 0, unit.start_ms or 0
        if then - now > _MOST_STEP_BACK_MS:
            return f"the times go back from {to_clock(then)} to {to_clock(now)} at line {unit.line}"
    length = max((unit.end_ms or unit.start_ms or 0 for unit in timed), default=0) - (timed[0].start_ms or 0)
    if 0 < length < _LEAST_MS_PER_WORD * (sum(unit.text.count(" ") + 1 for unit in timed) - 100):
        return f"nobody says so much in {to_clock(length)}; write times as minutes:seconds, such as 1:30"
    return ""


def _find_edges(first: int, last: int, low: int | None, high: int | None, length: int | None) -> tuple[int, int]:
    """A stretch that reaches past the recording, or well past a transcript's talk, is only as long as that."""
    if length:
        return max(low or 0, 0), min(high or length, length)
    quiet_start = first - (low or 0) <= _QUIET_START_MS and (low is not None or last <= _LONGEST_MS)
    begin = (low or 0) if quiet_start else max(first, low or 0)
    return begin, high if high is not None and high - last <= _QUIET_START_MS else last


def _check_minutes(conversation: Conversation, minutes: float, first: int, last: int) -> None:
    """Refuse a length for the whole conversation that its times contradict."""
    if last - first > minutes * 60_000 + _OVERRUN_MS:
        raise InputError(
            f"its times run for {to_clock(last - first)}, longer than --minutes {minutes:g}. "
            f"Add --start to say where those minutes begin, for example --start {to_clock(first)}.",
            file=conversation.source,
        )
    if conversation.length_ms and conversation.length_ms < minutes * 60_000 - 2 * _OVERRUN_MS:
        raise InputError(
            f"it is {to_clock(conversation.length_ms)} long, less than --minutes {minutes:g}. Leave that option out.",
            file=conversation.source,
        )


def observe(conversation: Conversation, stretch: Stretch) -> Observation:
    """Keep the units that start inside the stretch."""
    units = conversation.utterances
    starts = place(units)
    low, high = stretch.to_bounds()
    stated: Literal["user"] | None = "user" if stretch.minutes else None
    whole = low is None and high is None
    if starts is None:
        if not whole:
            raise InputError(
                "it has no times, so --start and --end can't find a stretch. "
                "Cut the transcript to the stretch, and give its length with --minutes.",
                file=conversation.source,
            )
        return Observation(units, stretch.minutes, stated)

    if problem := _find_time_problem(units):
        if not whole:
            raise InputError(f"{problem}, so the stretch can't be found. Correct the times.", file=conversation.source)
        return Observation(units, problem=problem)
    first = min(starts)
    last = max(max(starts), *(unit.end_ms or 0 for unit in units))
    if stretch.minutes and whole:
        _check_minutes(conversation, stretch.minutes, first, last)
    inside = tuple(
        unit
        for unit, start in zip(units, starts, strict=True)
        if (low is None or start >= low) and (high is None or start < high)
    )
    if not inside:
        raise InputError(
            f"nobody speaks in that stretch. Its times run from {to_clock(first)} to {to_clock(last)}.",
            file=conversation.source,
        )
    begin, finish = _find_edges(first, last, low, high, conversation.length_ms)
    if stretch.minutes and (whole or (begin, finish) == (low, high)):
        return Observation(inside, stretch.minutes, stated, begin, finish)
    bounded = conversation.length_ms or (low is not None and high is not None and first <= low and high <= last)
    if finish <= begin or not (bounded or _is_timed_throughout(units)):
        return Observation(inside)
    return Observation(inside, (finish - begin) / 60_000, "times", begin, finish)
