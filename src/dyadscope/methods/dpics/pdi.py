"""The goals of parent-directed play, from a chain per command: compliance, warning, praise and time-out.

The rules are the ones in common use, and were not checked against the PCIT protocol.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from dyadscope.conversation import Utterance
from dyadscope.conversation.clock import place, to_clock
from dyadscope.features.text import to_phrase
from dyadscope.methods.dpics.observation import Observation
from dyadscope.methods.dpics.scheme import COMMANDS, is_doubtful

LEAST_COMMANDS = 4
LEAST_SHARE = 0.75
WARNING, NO_WARNING, TIME_OUT, RESUME = "warning", "no-warning", "time-out", "resume"
AFTER_WARNING = {"CO": "obeyed", "NC": "refused"}

_WARNS = re.compile(r"\b(?:if you (?:don't|do not)|or (?:else )?you).*\b(?:time ?out|chair)\b")
_PRAISE_WITHIN = 3
_FIVE_MINUTES_MS = 300_000
_SLACK_MS = 10_000


@dataclass(frozen=True)
class Chain:
    """`effective` and `followed` are None while they wait for a person, who is needed at `open`."""

    command: Utterance
    steps: tuple[str, ...]
    effective: bool | None
    followed: bool | None
    open: Utterance | None = None


@dataclass(frozen=True)
class Pdi:
    chains: tuple[Chain, ...]
    status: Literal["met", "not met", "uncertain", "not scored"]
    reason: str
    to_check: tuple[Utterance, ...]

    @property
    def effective(self) -> int:
        return sum(chain.effective is not False for chain in self.chains)

    @property
    def followed(self) -> int:
        return sum(bool(chain.followed) for chain in self.chains)


def is_warning(unit: Utterance) -> bool:
    """By a person's mark, or else by its words."""
    if WARNING in unit.marks or NO_WARNING in unit.marks:
        return WARNING in unit.marks
    return bool(_WARNS.search(" ".join(to_phrase(unit.text))))


def _label(unit: Utterance) -> str:
    return unit.code.label if unit.code else ""


def _on_the_clock(observation: Observation, most_ms: float) -> tuple[list[Utterance], float | None]:
    """The units of the first `most_ms` outside time-outs, and how much time there was outside them."""
    starts = place(observation.units)
    kept = []
    stopped_ms, since = 0, None
    for i, unit in enumerate(observation.units):
        at = starts[i] if starts else 0
        if RESUME in unit.marks and since is not None:
            stopped_ms += at - since
            since = None
        if since is None and at - (observation.start_ms or 0) - stopped_ms < most_ms:
            kept.append(unit)
        if TIME_OUT in unit.marks and since is None:
            since = at
    if observation.minutes is None:
        return kept, None
    if since is not None:
        stopped_ms += max((observation.end_ms or 0) - since, 0)
    return kept, observation.minutes * 60_000 - stopped_ms


def without_time_outs(observation: Observation) -> Observation:
    """What a sheet counts: the units that are on the clock, with no warning taken for a command."""
    units, clock_ms = _on_the_clock(observation, math.inf)
    counted = (
        replace(unit, code=None, response=None) if _label(unit) in COMMANDS and is_warning(unit) else unit
        for unit in units
    )
    return replace(observation, units=tuple(counted), minutes=clock_ms / 60_000 if clock_ms else None)


def _to_chain(command: Utterance, later: Sequence[Utterance], chained: bool) -> Chain:
    """`later` are the caregiver's units up to the next command."""
    response = command.response.label if command.response else None
    steps = [_label(command), *filter(None, [response])]
    if chained:
        return Chain(command, (*steps, "one of several"), effective=False, followed=False)
    if _label(command) == "IC" or response == "NOC":
        return Chain(command, tuple(steps), effective=False, followed=False)
    if response is None:
        return Chain(command, tuple(steps), effective=None, followed=None, open=command)
    warning = next((i for i, unit in enumerate(later) if is_warning(unit)), None)
    if response == "NC":
        if warning is None:
            return Chain(command, (*steps, "no warning"), effective=True, followed=False)
        response = next((label for label, mark in AFTER_WARNING.items() if mark in later[warning].marks), None)
        if response is None:
            return Chain(command, (*steps, "warning"), effective=True, followed=None, open=later[warning])
        steps += ["warning", response]
        if response == "NC":
            timed_out = any(TIME_OUT in unit.marks for unit in later[warning:])
            steps.append("time-out" if timed_out else "no time-out")
            return Chain(command, tuple(steps), effective=True, followed=timed_out)
        later = later[warning + 1 :]
    labels = [_label(unit) for unit in later[:_PRAISE_WITHIN]]
    praise = next((label for label in ("LP", "UP") if label in labels), "no praise")
    return Chain(command, (*steps, praise), effective=True, followed=praise == "LP")


def _to_chains(units: Sequence[Utterance]) -> Iterator[Chain]:
    places = [
        i
        for i, unit in enumerate(units)
        if _label(unit) in COMMANDS and not is_warning(unit) and TIME_OUT not in unit.marks
    ]

    def runs_on(i: int) -> bool:
        if i not in places or i + 1 not in places:
            return False
        return units[i].line == units[i + 1].line and units[i].text[-1:] not in ".!?"

    for start, stop in zip(places, [*places[1:], len(units)], strict=False):
        yield _to_chain(units[start], units[start + 1 : stop], runs_on(start) or runs_on(start - 1))


class _Outcome(NamedTuple):
    effective: bool
    followed: bool


def _holds(outcomes: Sequence[_Outcome]) -> bool:
    effective = sum(outcome.effective for outcome in outcomes)
    followed = sum(outcome.followed for outcome in outcomes)
    return (
        len(outcomes) >= LEAST_COMMANDS
        and effective >= LEAST_SHARE * len(outcomes)
        and followed >= LEAST_SHARE * effective
    )


def _holds_at_best(chains: Sequence[Chain], doubtful: int) -> bool:
    """At best, each doubtful unit mends the worst chain or adds a good one."""
    outcomes = sorted(_Outcome(chain.effective is not False, chain.followed is not False) for chain in chains)
    good = [_Outcome(effective=True, followed=True)] * doubtful
    return _holds(outcomes) or _holds(outcomes[doubtful:] + good) or _holds(outcomes + good)


def _holds_at_worst(chains: Sequence[Chain], doubtful: int) -> bool:
    """At worst, each doubtful unit spoils a good chain or takes one away."""
    outcomes = sorted(_Outcome(bool(chain.effective), bool(chain.followed)) for chain in chains)
    kept = outcomes[: max(len(outcomes) - doubtful, 0)]
    spoiled = ([_Outcome(effective, followed=False)] * doubtful for effective in (False, True))
    return _holds(kept) and all(_holds(kept + each) for each in spoiled)


def _could_matter(unit: Utterance) -> bool:
    return is_doubtful(unit.code) and bool(unit.code and {unit.code.label, unit.code.runner_up} & {*COMMANDS, "LP"})


def judge_pdi(observation: Observation, caregiver: str, doubt: str = "") -> Pdi:
    """A warning is not a new command, and a time-out stops the clock."""
    units, clock_ms = _on_the_clock(observation, _FIVE_MINUTES_MS + _SLACK_MS / 2)
    own = [unit for unit in units if unit.speaker == caregiver and _label(unit) != "NONE"]
    chains = tuple(_to_chains(own))
    waiting = tuple(chain.open for chain in chains if chain.open)
    doubtful = tuple(filter(_could_matter, own))
    if doubt:
        return Pdi(chains, "not scored", f"{doubt}.", waiting)
    if clock_ms is None or clock_ms < _FIVE_MINUTES_MS - _SLACK_MS:
        length = "its length is unknown" if clock_ms is None else f"this has {to_clock(clock_ms)} outside time-outs"
        return Pdi(chains, "not scored", f"The criteria hold for five minutes, and {length}.", waiting)
    reason = "The first five minutes outside time-outs count." if clock_ms > _FIVE_MINUTES_MS + _SLACK_MS else ""
    if not _holds_at_best(chains, len(doubtful)):
        return Pdi(chains, "not met", reason, ())
    if not waiting and _holds_at_worst(chains, len(doubtful)):
        return Pdi(chains, "met", reason, ())
    return Pdi(chains, "uncertain", reason, tuple(dict.fromkeys((*waiting, *doubtful))))
