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
    size = len(ratings)
    random = np.hstack([np.zeros((size, 0)), *factors])
    owners = np.repeat(np.arange(len(factors)), [factor.shape[1] for factor in factors]).astype(int)
    # With the fixed effects projected out, each step needs only two factorisations of the random effects' size.
    left = random - basis @ (basis.T @ random)
    errors = ratings - basis @ (basis.T @ ratings)
    whole = random.T @ random
    rest = left.T @ left
    pull = left.T @ errors
    eye = np.eye(len(owners))

    def deviance(ratios: Numbers) -> float:
        scale = ratios[owners]
        outer = np.outer(scale, scale)
        explained = np.linalg.solve(rest * outer + eye, pull * scale) @ (pull * scale)
        variance = max(errors @ errors - explained, 1e-12) / size
        return float(np.linalg.slogdet(whole * outer + eye)[1] + size * (1 + np.log(2 * np.pi * variance)))

    ratios = np.full(len(factors), 0.5)
    if factors:
        best = optimize.minimize(deviance, ratios, method="Nelder-Mead", options={"xatol": 2e-3, "fatol": 2e-3})
        ratios = np.abs(best.x)
    return -deviance(ratios) / 2, ratios[owners]


def compare_effects(
    ratings: Numbers, models: Mapping[str, Numbers], groupings: Sequence[Numbers], seed: int
) -> list[Effect]:
    """The null model, and then each set of fixed effects that leaves enough cases over.

    The permutation check takes the null model's variances as known, makes the errors independent, and shuffles them
    (Freedman and Lane, 1983). No model is fitted again, so its cost is one matrix product for each.
    """
    size = len(ratings)
    factors = [to_dummies(own) for own in groupings if 1 < len(set(own)) < len(own)]
    null, scales = fit_mixed(ratings, _to_basis(np.zeros((size, 0))), factors)
    directions, spreads, _ = np.linalg.svd(np.hstack([np.zeros((size, 0)), *factors]) * scales, full_matrices=False)

    def whiten(values: Numbers) -> Numbers:
        return np.asarray(values + directions @ ((directions * ((1 + spreads**2) ** -0.5 - 1)).T @ values))

    ones = whiten(np.ones(size))
    ones /= np.linalg.norm(ones)
    errors = whiten(ratings) - ones * (ones @ whiten(ratings))
    shuffled = np.vstack([errors, np.random.default_rng(seed).permuted(np.tile(errors, (PERMUTATIONS, 1)), axis=1)])
    shuffled -= np.outer(shuffled @ ones, ones)
    effects = []
    for name, columns in models.items():
        basis = _to_basis(columns)
        if 1 < basis.shape[1] <= size - _LEAST_FREEDOM:
            likelihood, _ = fit_mixed(ratings, basis, factors)
            freedom = basis.shape[1] - 1
            shares = ((shuffled @ np.linalg.qr(whiten(basis)).Q) ** 2).sum(axis=1) / (shuffled**2).sum(axis=1)
            chi2 = max(2 * (likelihood - null), 0)
            aic = 2 * (freedom + len(factors) + 2 - likelihood)
            p_permuted = (shares >= shares[0]).mean()
            effects.append(Effect(name, aic, chi2, freedom, stats.chi2.sf(chi2, freedom), p_permuted))
    null_aic = 2 * (len(factors) + 2 - null)
    return [Effect("null", null_aic, chi2=np.nan, freedom=0, p=np.nan, p_permuted=np.nan), *_correct(effects)]


def _correct(effects: Sequence[Effect]) -> list[Effect]:
    plain = adjust_holm([effect.p for effect in effects])
    permuted = adjust_holm([effect.p_permuted for effect in effects])
    return [effect._replace(p=plain[i], p_permuted=permuted[i]) for i, effect in enumerate(effects)]
