"""How well two coders agree on counts and on ratings."""

from typing import NamedTuple

import numpy as np
from scipy import special

from dyadscope.learning.metrics import Numbers, resample, to_interval, to_kappa

CRITERION = 0.8
ICC_NAME = "ICC(2,1): two-way random effects, absolute agreement, single rater"


class Estimate(NamedTuple):
    """A value and its 95% interval. What can't be computed is NaN."""

    value: float = np.nan
    low: float = np.nan
    high: float = np.nan


def to_icc(ratings: Numbers) -> Estimate:
    """ICC(2,1) of a row per case and a column per rater, with the interval of Shrout and Fleiss (1979)."""
    cases, raters = ratings.shape
    if cases < 3 or not np.ptp(ratings):
        return Estimate()
    rows = raters * ratings.mean(1).var(ddof=1)
    columns = cases * ratings.mean(0).var(ddof=1)
    rest = ratings - ratings.mean(1, keepdims=True) - ratings.mean(0) + ratings.mean()
    error = (rest**2).sum() / (cases - 1) / (raters - 1)
    icc = (rows - error) / (rows + (raters - 1) * error + raters * (columns - error) / cases)
    if icc > 1 - 1e-12:
        return Estimate(1.0, 1.0, 1.0)
    a = raters * icc * columns
    b = (cases * (1 + (raters - 1) * icc) - raters * icc) * error
    with np.errstate(all="ignore"):
        freedom = (a + b) ** 2 / (a**2 / (raters - 1) + b**2 / (cases - 1) / (raters - 1))
        upper, lower = special.fdtri(cases - 1, freedom, 0.975), special.fdtri(freedom, cases - 1, 0.975)
        noise = raters * columns + (raters * cases - raters - cases) * error
        low = cases * (rows - upper * error) / (upper * noise + cases * rows)
        high = cases * (lower * rows - error) / (noise + cases * lower * rows)
    return Estimate(icc, low, high)


def to_tally_agreement(one: Numbers, two: Numbers) -> float:
    """The sum of the smaller counts over the sum of the larger."""
    larger = np.maximum(one, two).sum()
    return float(np.minimum(one, two).sum() / larger) if larger else np.nan


def estimate_kappa(tables: Numbers, distances: Numbers | None = None) -> Estimate:
    """From a confusion matrix per group. With few groups, the interval comes from resampling single cases."""
    whole = tables.sum(axis=0)
    flat = tables.reshape(len(tables), -1)
    if len(tables) >= 10:
        draws = resample(flat, 0)
    else:
        draws = np.random.default_rng(0).multinomial(round(whole.sum()), flat.sum(axis=0) / whole.sum(), 2000)
    low, high = to_interval(to_kappa(draws.reshape(-1, *whole.shape), distances))
    return Estimate(float(to_kappa(whole, distances)), low, high)


def to_levels(one: Numbers, two: Numbers) -> tuple[Numbers, Numbers]:
    """The whole numbers that ratings round to, and the confusion matrix over them."""
    levels, places = np.unique_inverse(np.floor(np.concatenate([one, two]) + 0.5))
    table = np.zeros((len(levels), len(levels)))
    np.add.at(table, tuple(places.reshape(2, -1)), 1)
    return levels, table


def compare_ratings(one: Numbers, two: Numbers) -> dict[str, Estimate]:
    """The bias is how much higher `two` is."""
    levels, table = to_levels(one, two)
    gaps = np.abs(levels[:, None] - levels)
    differences = two - one
    bias = float(differences.mean())
    spread = float(differences.std(ddof=1)) if len(one) > 1 else np.nan
    margin = special.stdtrit(len(one) - 1, 0.975) * spread / len(one) ** 0.5
    return {
        "weighted_kappa": estimate_kappa(table[None], gaps**2),
        "linear_kappa": estimate_kappa(table[None], gaps),
        "icc": to_icc(np.column_stack([one, two])),
        "bias": Estimate(bias, bias - margin, bias + margin),
        "limits_of_agreement": Estimate(np.nan, bias - 1.96 * spread, bias + 1.96 * spread),
        "exact_agreement": Estimate(float(np.trace(table) / len(one))),
    }
