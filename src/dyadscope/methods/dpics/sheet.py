"""The DPICS sheet: one caregiver's counts, composites and goal verdict for one observation."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from dyadscope.conversation import Conversation, Role, Utterance
from dyadscope.conversation.clock import to_clock
from dyadscope.conversation.labels import is_unnamed
from dyadscope.features.text import FILLERS, to_phrase
from dyadscope.methods.dpics.coding import has_words
from dyadscope.methods.dpics.composites import OPEN, Composite, to_composites
from dyadscope.methods.dpics.goals import Goals, Verdict, judge
from dyadscope.methods.dpics.observation import Observation, Situation, Stretch, observe
from dyadscope.methods.dpics.pdi import Pdi
from dyadscope.methods.dpics.scheme import COMMANDS, LABELS, MERGED_CODES, RESPONSES, TO_EIGHT, is_doubtful


@dataclass(frozen=True)
class Sheet:
    """`counts` has the ten codes and NONE, and the totals QU and CMD. `child_counts` is None if no child speaks."""

    conversation: str
    caregiver: str
    situation: Situation
    observation: Observation
    counts: Mapping[str, int]
    child_counts: Mapping[str, int] | None
    after_commands: Mapping[str, int]
    after_questions: Mapping[str, int]
    composites: tuple[Composite, ...]
    verdict: Verdict
    doubtful: int
    pdi: Pdi | None = None
    """In a study, the chains of parent-led play or clean-up."""

    def to_rate(self, count: int) -> float | None:
        """A count per five minutes; None when the length is unknown."""
        minutes = self.observation.minutes
        return None if minutes is None else count * 5 / minutes

    @property
    def rates(self) -> dict[str, float | None]:
        return {label: self.to_rate(count) for label, count in self.counts.items()}


def _tally(units: Iterable[Utterance]) -> Counter[str]:
    return Counter(unit.code.label for unit in units if unit.code)


def _pick(tally: Counter[str], labels: Iterable[str]) -> dict[str, int]:
    return {label: tally[label] for label in labels}


def _tally_responses(units: Iterable[Utterance], labels: Iterable[str]) -> Counter[str]:
    return Counter(
        (unit.response and unit.response.label) or OPEN for unit in units if unit.code and unit.code.label in labels
    )


def _count_child_turns(observation: Observation, roles: Mapping[str, Role | None]) -> int:
    """The child's turns of speech. One that the transcriber could not make out still counts."""
    spoken = (
        (roles[unit.speaker], phrase)
        for unit in observation.units
        if roles[unit.speaker] in LABELS and (phrase := to_phrase(unit.text))
    )
    turns = groupby(spoken, key=lambda pair: pair[0])
    return sum(role is Role.CHILD and any(not FILLERS.issuperset(phrase) for _, phrase in turn) for role, turn in turns)


def _why_not_scored(conversation: Conversation, observation: Observation, situation: Situation) -> str:
    if situation is not Situation.CLP:
        return "The goal criteria are for child-led play."
    if conversation.doubt:
        return f"{conversation.doubt}. Correct the transcript (--out FILE.xlsx), and code that."
    if observation.problem:
        return f"The length is unknown, since {observation.problem}. Correct the times, or split the file."
    if observation.minutes is None:
        return (
            "The criteria hold for five minutes, and this transcript's length is unknown. "
            "If it is five minutes long, add --minutes 5."
        )
    if not observation.is_five_minutes:
        reason = f"The criteria hold for five minutes, and this is {to_clock(observation.minutes * 60_000)}."
        if observation.basis == "user":
            return reason
        if observation.minutes > 5:
            return f"{reason} Choose five with, for example, --start {to_clock(observation.start_ms or 0)} --minutes 5."
        if conversation.length_ms:
            return reason
        return f"{reason} If the rest of the five minutes was silent, give --minutes 5 alone."
    has_child = Role.CHILD in conversation.roles.values()
    return "" if has_child else "The transcript has no child's lines, so reflections can't be told."


def _doubt_if_unpunctuated(verdict: Verdict, units: Sequence[Utterance]) -> Verdict:
    """Without question marks, any reflection may have been a question, and three of those miss the goal."""
    echoes = tuple(unit for unit in units if unit.code and unit.code.by_model and unit.code.label == "RF")
    marked = sum(any(mark in unit.text for mark in ".?!,") for unit in units) > len(units) / 20
    if verdict.status != "met" or marked or not echoes:
        return verdict
    reason = "The transcript has no punctuation, so check that these were not said as questions."
    return replace(verdict, status="uncertain", reason=f"{verdict.reason} {reason}".strip(), to_check=echoes)


def _to_verdict(
    units: Sequence[Utterance], observation: Observation, roles: Mapping[str, Role | None], goals: Goals
) -> Verdict:
    unclaimed = [
        unit
        for unit in observation.units
        if roles[unit.speaker] is Role.OTHER and is_unnamed(unit.speaker) and has_words(to_phrase(unit.text))
    ]
    verdict = judge(units, _count_child_turns(observation, roles), goals, unclaimed)
    return _doubt_if_unpunctuated(verdict, units)


def to_sheets(conversation: Conversation, situation: Situation, stretch: Stretch, goals: Goals) -> list[Sheet]:
    """One sheet for each caregiver of a coded conversation."""
    return count_observation(conversation, situation, observe(conversation, stretch), goals)


def count_observation(
    conversation: Conversation, situation: Situation, observation: Observation, goals: Goals
) -> list[Sheet]:
    roles = conversation.roles
    present = {unit.speaker for unit in observation.units}
    caregivers = [name for name in roles if roles[name] is Role.PARENT]
    withheld = _why_not_scored(conversation, observation, situation)
    if present.isdisjoint(caregivers):
        withheld = "No caregiver speaks in this stretch."
    has_child = Role.CHILD in roles.values()
    child = _tally(unit for unit in observation.units if roles[unit.speaker] is Role.CHILD)
    sheets = []
    for caregiver in [name for name in caregivers if name in present] or caregivers[:1]:
        units = [unit for unit in observation.units if unit.speaker == caregiver]
        parent = _tally(units)
        eight = Counter(TO_EIGHT.get(label, label) for label in parent.elements())
        counts = _pick(parent, LABELS[Role.PARENT]) | _pick(eight, MERGED_CODES)
        obeyed = _tally_responses(units, COMMANDS)
        answered = _tally_responses(units, {"IQ"})
        sheet = Sheet(
            conversation=conversation.name,
            caregiver=caregiver,
            situation=situation,
            observation=observation,
            counts=counts,
            child_counts=_pick(child, LABELS[Role.CHILD]) if has_child else None,
            after_commands=_pick(obeyed, (*RESPONSES["DC"], OPEN)),
            after_questions=_pick(answered, (*RESPONSES["IQ"], OPEN)),
            composites=to_composites(parent, child, obeyed, answered, situation),
            verdict=Verdict("not scored", withheld) if withheld else _to_verdict(units, observation, roles, goals),
            doubtful=sum(is_doubtful(unit.code) for unit in units),
        )
        sheets.append(sheet)
    return sheets
