"""The default rater: ridge regression for a number, with thresholds on it for ordered classes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize, special

from dyadscope.features.design import Design
from dyadscope.learning.comparison import Task
from dyadscope.learning.folds import Index, to_splits
from dyadscope.learning.linear import Linear, fit_ridge
from dyadscope.learning.metrics import Numbers, Ratings
from dyadscope.learning.scheme_coder import fit_role
from dyadscope.learning.search import INNER_FOLDS, to_inner_splits

COVERAGE = 0.9
_PENALTIES = (1000, 30, 10, 3, 1.5, 0.7, 0.2, 0.05)


class Target(NamedTuple):
    """`numbers` are the ratings behind ordered classes, or the ratings themselves. Categories have none."""

    task: Task
    numbers: Numbers | None


@dataclass(frozen=True)
class Rater:
    """`ends` are the lowest and highest rating seen. `steps` are an ordinal model's slope and thresholds."""

    linear: Linear
    classes: Sequence[str] = ()
    ends: Sequence[float] = ()
    steps: Sequence[float] = ()
    errors: Sequence[float] = ()
    """How far below and above its estimate a rating may lie."""

    def predict(self, design: Design) -> Numbers:
        """Ratings, or the probabilities of the classes."""
        scores = self.linear.predict(design).astype(float)
        if self.steps:
            return _to_levels(scores[:, 0], np.array(self.steps))
        if self.classes:
            return np.asarray(special.softmax(scores, axis=1))
        return np.asarray(scores[:, 0].clip(self.ends[0], self.ends[1]))

    def to_interval(self, rating: float) -> Numbers:
        return np.asarray((rating + np.array(self.errors)).clip(self.ends[0], self.ends[1]))

    def to_settings(self) -> dict[str, Any]:
        return {name: list(getattr(self, name)) for name in ("classes", "ends", "steps", "errors")}


def _to_levels(scores: Numbers, steps: Numbers) -> Numbers:
    """Proportional odds."""
    below = special.expit(np.sort(steps[1:]) - steps[0] * scores[:, None])
    return np.asarray(np.diff(below, prepend=0, append=1))


def _fit_steps(scores: Numbers, levels: Numbers, size: int) -> list[float]:
    centre, spread = scores.mean(), scores.std() + 1e-6

    def loss(steps: Numbers) -> float:
        shares = _to_levels((scores - centre) / spread, steps)[np.arange(len(levels)), levels]
        return float(steps @ steps / 200 - np.log(shares + 1e-9).sum())

    bounds = [(0, None)] + [(None, None)] * (size - 1)
    slope, *cuts = optimize.minimize(loss, np.append(1, np.linspace(-1, 1, size - 1)), bounds=bounds).x
    return [float(each) for each in (slope / spread, *(cut + slope * centre / spread for cut in cuts))]


def fit_rater(design: Design, target: Target, cases: Index) -> Rater:
    """The penalty, the thresholds and the interval all come from folds within `cases`."""
    task = target.task
    if target.numbers is None:
        return Rater(fit_role(design, task, cases), task.classes)
    numbers = target.numbers[cases].astype(np.float32)[:, None]
    groups = task.groups.names[cases]
    own = design.take(cases)
    held = np.zeros((len(_PENALTIES), len(cases)))
    inner = to_inner_splits(task._replace(scale=Ratings()), cases) or to_splits(cases, INNER_FOLDS, task.seed)
    for train, test, _ in inner:
        models = fit_ridge(own.take(train), numbers[train], groups[train], _PENALTIES)
        tested = own.take(test)
        held[:, test] = [model.predict(tested)[:, 0] for model in models]
    best = int(((held - numbers.T) ** 2).sum(axis=1).argmin())
    linear = next(fit_ridge(own, numbers, groups, [_PENALTIES[best]]))
    ends = [float(numbers.min()), float(numbers.max())]
    if task.classes:
        return Rater(linear, task.classes, ends, steps=_fit_steps(held[best], task.truth[cases], len(task.classes)))
    errors = numbers[:, 0] - held[best].clip(*ends)
    tail = (1 - COVERAGE) / 2
    below = np.quantile(errors, tail, method="lower")
    above = np.quantile(errors, 1 - tail, method="higher")
    return Rater(linear, ends=ends, errors=[min(float(below), 0), max(float(above), 0)])
