"""What a sheet says, in words and rows, for the terminal and the HTML report alike."""

from collections.abc import Mapping
from textwrap import shorten
from typing import NamedTuple

from dyadscope.conversation import Conversation, Role, Speaker, Utterance
from dyadscope.conversation.clock import to_clock
from dyadscope.learning.card import Card
from dyadscope.methods.dpics.composites import OPEN, Composite
from dyadscope.methods.dpics.goals import Criterion
from dyadscope.methods.dpics.scheme import CHILD_CODES, MERGED_CODES, NONE, PARENT_CODES, TO_EIGHT
from dyadscope.methods.dpics.sheet import Sheet

_BASES = {
    "file": "from the file",
    "label": "from the label",
    "talk": "guessed from their talk",
    "user": "your choice",
}
_RESPONSES = {
    "CO": "obeyed (CO)",
    "NC": "not obeyed (NC)",
    "NOC": "with no chance to obey (NOC)",
    "AN": "answered (AN)",
    "NA": "not answered (NA)",
    "NOA": "with no chance to answer (NOA)",
    OPEN: "for a person to judge",
}


class CountRow(NamedTuple):
    """`part` marks a code that is summed in the row above it."""

    label: str
    name: str
    total: int
    rate: str
    part: bool = False


def describe_speaker(speaker: Speaker) -> str:
    if not speaker.name:
        return "Lines with no speaker are not coded"
    if speaker.role is None:
        return f"{speaker.name} has no role yet"
    role = "an onlooker" if speaker.role is Role.OTHER else f"the {speaker.role}"
    return f"{speaker.name} is {role}" + (f" ({_BASES[speaker.basis]})" if speaker.basis else "")


def sample_line(conversation: Conversation, speaker: Speaker) -> str:
    """A line by which to recognise a speaker whose role was guessed, or nothing."""
    if speaker.basis != "talk" and not conversation.length_ms:
        return ""
    own = [said for said in conversation.utterances if said.speaker == speaker.name][:12]
    said = max(own, key=lambda said: min(len(said.text), 50))
    when = "" if said.start_ms is None else f" at {to_clock(said.start_ms)}"
    return f'{speaker.name}{when}: "{shorten(said.text, 90, placeholder=" ...")}"'


def _describe_length(sheet: Sheet) -> str:
    observation = sheet.observation
    start, end, minutes = observation.start_ms, observation.end_ms, observation.minutes
    stated = f"{minutes:g} minute{'' if minutes == 1 else 's'}, as you said" if observation.basis == "user" else ""
    if start is None or end is None:
        return stated or "length unknown"
    counted_ms = (minutes or 0) * 60_000
    if sheet.pdi and end - start > counted_ms + 1000:
        length = f"{to_clock(counted_ms)} outside time-outs"
    else:
        length = stated or f"{to_clock(end - start)} long, by its times"
    return f"{length} ({to_clock(start)} to {to_clock(end)})"


def describe_observation(sheet: Sheet) -> str:
    return f"{sheet.situation.description.capitalize()}; {_describe_length(sheet)}"


def describe_model(card: Card) -> str:
    return f"The model {card.name} was checked against {card.checked_against}."


def describe_verdict(sheet: Sheet) -> tuple[str, str]:
    """A headline, and the rest."""
    verdict = sheet.verdict
    if verdict.status != "uncertain":
        headline = "Goals not scored" if verdict.status == "not scored" else f"Goals {verdict.status}"
        return headline, verdict.reason
    if sheet.pdi:
        return "Too close to call", verdict.reason
    side = "reach" if all(criterion.met for criterion in verdict.criteria) else "miss"
    number = len(verdict.to_check)
    doubt = f"These counts {side} the goals, but {number} doubtful unit{'s' * (number > 1)} could change that."
    return "Too close to call", f"{doubt} {verdict.reason}".strip()


def describe_criterion(criterion: Criterion) -> tuple[str, str, str, str]:
    """Its name, count, goal and outcome."""
    outcome = "yes" if criterion.met else "no"
    if criterion.in_doubt:
        outcome = f"in doubt: {criterion.low} to {criterion.high}"
    goal = f"at most {criterion.goal}" if criterion.at_most else f"at least {criterion.goal}"
    return criterion.description, str(criterion.count), goal, outcome


def describe_composite(composite: Composite) -> str:
    if composite.value is None:
        return "-"
    return f"{composite.value:.0%}" if composite.kind == "share" else f"{composite.value:g}"


def describe_responses(counts: Mapping[str, int]) -> str:
    return "; ".join(f"{count} {_RESPONSES[label]}" for label, count in counts.items() if count) or "none given"


def describe_place(unit: Utterance) -> str:
    return f"line {unit.line}" + ("" if unit.start_ms is None else f", {to_clock(unit.start_ms)}")


def describe_doubt(unit: Utterance) -> str:
    code = unit.code
    if code and code.confidence:
        return f"{code.label} ({int(code.confidence * 100)}%), or {code.runner_up}"
    return "speaker unknown"


def _to_row(sheet: Sheet, label: str, name: str, count: int, part: bool = False) -> CountRow:
    rate = sheet.to_rate(count)
    return CountRow(label, name, count, "-" if rate is None else f"{rate:.1f}", part)


def to_parent_rows(sheet: Sheet, classes: int) -> list[CountRow]:
    """The eight classes and NONE. With ten, questions and commands show their parts too."""
    names = PARENT_CODES | MERGED_CODES | {NONE: "Not coded"}
    rows = []
    for label in dict.fromkeys(TO_EIGHT.get(code, code) for code in (*PARENT_CODES, NONE)):
        parts = [code for code, whole in TO_EIGHT.items() if whole == label and classes == 10]
        rows += [_to_row(sheet, each, names[each], sheet.counts[each], each != label) for each in (label, *parts)]
    return rows


def to_child_rows(sheet: Sheet) -> list[CountRow]:
    counts = sheet.child_counts
    return [_to_row(sheet, label, name, counts[label]) for label, name in CHILD_CODES.items()] if counts else []
