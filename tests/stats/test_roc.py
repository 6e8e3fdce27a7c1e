"""ROC fits and empirical areas: known truths, other routes to the same number, and bad input."""

import dataclasses
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy import optimize
from scipy.special import ndtr, ndtri, xlogy
from scipy.stats import mannwhitneyu

from analysis import auc, fit_rating_roc, fit_roc, stats

HANLEY = [33, 6, 6, 11, 2], [3, 2, 2, 11, 33]  # Hanley & McNeil (1982), table 1.
LISTENER = [42, 38, 33], [6, 10, 15], [15, 10, 7], [33, 38, 41]
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=80)
scores = st.lists(st.integers(-6, 6), min_size=1, max_size=30)
cell = st.one_of(st.integers(0, 3), st.integers(0, 60), st.integers(0, 10**6))


def tables(rows):
    return st.lists(st.tuples(*[cell] * rows), min_size=1, max_size=6).map(np.transpose)


@seeded
@given(scores, scores)
def test_auc_is_the_mann_whitney_count(noise, signal):
    area = pytest.approx(mannwhitneyu(signal, noise).statistic / len(noise) / len(signal))
    assert auc(noise, signal) == area
    assert auc(noise[::-1], sorted(signal)) == area
    assert auc(np.exp(noise), np.exp(signal)) == area
    assert 1 - auc(signal, noise) == area
    roc = stats.empirical_roc(noise, signal)
    assert roc.auc == area
    assert roc.partial_auc(1) == area


def test_near_ties_are_not_ties():
    assert auc([1.0], [np.nextafter(1, 2)]) == 1


def test_partial_area_by_hand():
    roc = stats.empirical_rating_roc([8, 2], [4, 6])  # One point, at (.2, .6).
    assert roc.partial_auc(0.1) == pytest.approx(0.015)
    assert roc.partial_auc(0.1, standardized=True) == pytest.approx((1 + 0.01 / 0.095) / 2)


def test_degenerate_intervals_warn():
    roc = stats.empirical_roc([1, 2], [3, 4])
    assert "no width" in roc.warnings[0]
    assert "no width" in roc.bootstrap(200, seed=1).warnings[0]


def check_complete(fit):
    json.dumps(dataclasses.asdict(fit), allow_nan=False)
    assert (fit.status == "ok") == (fit.auc is not None)
    resampled = fit.bootstrap(20, seed=1)
    if fit.auc is None:
        assert resampled.status == fit.status
    else:
        assert 0 <= fit.auc_ci[0] <= fit.auc <= fit.auc_ci[1] <= 1


@seeded
@given(tables(4), st.booleans())
def test_no_conditions_crash_a_fit(counts, equal):
    fit = fit_roc(*counts, equal_variance=equal)
    check_complete(fit)
    if equal:
        assert "converge" not in fit.status
        together = stats.batch.fit_roc(*counts)
        assert together.ok == (fit.status == "ok")
        if together.ok:
            assert (together.mu, together.auc_se) == pytest.approx((fit.mu, fit.auc_se))


@seeded
@given(tables(2), st.booleans())
def test_no_ratings_crash_a_fit(counts, equal):
    fit = fit_rating_roc(*counts, equal_variance=equal)
    check_complete(fit)
    if equal:
        together = stats.batch.fit_rating_roc(*counts)
        assert together.ok == (fit.status == "ok")
        if together.ok:
            assert (together.mu, together.auc_se) == pytest.approx((fit.mu, fit.auc_se))
    swapped = fit_rating_roc(*counts[::-1], equal_variance=equal)
    if fit.auc is not None and swapped.auc is not None:
        assert swapped.auc == pytest.approx(1 - fit.auc, abs=1e-5)


@pytest.mark.parametrize("sigma", [1, 1.5])
def test_exact_rates_give_back_their_model(sigma):
    criteria = np.array([-2, 1, 3])
    hits, alarms = (np.rint(1e8 * ndtr(z)) for z in ((2 - criteria) / sigma, -criteria))
    fit = fit_roc(hits, 1e8 - hits, alarms, 1e8 - alarms, equal_variance=sigma == 1)
    assert (fit.mu, fit.sigma, *fit.criteria) == pytest.approx((2, sigma, *criteria), abs=1e-5)
    assert fit.auc == pytest.approx(ndtr(2 / np.hypot(1, sigma)))


def deviance_at(counts, fit, area=None, sigma=None):
    """The profile deviance by SciPy's optimiser, in mu, sigma and each z(hit rate)."""
    counts = np.array(counts)

    def cost(x):
        spread = sigma or np.exp(x[0])
        mu = x[0] if area is None else ndtri(area) * np.hypot(1, spread)
        z = x[1:]
        k = mu - spread * z
        return -xlogy(counts, ndtr(np.array([z, -z, -k, k])).clip(1e-300)).sum()

    costs = [optimize.minimize(cost, [start, *fit.z_points()[1]]).fun for start in (-2, 0, 2)]
    return 2 * (fit.log_likelihood + min(costs))


@pytest.mark.parametrize(
    "counts", [LISTENER, ([45, 38, 20], [3, 10, 28], [25, 9, 2], [23, 39, 46])]
)
def test_profile_limits_with_sigma_free(counts):
    fit = fit_roc(*counts, equal_variance=False)
    limits = [{"area": a} for a in fit.auc_ci] + [{"sigma": s} for s in fit.sigma_ci if s]
    for limit in limits:
        assert deviance_at(counts, fit, **limit) == pytest.approx(3.8415, abs=0.01), limit


@pytest.mark.parametrize(
    ("counts", "equal", "words"),
    [
        (([20, 20], [0, 0], [0, 0], [20, 20]), True, "do not overlap"),
        (([20, 9], [0, 11], [7, 0], [13, 20]), True, "do not overlap"),
        ((0, 20, 20, 0), True, "reversed"),
        ((20, 0, 20, 0), True, "one answer"),
        ((15, 5, 0, 0), True, "no noise"),
        ((0, 0, 0, 0), True, "no trials"),
        ((15, 5, 5, 15), False, "One ROC point"),
        (([15, 12], [5, 8], [3, 6], [17, 14]), False, "sigma"),
    ],
)
def test_no_estimate_says_why(counts, equal, words):
    fit = fit_roc(*counts, equal_variance=equal)
    assert words in fit.status
    assert (fit.mu, fit.sigma, fit.auc, fit.auc_ci) == (None,) * 4


def test_reversed_answers_are_not_flipped():
    fit = fit_rating_roc(*HANLEY[::-1])
    assert fit.auc == pytest.approx(1 - 0.91349697)
    assert "0.913" in fit.warnings[0]


def test_unused_ratings_are_collapsed():
    fit = fit_rating_roc(*(np.insert(row, [0, 2], 0) for row in HANLEY))
    assert (fit.auc, fit.df) == pytest.approx((0.91349697, 3))
    assert fit.criteria[0] is None
    assert fit.criteria[2] == fit.criteria[3] == pytest.approx(0.48529536)


def test_a_batch_of_ratings_is_the_single_fits():
    counts = np.random.default_rng(1).poisson([[2, 1, 0.4, 0.3], [0.3, 0.4, 1, 2]], (5, 12, 2, 4))
    counts[0, 0], counts[0, 1, 0], counts[0, 2, 1] = 0, 0, 0
    together = stats.batch.fit_rating_roc(counts[:, :, 0], counts[:, :, 1])
    assert 10 < together.ok.sum() < 50
    for at in np.ndindex(5, 12):
        fit = fit_rating_roc(*counts[at])
        wanted = np.array([fit.mu, fit.mu_se, fit.auc, fit.auc_se], dtype=float)
        assert [column[at] for column in together[1:]] == pytest.approx(
            wanted, abs=1e-6, nan_ok=True
        )
    assert stats.batch.fit_rating_roc(*HANLEY).auc == pytest.approx(0.91349697)
    assert stats.batch.fit_rating_roc(np.ones((0, 3)), np.ones((0, 3))).ok.shape == (0,)


@pytest.mark.parametrize(
    ("noise", "signal", "words"),
    [
        ([1, 2], [[1, 2]], "shapes"),
        (1, 2, "last axis"),
        ([], [], "last axis"),
        ([0.5], [1], "whole"),
    ],
)
def test_a_malformed_batch_of_ratings_is_refused(noise, signal, words):
    with pytest.raises(ValueError, match=words):
        stats.batch.fit_rating_roc(noise, signal)


def test_variance_models_are_compared():
    equal, unequal = (fit_rating_roc(*HANLEY, equal_variance=flag) for flag in (True, False))
    assert stats.compare_variances(equal, unequal).g2 == pytest.approx(1.28189, abs=1e-4)
    assert (equal.aic, unequal.aic) == pytest.approx((258.579, 259.2971), abs=1e-3)


@pytest.mark.parametrize("equal", [True, False])
def test_bootstrap_refits_are_the_single_fits(equal):
    resampled = fit_rating_roc(*HANLEY, equal_variance=equal).bootstrap(40, seed=3)
    rng = np.random.default_rng(3)
    draws = [rng.multinomial(sum(row), np.divide(row, sum(row)), 40) for row in HANLEY]
    singles = [fit_rating_roc(*t, equal_variance=equal).auc for t in zip(*draws, strict=True)]
    assert resampled.aucs == pytest.approx(singles, abs=1e-4)


def test_bootstrap_agrees_with_delong():
    resampled = stats.empirical_rating_roc(*HANLEY).bootstrap(4000, seed=1)
    assert resampled.auc_se == pytest.approx(0.0307, rel=0.05)


def test_bootstrap_keeps_perfect_resamples():
    resampled = fit_roc(19, 1, 1, 19).bootstrap(2000, seed=1)
    assert resampled.n_at_limit / 2000 == pytest.approx(1 - (1 - 0.95**20) ** 2, abs=0.03)
    assert resampled.auc_ci[1] == 1


def test_failed_resamples_widen_the_interval():
    resampled = fit_roc(2, 1, 2, 1).bootstrap(2000, seed=1)
    assert resampled.n_failed / 2000 == pytest.approx((2 / 3) ** 6 + (1 / 3) ** 6, abs=0.02)
    assert resampled.auc_ci == (0, 1)


def test_tables_in_any_order_and_spelling():
    ratings = pd.DataFrame({"Rating": range(5), "Noise ": HANLEY[0], "signal": HANLEY[1]})
    assert fit_rating_roc(ratings[::-1].convert_dtypes()) == fit_rating_roc(*HANLEY)
    names = ["Hits", "miss", "False alarms", "CR"]
    assert fit_roc(pd.DataFrame(dict(zip(names, LISTENER, strict=True)))) == fit_roc(*LISTENER)


@pytest.mark.parametrize(
    ("noise", "words"),
    [
        ([1, np.nan], "missing"),
        ([1, None], "missing"),
        (pd.Series([1, None], dtype="Int64"), "missing"),
        (np.ma.array([1, 2], mask=[0, 1]), "missing"),
        ([1, np.inf], "finite"),
        ([1, -2], "negative"),
        ([0.2, 0.8], "whole"),
        ([1, True], "True or False"),
        (np.array([True, False]), "True or False"),
        (["1", "2"], "numbers"),
        ([1, 2, 3], "lengths"),
        ([[1, 2], [3, 4]], "shape"),
        (pd.Series([2, 2, 1]).value_counts(), "lowest rating"),
    ],
)
def test_bad_counts_are_refused(noise, words):
    with pytest.raises(ValueError, match=words):
        fit_rating_roc(noise, [3, 4])


def test_people_are_not_pooled():
    table = pd.DataFrame({"subject": [1, 2], "hit": 9, "miss": 3, "fa": 2, "cr": 8})
    with pytest.raises(ValueError, match="2 people"):
        fit_roc(table)


def test_results_print_tabulate_and_plot():
    fit = fit_rating_roc(*HANLEY)
    assert "0.9135" in str(fit)
    assert fit.to_frame().auc_ci_low[0] == pytest.approx(0.84637773, abs=1e-5)
    x, y = fit.plot(Figure().subplots()).lines[0].get_data()
    assert np.trapezoid(y, x) == pytest.approx(0.9135, abs=1e-3)
    x, y = fit.plot(Figure().subplots(), z=True).lines[0].get_data()
    assert y - x == pytest.approx(1.9270189)
    with pytest.raises(dataclasses.FrozenInstanceError):
        fit.auc = 1


def test_standard_errors_of_criteria_and_sigma_match_r_s_clm():
    fit = fit_rating_roc(*HANLEY, equal_variance=False)
    assert fit.criteria_se == pytest.approx([0.165307, 0.167235, 0.174808, 0.299581], abs=1e-5)
    assert fit.sigma_se == pytest.approx(0.424653, abs=1e-5)
