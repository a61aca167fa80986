"""Lays out a sheet's timeline: a lane per code, and a mark per unit."""

from typing import NamedTuple

from dyadscope.conversation import Conversation, Role, Utterance
from dyadscope.conversation.clock import place, to_clock
from dyadscope.methods.dpics.scheme import MERGED_CODES, PARENT_CODES, TO_EIGHT
from dyadscope.methods.dpics.sheet import Sheet

_LANES = {
    "LP": "do",
    "RF": "do",
    "BD": "do",
    "UP": "plain",
    "TA": "plain",
    "QU": "avoid",
    "CMD": "avoid",
    "NTA": "avoid",
}
_SECONDS = (5, 10, 30, 60, 120, 300, 600, 1800, 3600)
_UNITS = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000)


class Lane(NamedTuple):
    """`marks` has each unit with its place, from 0 to 1."""

    name: str
    kind: str
    marks: list[tuple[float, Utterance]]


class Timeline(NamedTuple):
    lanes: list[Lane]
    ticks: list[tuple[float, str]]
    timed: bool


def to_timeline(conversation: Conversation, sheet: Sheet) -> Timeline:
    observation, roles = sheet.observation, conversation.roles
    starts = place(observation.units) if observation.end_ms is not None else None
    if starts:
        low, high = observation.start_ms or 0, max(observation.end_ms or 0, *starts)
        steps = [seconds * 1000 for seconds in _SECONDS]
    else:
        low, high, steps = 0, len(observation.units), list(_UNITS)
    length = max(high - low, 1)
    step = next((step for step in steps if length / step <= 10), length // 8)
    ticks = range(-(-low // step) * step, high + 1, step)

    names = PARENT_CODES | MERGED_CODES
    lanes = {label: Lane(names[label], kind, []) for label, kind in _LANES.items()}
    lanes["child"] = Lane("Child speaks", "plain", [])
    for at, unit in zip(starts or range(1, high + 1), observation.units, strict=True):
        label = TO_EIGHT.get(unit.code.label, unit.code.label) if unit.code else "NONE"
        if unit.speaker == sheet.caregiver:
            lane = label
        elif roles[unit.speaker] is Role.CHILD:
            lane = "child"
        else:
            continue
        if lane in lanes and label != "NONE":
            lanes[lane].marks.append((max(at - low, 0) / length, unit))
    labelled = [((at - low) / length, to_clock(at) if starts else str(at)) for at in ticks]
    return Timeline(list(lanes.values()), labelled, bool(starts))
