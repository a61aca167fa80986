"""Linear mixed models with crossed random intercepts, by maximum likelihood, and a permutation check of their effects.

statsmodels fits crossed effects as one dense group, which takes minutes a model at a thousand cases.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy import linalg, optimize, stats

from dyadscope.learning.metrics import Numbers, adjust_holm

PERMUTATIONS = 2000
_LEAST_FREEDOM = 10


class Effect(NamedTuple):
    """A model against the null model. `p` and `p_permuted` are corrected for all the models together."""

    name: str
    aic: float
    chi2: float
    freedom: int
    p: float
    p_permuted: float


def to_dummies(labels: Numbers) -> Numbers:
    names, places = np.unique_inverse(labels)
    return np.eye(len(names))[places]


def _to_basis(columns: Numbers) -> Numbers:
    """Orthonormal columns that span a constant and these."""
    basis, steps, _ = linalg.qr(np.column_stack([np.ones(len(columns)), columns]), mode="economic", pivoting=True)
    return np.asarray(basis[:, np.abs(np.diag(steps)) > 1e-8])


def fit_mixed(ratings: Numbers, basis: Numbers, factors: Sequence[Numbers]) -> tuple[float, Numbers]:
    """The greatest log likelihood, and there each random column's SD over the residual SD."""
    size, random = len(ratings), np.hstack([np.zeros((len(ratings), 0)), *factors])
    owners = np.repeat(np.arange(len(factors)), [factor.shape[1] for factor in factors]).astype(int)
    # With the fixed effects projected out, each step needs only two factorisations of the random effects' size.
    left, errors = random - basis @ (basis.T @ random), ratings - basis @ (basis.T @ ratings)
    whole, rest, pull = random.T @ random, left.T @ left, left.T @ errors

    def deviance(ratios: Numbers) -> float:
        scale, eye = ratios[owners], np.eye(len(owners))
        outer = np.outer(scale, scale)
        explained = np.linalg.solve(rest * outer + eye, pull * scale) @ (pull * scale)
        variance = max(errors @ errors - explained, 1e-12) / size
        return float(np.linalg.slogdet(whole * outer + eye)[1] + size * (1 + np.log(2 * np.pi * variance)))

    ratios = np.full(len(factors), 0.5)
    if factors:
        ratios = np.abs(
            optimize.minimize(deviance, ratios, method="Nelder-Mead", options={"xatol": 2e-3, "fatol": 2e-3}).x
        )
    return -deviance(ratios) / 2, ratios[owners]


def compare_effects(
    ratings: Numbers, models: Mapping[str, Numbers], groupings: Sequence[Numbers], seed: int
) -> list[Effect]:
    """The null model, and then each set of fixed effects that leaves enough cases over.

    The permutation check takes the null model's variances as known, makes the errors independent, and shuffles them
    (Freedman and Lane, 1983). No model is fitted again, so its cost is one matrix product for each.
    """
    size, factors = len(ratings), [to_dummies(own) for own in groupings if 1 < len(set(own)) < len(own)]
    null, scales = fit_mixed(ratings, _to_basis(np.zeros((size, 0))), factors)
    directions, spreads, _ = np.linalg.svd(np.hstack([np.zeros((size, 0)), *factors]) * scales, full_matrices=False)

    def whiten(values: Numbers) -> Numbers:
        return np.asarray(values + directions @ ((directions * ((1 + spreads**2) ** -0.5 - 1)).T @ values))

    ones = whiten(np.ones(size))
    ones /= np.linalg.norm(ones)
    errors = whiten(ratings) - ones * (ones @ whiten(ratings))
    shuffled = np.vstack([errors, np.random.default_rng(seed).permuted(np.tile(errors, (PERMUTATIONS, 1)), axis=1)])
    shuffled -= np.outer(shuffled @ ones, ones)
    rows = []
    for name, columns in models.items():
        basis = _to_basis(columns)
        if 1 < basis.shape[1] <= size - _LEAST_FREEDOM:
            likelihood, freedom = fit_mixed(ratings, basis, factors)[0], basis.shape[1] - 1
            shares = ((shuffled @ np.linalg.qr(whiten(basis))[0]) ** 2).sum(axis=1) / (shuffled**2).sum(axis=1)
            chi2, aic = max(2 * (likelihood - null), 0), 2 * (freedom + len(factors) + 2 - likelihood)
            rows.append((name, aic, chi2, freedom, stats.chi2.sf(chi2, freedom), (shares >= shares[0]).mean()))
    tests = zip(rows, adjust_holm([row[4] for row in rows]), adjust_holm([row[5] for row in rows]), strict=True)
    return [
        Effect("null", 2 * (len(factors) + 2 - null), np.nan, 0, np.nan, np.nan),
        *(Effect(*row[:4], *ps) for row, *ps in tests),
    ]
