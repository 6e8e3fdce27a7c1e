"""Indices, ideal observers, criteria and psychometric fits, against known truths."""

import re

import numpy as np
import pytest
from scipy.special import ndtr
from scipy.stats import binomtest, norm

from analysis import stats


def test_worked_case():
    ideal = stats.ideal_observer(0, 1, 2, 1)
    assert ideal.auc == pytest.approx(0.9214, abs=5e-5)
    assert [round(ideal.hit_rate(k), 3) for k in (-2, 1, 3)] == [1, 0.841, 0.159]
    assert [round(ideal.false_alarm_rate(k), 3) for k in (-2, 1, 3)] == [0.977, 0.159, 0.001]


@pytest.mark.parametrize(("hit", "rejection", "level"), [(10, 2, 52.8), (6, 6, 56), (2, 10, 59.2)])
def test_default_payoffs(hit, rejection, level):
    beta = stats.optimal_beta(hit=hit, miss=0, false_alarm=0, correct_rejection=rejection)
    assert round(stats.ideal_observer(52, 4, 60, 4).criterion(beta), 1) == level
    assert round(56 + 4 * stats.optimal_c(beta, 2), 1) == level


def test_priors_and_losses():
    beta = stats.optimal_beta(hit=1, miss=-3, false_alarm=-1, correct_rejection=1, p_signal=0.25)
    assert beta == pytest.approx(1.5)


@pytest.mark.parametrize("sd", [0.6, 2])
def test_unequal_spreads(sd):
    ideal = stats.ideal_observer(0, 1, 1, sd)

    def ratio(x):
        return norm.logpdf(x, 1, sd) - norm.logpdf(x)

    assert ratio(ideal.criterion(2)) == pytest.approx(np.log(2))
    assert ratio(ideal.criterion(2) + 0.01) > np.log(2)
    z = norm.ppf((np.arange(20000) + 0.5) / 20000)
    assert ideal.auc == pytest.approx(stats.auc(z, 1 + sd * z), abs=1e-3)
    best = stats.auc(ratio(z), ratio(1 + sd * z))
    assert ideal.likelihood_ratio_auc == pytest.approx(best, abs=1e-3)


def test_tone_efficiency():
    assert stats.ideal_tone_d_prime(10) == pytest.approx(20**0.5)
    assert stats.efficiency(1, 2) == 0.25
    assert stats.efficiency(-1, 2) is None


def test_rates():
    table = stats.rates(9, 0, 2, 7)  # Corrected to .95 and .25.
    assert (table.hit_rate, table.d_prime) == pytest.approx((1, 1.644854 + 0.674490))
    assert table.beta == pytest.approx(norm.pdf(1.644854) / norm.pdf(0.674490), rel=1e-5)
    assert stats.rates(9, 1, 0, 0).d_prime is None


@pytest.mark.parametrize("correct", [0, 61, 72])
def test_two_interval(correct):
    result = stats.two_interval(correct, 72)
    assert result.accuracy_ci == pytest.approx(
        binomtest(correct, 72).proportion_ci(method="wilson")
    )
    assert ndtr(result.d_prime / 2**0.5) == pytest.approx((correct + 0.5) / 73)


def test_criterion_shift():
    betas = np.array([0.2, 1, 5])
    shift = stats.criterion_shift(0.1 + 0.3 * np.log(betas) / 1.6, [1.5, 1.6, 1.7], betas)
    assert (shift.fraction, shift.bias) == pytest.approx((0.3, 0.1))
    assert stats.criterion_shift([0, None], [1, None], [1, 5]).fraction is None


def test_criterion_course():
    position, signal = np.tile(np.arange(1, 9), 2), np.repeat([True, False], 8)
    course = stats.criterion_course(position, signal, position <= 4, bins=2)
    assert (course.first, course.last) == ((1, 5), (4, 8))
    assert course.c == pytest.approx(norm.ppf([0.1, 0.9]))
    assert course.to_frame().hits.tolist() == [4, 0]


def listener(n, cue=0.0, seed=1):
    rng = np.random.default_rng(seed)
    signal, condition = rng.random(n) < 0.5, np.arange(n) % 3
    level = rng.normal(52 + 8 * signal, 4)
    yes = level + cue * signal + rng.normal(0, 3, n) > 54 + 2 * condition
    yes = np.where(rng.random(n) < 0.04, rng.random(n) < 0.5, yes)
    return stats.fit_psychometric(level, yes, condition=condition, is_signal=signal)


def test_psychometric_recovers_a_listener():
    fit = listener(20000)
    assert (*fit.criteria, fit.spread) == pytest.approx((54, 56, 58, 3), abs=0.2)
    assert fit.lapse_rate == pytest.approx(0.04, abs=0.01)
    assert fit.efficiency(4) == pytest.approx(0.64, abs=0.03)
    assert fit.cue.p > 0.05


def test_spread_limits_raise_the_deviance_by_the_critical_value():
    x, yes = np.arange(8), np.array([1, 0, 4, 14, 27, 36, 40, 39])
    fit = stats.fit_psychometric(x, yes, n_trials=[40] * 8)
    criterion, lapse = np.linspace(3, 4, 201)[:, None, None], np.linspace(1e-9, 0.2, 201)[:, None]
    for spread in fit.spread_ci:
        p = lapse / 2 + (1 - lapse) * ndtr((x - criterion) / spread)
        best = (np.log(p) @ yes + np.log1p(-p) @ (40 - yes)).max()
        assert 2 * (fit.log_likelihood - best) == pytest.approx(3.8415, abs=0.02)


def test_a_second_cue_is_found():
    cue = listener(6000, cue=2).cue
    assert cue.p < 1e-6
    assert cue.shift_ci[0] < 2 < cue.shift_ci[1]


@pytest.mark.parametrize("lapse_rate", [None, 0, 0.02])
@pytest.mark.parametrize(
    ("yes", "words"),
    [
        ([0, 0, 0, 20, 20, 20], "sharply"),
        ([0, 0, 9, 20, 20, 20], "sharply"),
        ([10, 9, 11, 10, 9, 11], "do not clearly depend"),
        ([19, 16, 12, 8, 4, 1], "reversed"),
        ([20] * 6, "one answer"),
    ],
)
def test_psychometric_without_an_estimate(yes, words, lapse_rate):
    fit = stats.fit_psychometric(range(6), yes, n_trials=[20] * 6, lapse_rate=lapse_rate)
    assert words in fit.status
    assert fit.spread is None


@pytest.mark.parametrize("n", [0, 1, 5, 12, 30, 60])
def test_few_trials_never_crash(n):
    for seed in range(8):
        fit = listener(n, seed=seed)
        assert (fit.status == "ok") == (fit.spread is not None)
        assert not re.search(r"\b(nan|inf)\b", f"{fit} {fit.cue}")
