"""Several methods' held-out predictions for the same cases, and how well each did."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from dyadscope.learning.folds import Groups, Index, Split
from dyadscope.learning.metrics import (
    Classes,
    Numbers,
    Scale,
    adjust_holm,
    compare_pair,
    resample,
    to_interval,
    to_merit,
)

BASELINE = "baseline"


class Task(NamedTuple):
    """What is to be predicted."""

    truth: Numbers
    scale: Scale
    groups: Groups
    seed: int = 0

    @property
    def classes(self) -> Sequence[str]:
        """Empty for ratings."""
        return self.scale.names if isinstance(self.scale, Classes) else ()


class Predictions(NamedTuple):
    """One method's predictions for each split's test cases. Scores for classes may or may not be `probabilities`."""

    features: str
    learner: str
    by_split: Sequence[Numbers]
    probabilities: bool = True

    @property
    def key(self) -> tuple[str, str]:
        return self.features, self.learner

    @property
    def name(self) -> str:
        return self.learner if self.features == BASELINE else " + ".join(filter(None, self.key))

    @property
    def pooled(self) -> Numbers:
        return np.concatenate(self.by_split)


class Score(NamedTuple):
    """By measure: the score of all held-out cases together, its 95% interval, and each split's score.

    `p` tests the main measure against the best row's, with Holm's correction.
    """

    predictions: Predictions
    values: dict[str, float]
    intervals: dict[str, tuple[float, float]]
    by_split: dict[str, Numbers]
    p: float | None

    def to_sd(self, measure: str) -> float:
        known = self.by_split[measure][~np.isnan(self.by_split[measure])]
        return float(known.std(ddof=1)) if len(known) > 1 else np.nan


def guess(task: Task, splits: Sequence[Split]) -> Predictions:
    """The trivial baseline. With nothing to train on, it may look at the test cases."""
    seen = [task.truth[split.train if len(split.train) else split.test] for split in splits]
    if isinstance(task.scale, Classes):
        name = "commonest class"
        usual = [np.bincount(own, minlength=len(task.scale.names)) / len(own) for own in seen]
    else:
        name = "the mean"
        usual = [own.mean() for own in seen]
    return Predictions(BASELINE, name, [np.array([usual[i]] * len(split.test)) for i, split in enumerate(splits)])


@dataclass(frozen=True)
class Comparison:
    task: Task
    splits: Sequence[Split]
    methods: Sequence[Predictions]

    @cached_property
    def cases(self) -> Index:
        """The case of each pooled prediction."""
        return np.concatenate([split.test for split in self.splits])

    @property
    def truth(self) -> Numbers:
        return self.task.truth[self.cases]

    @property
    def groups(self) -> Groups:
        return self.task.groups.take(self.cases)

    def tally(self, predictions: Predictions) -> Numbers:
        """A row of sums per group, in the order of the groups' sorted names."""
        return self.task.scale.tally(self.truth, predictions.pooled, np.unique_inverse(self.groups.names)[1])

    def test(self, one: Predictions, two: Predictions) -> float:
        return compare_pair(self.task.scale, self.tally(one), self.tally(two), self.task.seed)

    @cached_property
    def best(self) -> Predictions:
        rows = [guess(self.task, self.splits), *self.methods]
        return max(rows, key=lambda each: float(to_merit(self.task.scale, self.tally(each).sum(0))))

    def _score(self, predictions: Predictions, p: float | None) -> Score:
        scale = self.task.scale
        tallies = self.tally(predictions)
        values = {name: float(value) for name, value in scale.measure(tallies.sum(0)).items()}
        draws = scale.measure(resample(tallies, self.task.seed))
        intervals = {name: to_interval(each) if len(tallies) > 1 else (np.nan, np.nan) for name, each in draws.items()}
        sums = [
            scale.tally(self.task.truth[split.test], own, np.zeros(len(own), int))[0]
            for split, own in zip(self.splits, predictions.by_split, strict=True)
            if len(own)
        ]
        if predictions.features == BASELINE:  # A constant's correlation comes only from how the folds differ.
            for name in values.keys() & {"pearson", "spearman"}:
                values[name], intervals[name] = np.nan, (np.nan, np.nan)
        return Score(predictions, values, intervals, scale.measure(np.array(sums)), p)

    @cached_property
    def scores(self) -> list[Score]:
        """The trivial baseline's, then each method's."""
        rows = [guess(self.task, self.splits), *self.methods]
        others = [i for i, each in enumerate(rows) if each.key != self.best.key and self.groups.size > 1]
        tests = dict(zip(others, adjust_holm([self.test(rows[i], self.best) for i in others]), strict=True))
        return [self._score(each, tests.get(i)) for i, each in enumerate(rows)]

    def find(self, predictions: Predictions) -> Score:
        return next(score for score in self.scores if score.predictions.key == predictions.key)
