"""The papers' learners, each with the setting that is searched inside the training part."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC, LinearSVR

from dyadscope.conversation import InputError
from dyadscope.learning.metrics import Numbers
from dyadscope.models.extras import require

ROUNDS = "n_estimators"


class Learner(NamedTuple):
    """A scikit-learn estimator. With no `values` to search, it is used as it is."""

    name: str
    estimator: Any
    setting: str = ""
    values: Sequence[float] = ()

    def untuned(self) -> "Learner":
        return Learner(self.name, self.estimator)


class Ordinal(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Ordered classes, as one logistic regression for each threshold (Frank and Hall, 2001)."""

    def __init__(self, C: float = 1.0) -> None:
        self.C = C

    def fit(self, features: Any, levels: Numbers) -> Self:
        self.classes_ = np.unique(levels)
        self.steps_ = [LogisticRegression(C=self.C).fit(features, levels > level) for level in self.classes_[:-1]]
        return self

    def predict_proba(self, features: Any) -> Numbers:
        above = np.minimum.accumulate([step.predict_proba(features)[:, 1] for step in self.steps_]).T
        return np.asarray(-np.diff(above, prepend=1, append=0))


def _to_centred(regressor: Any) -> Any:
    """liblinear penalises the intercept, which would pull every estimate towards a rating of zero."""
    return TransformedTargetRegressor(regressor, transformer=StandardScaler(with_std=False), check_inverse=False)


def _to_boosting(for_classes: bool, seed: int) -> Learner:
    require("research", "XGBoost")
    from xgboost import XGBClassifier, XGBRegressor

    settings = {"max_depth": 4, "max_bin": 32, "colsample_bytree": 0.3, "n_jobs": 1, "random_state": seed}
    return Learner("xgboost", (XGBClassifier if for_classes else XGBRegressor)(**settings), ROUNDS, (30, 60, 120))


def find_learner(name: str, *, for_classes: bool, seed: int) -> Learner:
    if name == "xgboost":
        return _to_boosting(for_classes, seed)
    if for_classes:
        learners = [
            Learner("logistic", LogisticRegression(max_iter=1000), "C", (1, 10, 100)),
            Learner("svm", LinearSVC(max_iter=3000, random_state=seed), "C", (0.1, 1, 10)),
            Learner("forest", RandomForestClassifier(random_state=seed)),
            Learner("neighbours", KNeighborsClassifier(3)),
            Learner("ordinal", Ordinal(), "C", (0.1, 1, 10)),
        ]
    else:
        learners = [
            Learner("ridge", Ridge(), "alpha", (0.3, 1, 3, 10, 30, 100, 10_000)),
            Learner("svr", _to_centred(LinearSVR(random_state=seed)), "regressor__C", (0.01, 0.1, 1)),
            Learner("forest", RandomForestRegressor(random_state=seed, max_features="sqrt")),
            Learner("neighbours", KNeighborsRegressor(3)),
        ]
    known = {learner.name: learner for learner in learners}
    if name not in known:
        kind = "codes and classes" if for_classes else "ratings"
        raise InputError(f'"{name}" is not a learner for {kind}. Use one of: {", ".join(known)}, xgboost.')
    return known[name]
