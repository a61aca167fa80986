"""Sets two codings side by side, unit by unit."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from dyadscope.conversation import Conversation, InputError, Role, Utterance
from dyadscope.learning.matching import match_units
from dyadscope.learning.metrics import Numbers

NO_UNIT = "(no unit)"

Confusions = Counter[tuple[str, str]]


class Disagreement(NamedTuple):
    conversation: str
    before: Utterance | None
    one: Utterance | None
    two: Utterance | None


def _to_label(unit: Utterance | None) -> str | None:
    return NO_UNIT if unit is None else unit.code.label if unit.code else None


def _to_tenths(units: Sequence[Utterance]) -> dict[int, str]:
    return {
        tenth: unit.code.label
        for unit in units
        if unit.code and unit.start_ms is not None
        for tenth in range(unit.start_ms // 100, min(unit.end_ms or 0, unit.start_ms + 600_000) // 100)
    }


def _by_time(one: Sequence[Utterance], two: Sequence[Utterance]) -> Iterator[tuple[str, str]]:
    """Tenths of a second in which both have a coded unit."""
    first, second = _to_tenths(one), _to_tenths(two)
    return ((label, second[tenth]) for tenth, label in first.items() if tenth in second)


@dataclass
class UnitAgreement:
    """One role's units. `by_unit` has each conversation's pairs of codes. `uncoded` counts those with only one code."""

    role: Role
    by_unit: dict[str, Confusions] = field(default_factory=dict)
    by_word: Confusions = field(default_factory=Counter)
    by_time: Confusions = field(default_factory=Counter)
    disagreements: list[Disagreement] = field(default_factory=list)
    uncoded: int = 0

    def add(self, first: Conversation, second: Conversation, *, no_code: str | None) -> None:
        """A unit with the label `no_code` that the other coder did not cut is no disagreement."""
        one, two = list(first.said_by(self.role)), list(second.said_by(self.role))
        if not (any(unit.code for unit in one) and any(unit.code for unit in two)):
            return
        matching = match_units(one, two)
        if matching.likeness < 0.5:
            raise InputError(
                f'in "{first.name}", the {self.role}\'s words differ too much between the two files to line them up. '
                "Check that they are the same conversation, with the same roles."
            )
        earlier = {id(unit): before for each in (first, second) for before, unit in pairwise(each.utterances)}
        # A piece of a line that the other coder left blank is not a unit that they missed.
        blank: set[tuple[int | None, int | None]] = {(i, None) for i, j in matching.shared if not two[j].code}
        blank |= {(None, j) for i, j in matching.shared if not one[i].code}
        confusions: Confusions = Counter()
        for i, j in matching.pairs:
            units = None if i is None else one[i], None if j is None else two[j]
            a, b = map(_to_label, units)
            if a is None or b is None or (i, j) in blank:
                self.uncoded += any(unit and unit.code for unit in units)
            elif {a, b} != {NO_UNIT, no_code}:
                confusions[a, b] += 1
                if a != b:
                    self.disagreements.append(Disagreement(first.name, earlier.get(id(units[0] or units[1])), *units))
        for (i, j), words in matching.shared.items():
            if (a := _to_label(one[i])) and (b := _to_label(two[j])):
                self.by_word[a, b] += words
        self.by_time.update(_by_time(one, two))
        if confusions:
            self.by_unit[first.name] = confusions

    @property
    def labels(self) -> list[str]:
        """The commonest first, and `NO_UNIT` last."""
        counts = Counter(label for own in self.by_unit.values() for pair in own.elements() for label in pair)
        return sorted(counts, key=lambda label: (label == NO_UNIT, -counts[label], label))


def to_matrix(confusions: Confusions, labels: Sequence[str] | None = None) -> Numbers:
    labels = labels or sorted({label for pair in confusions for label in pair})
    return np.array([[confusions[one, two] for two in labels] for one in labels], float)
