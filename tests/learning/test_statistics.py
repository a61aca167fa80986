"""Each statistic against a published worked example or an independent library."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics
from sklearn.linear_model import Ridge
from statsmodels.formula.api import mixedlm
from statsmodels.stats.inter_rater import cohens_kappa
from statsmodels.stats.multitest import multipletests

from dyadscope.features.design import Design, Part, hash_terms
from dyadscope.learning.agreement import compare_ratings, estimate_kappa, to_icc
from dyadscope.learning.linear import fit_ridge
from dyadscope.learning.metrics import Classes, Ratings, adjust_holm, compare_pair
from dyadscope.learning.mixed_models import compare_effects, to_dummies

pytestmark = pytest.mark.filterwarnings("ignore")


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=2, max_size=60))
def test_scores_of_classes_are_scikit_learns(pairs):
    (truth, predicted), scale = np.array(pairs).T, Classes("abcde")
    ours = scale.measure(scale.tally(truth, predicted, truth % 2).sum(0))
    for average in ("macro", "micro"):
        theirs = metrics.precision_recall_fscore_support(truth, predicted, average=average, zero_division=0)
        assert [ours[f"{average}_{name}"] for name in ("precision", "recall", "f1")] == pytest.approx(theirs[:3])
    assert ours["weighted_f1"] == pytest.approx(metrics.f1_score(truth, predicted, average="weighted"))
    assert ours["kappa"] == pytest.approx(metrics.cohen_kappa_score(truth, predicted), nan_ok=True)


def test_scores_of_ratings_are_scipys():
    random = np.random.default_rng(0)
    truth = random.integers(1, 6, 50).astype(float)
    predicted = truth + random.normal(size=50)
    ours = Ratings().measure(Ratings().tally(truth, predicted, np.arange(50) % 7).sum(0))
    assert ours["spearman"] == pytest.approx(stats.spearmanr(truth, predicted).statistic)
    assert ours["pearson"] == pytest.approx(stats.pearsonr(truth, predicted).statistic)
    assert ours["mse"] == pytest.approx(metrics.mean_squared_error(truth, predicted))


def test_the_icc_of_shrout_and_fleiss():
    ratings = np.array([[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]], float)
    assert to_icc(ratings) == pytest.approx((0.29, 0.02, 0.76), abs=0.005)


def test_agreement_on_ratings_is_that_of_other_libraries():
    from pingouin import intraclass_corr

    random = np.random.default_rng(1)
    one = random.choice([0, 1, 2, 5], 80)
    two = np.where(random.random(80) < 0.6, one, random.choice([0, 1, 2, 5], 80))
    ours = compare_ratings(one.astype(float), two.astype(float))
    for name, weights in (("weighted_kappa", "quadratic"), ("linear_kappa", "linear")):
        assert ours[name].value == pytest.approx(metrics.cohen_kappa_score(one, two, labels=range(6), weights=weights))
    long = pd.DataFrame({"case": [*range(80)] * 2, "rater": [0] * 80 + [1] * 80, "rating": [*one, *two]})
    theirs = intraclass_corr(long, "case", "rater", "rating").iloc[1]
    assert ours["icc"] == pytest.approx((theirs["ICC"], *theirs.iloc[-1]), abs=0.006)
    assert ours["bias"][1:] == pytest.approx(tuple(stats.ttest_rel(two, one).confidence_interval()))


def test_kappas_interval_is_near_the_asymptotic_one():
    table = np.array([[88, 14, 18], [10, 40, 10], [2, 6, 12]], float)  # Cohen (1960), table 2.
    theirs = cohens_kappa(table)
    assert estimate_kappa(table[None]) == pytest.approx((0.492, theirs.kappa_low, theirs.kappa_upp), abs=0.012)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=8))
def test_holm(values):
    assert adjust_holm(values) == pytest.approx(multipletests(values, method="holm")[1])


def test_the_paired_test_is_an_exact_permutation_test():
    random = np.random.default_rng(0)
    errors = random.normal(size=(2, 12)) * [[1], [1.8]]
    one, two = (Ratings().tally(np.zeros(12), own, np.arange(12)) for own in errors)
    exact = stats.permutation_test(errors**2, lambda a, b: np.mean(a - b), permutation_type="samples").pvalue
    assert compare_pair(Ratings(), one, two, 0) == pytest.approx(exact, abs=0.025)


def test_ridge_is_scikit_learns():
    random = np.random.default_rng(0)
    dense, weights = random.normal(3, size=(40, 6)).astype(np.float32), random.uniform(1, 2, 40).astype(np.float32)
    design, targets = Design(dense, (Part(6, 1),), hash_terms([[]] * 40)), dense[:, :2] * 2
    spread = np.linalg.norm(dense.std(axis=0))
    energy = (((dense - np.average(dense, 0, weights)) / spread) ** 2).sum(axis=1).mean()
    (ours,) = fit_ridge(design, targets, np.arange(40), [2], weights)
    theirs = Ridge(2 * energy).fit(dense / spread, targets, weights).predict(dense / spread)
    assert ours.predict(design) == pytest.approx(theirs, abs=0.02)


def make_visits(seed, effect):
    random = np.random.default_rng(seed)
    therapist, client, persona = random.integers(6, size=90), random.integers(20, size=90), random.integers(3, size=90)
    noise = random.normal(size=6)[therapist] + random.normal(size=20)[client] + random.normal(size=90)
    return pd.DataFrame({"y": noise + effect * persona, "therapist": therapist, "client": client, "persona": persona})


def test_mixed_models_are_those_of_statsmodels():
    visits = make_visits(0, 1)
    crossed = {name: f"0 + C({name})" for name in ("therapist", "client")}
    theirs = [
        mixedlm(f"y ~ {fixed}", visits, groups=np.ones(90), vc_formula=crossed).fit(reml=False)
        for fixed in ("1", "C(persona)")
    ]
    null, full = compare_effects(
        visits.y.to_numpy(),
        {"persona": to_dummies(visits.persona.to_numpy())},
        [visits.therapist.to_numpy(), visits.client.to_numpy()],
        0,
    )
    assert (null.aic, full.aic) == pytest.approx([each.aic for each in theirs], abs=0.05)
    assert full.p_permuted < 0.01


def test_the_permutation_check_is_not_fooled_by_many_parameters():
    found = []
    for seed in range(15):
        visits, pairs = make_visits(seed, 0), to_dummies(np.random.default_rng(seed + 99).integers(70, size=90))
        found.append(
            compare_effects(
                visits.y.to_numpy(), {"pairs": pairs}, [visits.therapist.to_numpy(), visits.client.to_numpy()], 0
            )[1]
        )
    assert sum(each.p_permuted < 0.05 for each in found) <= 2 < 6 <= sum(each.p < 0.05 for each in found)
