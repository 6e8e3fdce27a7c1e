"""Group tests against SciPy's, and where they must give a status."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_1samp, ttest_rel

from analysis import stats

VALUES = np.random.default_rng(1).normal([0, 0.5, 1], 1, (12, 3))


def test_mean():
    limits = ttest_1samp(VALUES[:, 0], 0).confidence_interval()
    assert stats.group_mean(VALUES[:, 0]).mean_ci == pytest.approx(limits)


def test_two_conditions_are_a_t_test():
    t, anova = ttest_rel(*VALUES[:, :2].T), stats.repeated_anova(VALUES[:, :2])
    assert (anova.f, anova.p, anova.epsilon) == pytest.approx((t.statistic**2, t.pvalue, 1))
    assert anova.partial_eta_squared == pytest.approx(t.statistic**2 / (t.statistic**2 + 11))


def test_contrasts_are_holm_adjusted():
    assert stats.batch.holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])
    table = stats.paired_contrasts(pd.DataFrame(VALUES, columns=list("abc"))).to_frame()
    assert (table["first"] + table["second"]).tolist() == ["ab", "ac", "bc"]
    assert table.p[1] == pytest.approx(ttest_rel(VALUES[:, 0], VALUES[:, 2]).pvalue)
    assert table.p_holm.min() == pytest.approx(3 * table.p.min())


@pytest.mark.parametrize(
    ("mean", "sd", "verdict"),
    [
        (0.01, 0.01, "equivalent"),
        (-0.1, 0.01, "different"),
        (0.01, 0.2, "inconclusive"),
        (0.04, 0.01, "inconclusive"),  # Plainly not 0, but not beyond the margin either.
    ],
)
def test_equivalence(mean, sd, verdict):
    differences = mean + sd * np.linspace(-1.5, 1.5, 12)
    test = stats.equivalence(differences, np.zeros(12), 0.04)
    sides = [(0.04, "less"), (-0.04, "greater")]
    p = max(ttest_1samp(differences, at, alternative=side).pvalue for at, side in sides)
    assert stats.batch.equivalence(differences, np.zeros(12), 0.04).different == (
        verdict == "different"
    )
    assert (test.verdict, test.p_equivalence) == (verdict, pytest.approx(p))


@pytest.mark.parametrize(
    ("table", "words"),
    [
        (np.empty((0, 2)), "two people"),
        ([[1, 2]], "two people"),
        ([[0.1, 0.2], [0.2, 0.3], [0.7, 0.8]], "no variance"),
        ([[1, 2], [2, None], [3, 7]], "missing"),
    ],
)
def test_no_test_says_why(table, words):
    first, second = np.array(table, dtype=float).T
    assert words in stats.repeated_anova(table).status
    assert words in stats.paired_contrasts(table)[0].status
    assert words in stats.equivalence(first, second, 0.04).status
    assert stats.group_mean(first - second).mean is None


def test_missing_people_can_be_left_out():
    holed = np.vstack([VALUES, [1, np.nan, 2]])
    anova = stats.repeated_anova(holed, drop_missing=True)
    assert (anova.n, anova.p) == pytest.approx((12, stats.repeated_anova(VALUES).p))
    assert "1 of 13" in anova.warnings[0]


def test_batched_tests_reject_a_true_null_at_their_level():
    studies = np.random.default_rng(2).normal(size=(4000, 24, 3))
    assert (stats.batch.repeated_anova(studies).p < 0.05).mean() == pytest.approx(0.05, abs=0.012)
    at_margin = stats.batch.equivalence(studies[..., 0] + 2, studies[..., 1], 2)
    assert at_margin.equivalent.mean() == pytest.approx(0.05, abs=0.012)


def test_group_roc_has_the_mean_area():
    fits = [stats.fit_roc(k, 50 - k, 50 - k, k) for k in (35, 40, 45, 50)]
    group = stats.group_roc(fits)
    area = np.trapezoid(group.hit_rates, group.false_alarm_rates)
    assert (group.n, area) == pytest.approx((3, np.mean([f.auc for f in fits[:3]])), abs=1e-3)
    assert "1 of 4" in group.warnings[0]


def test_effect_sizes_from_r_s_sums_of_squares():
    rows = [[-0.4, 0.1, 0.3], [-0.2, 0, 0.5], [-0.6, -0.3, 0.1], [0.1, 0.2, 0.2], [-0.3, 0.3, 0.6]]
    anova = stats.repeated_anova(rows)
    ours = anova.generalized_eta_squared, anova.partial_eta_squared
    assert ours == pytest.approx((0.59653465, 0.80782123))
