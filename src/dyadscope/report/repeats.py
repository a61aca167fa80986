"""The tables of Mirheidari et al.: a score's mean and SD over repeats, with and without grouping, and t-tests."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy import stats

from dyadscope.learning.comparison import Comparison, Score
from dyadscope.learning.metrics import Numbers
from dyadscope.report import scores
from dyadscope.report.document import Table, to_p


def _by_repeat(comparison: Comparison, by_split: Numbers) -> Numbers:
    repeats = np.array([split.repeat for split in comparison.splits])
    return np.bincount(repeats, by_split) / np.bincount(repeats)


def _to_mean_and_sd(comparison: Comparison, score: Score) -> tuple[float, float]:
    values = _by_repeat(comparison, score.by_split[comparison.task.scale.main])
    return float(values.mean()), float(values.std(ddof=1)) if len(values) > 1 else np.nan


def _to_method(score: Score) -> tuple[str, str]:
    return score.predictions.features, score.predictions.learner


def to_records(grouped: Comparison, ungrouped: Comparison) -> list[dict[str, Any]]:
    loose = {_to_method(score): score for score in ungrouped.scores}
    records = scores.to_records(grouped)
    for record, score in zip(records, grouped.scores, strict=True):
        record |= zip(("mean_over_repeats", "sd_over_repeats"), _to_mean_and_sd(grouped, score), strict=True)
        if other := loose.get(_to_method(score)):
            record |= zip(("ungrouped_mean", "ungrouped_sd"), _to_mean_and_sd(ungrouped, other), strict=True)
    return records


def summarise(grouped: Comparison, ungrouped: Comparison) -> str:
    size = len(ungrouped.methods)
    one, two = (
        np.mean([_to_mean_and_sd(each, score)[0] for score in each.scores[1 : size + 1]])
        for each in (grouped, ungrouped)
    )
    return (
        f"The paper's methods average {one:.1%} when grouped by {grouped.groups.by}, and {two:.1%} with its ungrouped "
        "folds, which may put twins on both sides."
    )


def _to_tests(comparison: Comparison, size: int) -> Iterator[tuple[Any, ...]]:
    """Each kind of features, and each learner, against the best of its kind."""
    ratio = np.mean([len(split.test) / len(split.train) for split in comparison.splits])
    for kind in ("features", "learner"):
        members: dict[str, list[Numbers]] = {}
        for score in comparison.scores[1 : size + 1]:
            members.setdefault(getattr(score.predictions, kind), []).append(score.by_split[comparison.task.scale.main])
        means = {name: np.mean(own, axis=0) for name, own in members.items()}
        best = max(means, key=lambda name: means[name].mean())
        for name in (name for name in means if name != best):
            gaps = means[name] - means[best]
            runs = _by_repeat(comparison, gaps)
            plain = stats.ttest_1samp(runs, 0).pvalue if np.ptp(runs) > 1e-9 else np.nan
            corrected = gaps.mean() / (((1 / len(gaps) + ratio) * gaps.var(ddof=1)) ** 0.5 + 1e-12)
            yield kind, name, best, gaps.mean(), to_p(plain), to_p(2 * stats.t.sf(abs(corrected), len(gaps) - 1))


def to_tables(grouped: Comparison, ungrouped: Comparison, to_modality: Callable[[str], str]) -> Iterator[Table]:
    def to_cell(comparison: Comparison, score: Score) -> str:
        mean, sd = _to_mean_and_sd(comparison, score)
        return f"{100 * mean:.1f}" + ("" if np.isnan(sd) else f" ± {100 * sd:.1f}")

    cells: dict[str, dict[str, dict[str, str]]] = {"voice": {}, "text": {}, "voice and text": {}}
    for one, two in zip(grouped.scores[1:], ungrouped.scores[1:], strict=False):
        features, learner = _to_method(one)
        cell = f"{to_cell(grouped, one)} ({100 * _to_mean_and_sd(ungrouped, two)[0]:.1f})"
        cells[to_modality(features)].setdefault(features, {})[learner] = cell
    note = (
        f"{scores.MEASURES[grouped.task.scale.main]} in percent: its mean over folds, "
        f"± the SD over repeats, grouped by {grouped.groups.by}. In brackets, with the paper's ungrouped folds. "
        f"The commonest class scores {to_cell(grouped, grouped.scores[0])}."
    )
    for modality, rows in cells.items():
        if rows:
            learners = list(next(iter(rows.values())))
            body = ((features, *map(own.get, learners)) for features, own in rows.items())
            name = modality.replace(" ", "-")
            yield Table(name, modality.capitalize(), ("Features", *learners), body, note, brief=True)
    header = ("Kind", "This", "Against", "Difference", "p, over repeats", "p, corrected")
    note = (
        "Paired t-tests. Repeats reuse the same cases, so the test over repeats, like the paper's, finds too much. "
        "The corrected one (Nadeau and Bengio, 2003) allows for that."
    )
    yield Table("t-tests", "t-tests", header, _to_tests(grouped, len(ungrouped.methods)), note)
