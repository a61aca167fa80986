"""The goal criteria of child-led play, and whether doubtful units could change the verdict."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Literal

from dyadscope.conversation import Code, InputError, Utterance
from dyadscope.features.sentences import to_sentences
from dyadscope.features.text import to_tokens
from dyadscope.methods.dpics.scheme import AVOID, PARENT_CODES, is_doubtful

_PLAUSIBLE = 0.1
_COUNTED = {"LP": frozenset({"LP"}), "RF": frozenset({"RF"}), "BD": frozenset({"BD"}), "avoid": AVOID}


@dataclass(frozen=True)
class Goals:
    """Counts in five minutes: at least `lp`, `rf` and `bd`, and at most `avoid` questions, commands and NTA.

    If the child has fewer than `rf` turns, the parent need reflect only the share `quiet` of them.
    The defaults are the ones in common use, and were not checked against the PCIT protocol.
    """

    lp: int = 10
    rf: int = 10
    bd: int = 10
    avoid: int = 3
    quiet: float = 0.75

    def __post_init__(self) -> None:
        for name in ("lp", "rf", "bd", "avoid"):
            if not (0 <= getattr(self, name) < 1000 and getattr(self, name) % 1 == 0):
                raise InputError(f"the goal {name} must be a whole number from 0 to 999.")
        if not 0 <= self.quiet <= 1:
            raise InputError("the goal quiet is a share from 0 to 1, such as 0.75.")

    @classmethod
    def from_mapping(cls, values: Mapping[str, float | str]) -> "Goals":
        names = [field.name for field in fields(cls)]
        try:
            numbers = {name.lower(): float(str(value).replace(",", ".")) for name, value in values.items()}
            whole = {name: int(value) if value.is_integer() else value for name, value in numbers.items()}
            return cls(**whole)  # type: ignore[arg-type]
        except InputError:
            raise
        except (TypeError, ValueError) as error:
            raise InputError(f"a goal is a name and a number, such as lp=8. Names: {', '.join(names)}.") from error


@dataclass(frozen=True)
class Criterion:
    """A count against its goal. `low` and `high` are the counts if every doubtful unit went one way."""

    name: str
    description: str
    count: int
    low: int
    high: int
    goal: int
    at_most: bool = False

    def holds_for(self, count: int) -> bool:
        return count <= self.goal if self.at_most else count >= self.goal

    @property
    def met(self) -> bool:
        return self.holds_for(self.count)

    @property
    def in_doubt(self) -> bool:
        return self.holds_for(self.low) != self.holds_for(self.high)


@dataclass(frozen=True)
class Verdict:
    """`to_check` holds the doubtful units that could change it; it is empty unless the status is uncertain."""

    status: Literal["met", "not met", "uncertain", "not scored"]
    reason: str = ""
    criteria: tuple[Criterion, ...] = ()
    to_check: tuple[Utterance, ...] = ()


def _candidates(code: Code) -> set[str]:
    if not is_doubtful(code):
        return {code.label}
    plausible = {label for label, probability in code.probabilities.items() if probability >= _PLAUSIBLE}
    return {code.label, code.runner_up or code.label, *plausible}


def _could_move(code: Code, labels: Iterable[str]) -> bool:
    candidates = _candidates(code)
    return not candidates.isdisjoint(labels) and not candidates.issubset(labels)


def _most_units(line: Utterance) -> int:
    return len(to_sentences(to_tokens(line.text)))


def judge(units: Sequence[Utterance], child_turns: int, goals: Goals, unclaimed: Sequence[Utterance] = ()) -> Verdict:
    """Judge one caregiver's units from five minutes of child-led play. `unclaimed` lines may be theirs too."""
    codes = [unit.code for unit in units if unit.code]
    rf = goals.rf if child_turns >= goals.rf else math.ceil(goals.quiet * child_turns)
    wanted = [
        ("LP", PARENT_CODES["LP"], goals.lp),
        ("RF", PARENT_CODES["RF"], rf),
        ("BD", PARENT_CODES["BD"], goals.bd),
        ("avoid", "Questions, commands and negative talk", goals.avoid),
    ]
    criteria = []
    for name, description, goal in wanted:
        labels = _COUNTED[name]
        count = sum(code.label in labels for code in codes)
        moves = [code.label in labels for code in codes if _could_move(code, labels)]
        low = count - moves.count(True)
        high = count + moves.count(False) + sum(map(_most_units, unclaimed))
        criteria.append(Criterion(name, description, count, low, high, goal, at_most=name == "avoid"))

    reason = ""
    if rf != goals.rf:
        turns = "1 turn" if child_turns == 1 else f"{child_turns} turns"
        reason = f"The child had only {turns}, so the reflection goal is {rf}."
    if any(not (criterion.met or criterion.in_doubt) for criterion in criteria):
        return Verdict("not met", reason, tuple(criteria))
    doubted = [_COUNTED[criterion.name] for criterion in criteria if criterion.in_doubt]
    if not doubted:
        return Verdict("met", reason, tuple(criteria))
    to_check = (unit for unit in units if unit.code and any(_could_move(unit.code, each) for each in doubted))
    return Verdict("uncertain", reason, tuple(criteria), (*to_check, *unclaimed))
