"""Cross-validates features against learners, with a grid search inside each training part.

The scores are those of scikit-learn's GridSearchCV over the same pipelines. It is faster because pretrained features
are computed once, fitted ones once per split for all learners and settings, and boosted trees once for all sizes.
"""

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse, special
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.preprocessing import StandardScaler
from sklearn.utils.parallel import Parallel, delayed

from dyadscope.conversation import InputError
from dyadscope.learning.comparison import Predictions, Task
from dyadscope.learning.folds import Index, Split, to_splits
from dyadscope.learning.learners import ROUNDS, Learner
from dyadscope.learning.metrics import Classes, Numbers, to_merit
from dyadscope.models.runtime import THREADS
from dyadscope.speech.progress import Progress, quiet

INNER_FOLDS = 3
_SMALL = 5000  # Below this many cases times methods times splits, starting processes costs more than it saves.

Mapper = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]
"""Runs a function on each item, anywhere, and gives the results in order."""


class UnitScaler(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Standardises, then makes a row about as long as one of TF-IDF, so that one grid suits both."""

    def fit(self, values: Numbers, _: Any = None) -> Self:
        self.scaler_ = StandardScaler().fit(values)
        return self

    def transform(self, values: Numbers) -> Numbers:
        return np.asarray(self.scaler_.transform(values) / values.shape[1] ** 0.5)


@dataclass(frozen=True, eq=False)
class Block:
    """An input for each case, and the scikit-learn transformer that is fitted to the training cases' inputs."""

    inputs: Numbers
    transformer: Any = None


class Features(NamedTuple):
    """Blocks side by side. `finish` may then pick from or combine their columns, case by case."""

    name: str
    blocks: tuple[Block, ...]
    finish: Callable[[Any], Any] | None = None


Pair = tuple[Features, Learner]


def to_objects(items: Sequence[Any]) -> Numbers:
    """An array of texts or lists, which can be indexed by case."""
    return np.fromiter(items, object, len(items))


def to_inner_splits(task: Task, train: Index) -> list[Split]:
    """Splits of a training part, numbered within it. There are none if it has only one group."""
    groups = task.groups.names[train]
    classes = task.truth[train] if isinstance(task.scale, Classes) else None
    return to_splits(groups, INNER_FOLDS, task.seed, classes=classes) if len(set(groups)) > 1 else []


def _transform(pairs: Sequence[Pair], train: Index, test: Index) -> Iterator[list[Any]]:
    """Each pair's training and test matrix."""
    done: dict[Block, tuple[Any, Any]] = {}
    for features, _ in pairs:
        for block in (block for block in features.blocks if block not in done):
            one, two = block.inputs[train], block.inputs[test]
            fitted = block.transformer and clone(block.transformer)
            done[block] = (fitted.fit_transform(one), fitted.transform(two)) if fitted else (one, two)
        sides = zip(*(done[block] for block in features.blocks), strict=True)
        joined = [sparse.hstack(side, "csr") if any(map(sparse.issparse, side)) else np.hstack(side) for side in sides]
        yield [features.finish(side) for side in joined] if features.finish else joined


def _predict(task: Task, learner: Learner, values: Sequence[float], sides: list[Any], train: Index) -> list[Numbers]:
    """The predictions for the test side at each of `values`, or once if there are none."""
    train_side, test_side = sides
    truth = task.truth[train]
    present = None
    if isinstance(task.scale, Classes):
        present, truth = np.unique_inverse(truth)

    def apply(model: Any, **options: Any) -> Numbers:
        if present is None:
            return np.asarray(model.predict(test_side, **options), float)
        scores = np.zeros((test_side.shape[0], len(task.classes)))
        if model is None:
            scores[:, present] = 1
        elif hasattr(model, "predict_proba"):
            scores[:, present] = model.predict_proba(test_side, **options)
        else:
            margins = model.decision_function(test_side)
            scores[:, present] = special.softmax(margins if margins.ndim == 2 else np.outer(margins, [-1, 1]), axis=1)
        return scores

    def fit(value: float | None) -> Any:
        if present is not None and len(present) == 1:
            return None
        settings = {} if value is None else {learner.setting: value}
        return clone(learner.estimator).set_params(**settings).fit(train_side, truth)

    if values and learner.setting == ROUNDS:
        largest = fit(max(values))
        return [apply(largest, iteration_range=(0, value)) for value in values]
    return [apply(fit(value)) for value in values] or [apply(fit(None))]


def _choose(task: Task, pairs: Sequence[Pair], train: Index) -> list[Sequence[float]]:
    """Each pair's best value, by its mean score over folds of the training part."""
    searched = [(features, learner) for features, learner in pairs if learner.values]
    if not searched:
        return [[] for _ in pairs]
    merits = [np.zeros(len(learner.values)) for _, learner in searched]
    for inner in to_inner_splits(task, train):
        own, held = train[inner.train], train[inner.test]
        for merit, (_, learner), sides in zip(merits, searched, _transform(searched, own, held), strict=True):
            for i, predicted in enumerate(_predict(task, learner, learner.values, sides, own)):
                merit[i] += to_merit(task.scale, task.scale.tally(task.truth[held], predicted, np.zeros_like(held))[0])
    best = (learner.values[int(merit.argmax())] for (_, learner), merit in zip(searched, merits, strict=True))
    return [[next(best)] if learner.values else [] for _, learner in pairs]


def _run(job: tuple[Task, Sequence[Pair], Split]) -> list[Numbers]:
    task, pairs, (train, test, _) = job
    with warnings.catch_warnings(action="ignore"):  # That a learner stopped at its limit of steps.
        try:
            chosen = zip(pairs, _choose(task, pairs, train), _transform(pairs, train, test), strict=True)
            return [_predict(task, learner, values, sides, train)[0] for (_, learner), values, sides in chosen]
        except ValueError as error:
            features, _ = pairs[0]
            problem = f"{features.name} can't be fitted to {len(train)} training cases ({error}). Add more cases."
            raise InputError(problem) from error


def on_processes(work: Callable[[Any], Any], items: Sequence[Any]) -> Iterable[Any]:
    # With no max_nbytes, large arrays would pass through the system's temporary folder.
    parallel = Parallel(min(THREADS, len(items)), return_as="generator", max_nbytes=None, batch_size=1)
    return parallel(delayed(work)(item) for item in items)  # type: ignore[no-any-return]


def search(
    task: Task,
    pairs: Sequence[Pair],
    splits: Sequence[Split],
    *,
    mapper: Mapper | None = None,
    progress: Progress = quiet,
) -> list[Predictions]:
    """Pairs whose features start with the same block share one job, in which that block is fitted once."""
    shared: dict[Block, list[int]] = {}
    for i, (features, _) in enumerate(pairs):
        shared.setdefault(features.blocks[0], []).append(i)
    jobs = [(members, split) for members in shared.values() for split in splits]
    size = len(task.truth) * len(pairs) * len(splits)
    mapper = mapper or (on_processes if size > _SMALL else map)
    found: list[list[Numbers]] = [[] for _ in pairs]
    outcomes = mapper(_run, [(task, [pairs[i] for i in members], split) for members, split in jobs]) if jobs else ()
    for done, ((members, _), outcome) in enumerate(zip(jobs, outcomes, strict=True), 1):
        for i, predicted in zip(members, outcome, strict=True):
            found[i].append(predicted)
        progress("Cross-validating", done, len(jobs))
    return [
        Predictions(features.name, learner.name, own, hasattr(learner.estimator, "predict_proba"))
        for (features, learner), own in zip(pairs, found, strict=True)
    ]
