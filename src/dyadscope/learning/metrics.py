"""Scores for codes and for ratings.

Each is computed from sums over cases. Groups can then be resampled by weighting their sums, thousands at a time.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[Any]

_DRAWS = 2000


class Scale(Protocol):
    @property
    def main(self) -> str:
        """The measure that rows are ranked and tested by."""

    def tally(self, truth: Numbers, predicted: Numbers, groups: Numbers) -> Numbers:
        """A row of sums for each group. Groups are numbered from 0."""

    def measure(self, sums: Numbers) -> dict[str, Numbers]:
        """The scores from rows of sums."""


def _divide(top: Numbers, bottom: Numbers, empty: float = 0.0) -> Numbers:
    return np.asarray(np.divide(top, bottom, out=np.full(np.broadcast(top, bottom).shape, empty), where=bottom > 1e-12))


def to_kappa(table: Numbers, distances: Numbers | None = None) -> Numbers:
    """Cohen's kappa of confusion matrices, weighted if there are `distances`. NaN if chance leaves no room."""
    distances = 1 - np.eye(table.shape[-1]) if distances is None else distances
    chance = _divide(table.sum(-1)[..., None] * table.sum(-2)[..., None, :], table.sum((-2, -1), keepdims=True))
    return 1 - _divide((table * distances).sum((-2, -1)), (chance * distances).sum((-2, -1)), np.nan)


def score_classes(table: Numbers) -> dict[str, Numbers]:
    """Each class's scores, from confusion matrices with the truth in rows."""
    hits = np.diagonal(table, axis1=-2, axis2=-1)
    given, predicted = table.sum(-1), table.sum(-2)
    f1 = _divide(2 * hits, given + predicted)
    return {"precision": _divide(hits, predicted), "recall": _divide(hits, given), "f1": f1}


@dataclass(frozen=True)
class Classes:
    """The truth is a class's number, and a prediction is a score for each class."""

    names: Sequence[str]
    main: str = "macro_f1"

    def tally(self, truth: Numbers, predicted: Numbers, groups: Numbers) -> Numbers:
        size = len(self.names)
        cells = (groups * size + truth) * size + (predicted.argmax(axis=1) if predicted.ndim == 2 else predicted)
        return np.bincount(cells, minlength=(groups.max() + 1) * size**2).reshape(-1, size**2).astype(float)

    def to_tables(self, sums: Numbers) -> Numbers:
        return sums.reshape(*sums.shape[:-1], len(self.names), len(self.names))

    def measure(self, sums: Numbers) -> dict[str, Numbers]:
        """As in scikit-learn, a macro mean is over the classes that were given or predicted."""
        table = self.to_tables(sums)
        each = score_classes(table)
        given = table.sum(-1)
        total = sums.sum(-1)
        accuracy = _divide(np.trace(table, axis1=-2, axis2=-1), total)
        present = (given + table.sum(-2) > 0).sum(-1)
        return {
            "accuracy": accuracy,
            **{f"macro_{name}": _divide(values.sum(-1), present) for name, values in each.items()},
            **{f"micro_{name}": accuracy for name in each},  # Equal, since a case has one class.
            "weighted_f1": _divide((each["f1"] * given).sum(-1), total),
            "kappa": to_kappa(table),
        }


@dataclass(frozen=True)
class Ratings:
    """The truth and a prediction are numbers. Cases are ranked once, not again in each resample."""

    main: str = "mse"

    def tally(self, truth: Numbers, predicted: Numbers, groups: Numbers) -> Numbers:
        from scipy import stats

        columns = [np.ones(len(truth)), (predicted - truth) ** 2, np.abs(predicted - truth)]
        for one, two in ((truth, predicted), stats.rankdata([truth, predicted], axis=1) / len(truth)):
            columns += [one, two, one**2, two**2, one * two]
        return np.column_stack([np.bincount(groups, column) for column in columns])

    def measure(self, sums: Numbers) -> dict[str, Numbers]:
        _, mse, mae, *moments = np.moveaxis(_divide(sums, sums[..., :1]), -1, 0)
        scores = {"mse": mse, "mae": mae}
        for name, (one, two, ones, twos, both) in (("pearson", moments[:5]), ("spearman", moments[5:])):
            spread = np.sqrt(np.maximum(ones - one**2 - 1e-12, 0) * np.maximum(twos - two**2 - 1e-12, 0))
            scores[name] = _divide(both - one * two, spread, np.nan)
        return scores


def to_merit(scale: Scale, sums: Numbers) -> Numbers:
    """The main measure, signed so that more is better."""
    return scale.measure(sums)[scale.main] * (-1 if scale.main == "mse" else 1)


def resample(tallies: Numbers, seed: int) -> Numbers:
    """The sums of bootstrap samples of the groups."""
    kinds, counts = np.unique(tallies, axis=0, return_counts=True)
    return np.asarray(np.random.default_rng(seed).multinomial(len(tallies), counts / len(tallies), _DRAWS) @ kinds)


def to_interval(values: Numbers) -> tuple[float, float]:
    """The middle 95% of resampled scores."""
    known = values[~np.isnan(values)]
    low, high = np.percentile(known, [2.5, 97.5]) if len(known) else (np.nan, np.nan)
    return float(low), float(high)


def compare_pair(scale: Scale, one: Numbers, two: Numbers, seed: int) -> float:
    """The two-sided p of a paired permutation test, which swaps two methods' predictions group by group."""
    moved = np.random.default_rng(seed).integers(0, 2, (_DRAWS, len(one))) @ (two - one)
    gaps = np.abs(to_merit(scale, one.sum(0) + moved) - to_merit(scale, two.sum(0) - moved))
    seen = abs(to_merit(scale, one.sum(0)) - to_merit(scale, two.sum(0)))
    return float((1 + (gaps >= seen - 1e-12).sum()) / (1 + _DRAWS))


def adjust_holm(values: Sequence[float]) -> list[float]:
    """p values corrected for their number."""
    order = np.argsort(values)
    raised = np.maximum.accumulate(np.asarray(values, float)[order] * np.arange(len(order), 0, -1))
    return [float(p) for p in np.minimum(raised, 1)[np.argsort(order)]]
