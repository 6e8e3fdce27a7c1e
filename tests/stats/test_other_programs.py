"""Factors, ranks, the hierarchical model, meta-d' and two AUCs, against other programs."""

import numpy as np
import pytest

from analysis import compare_aucs, fit_hierarchical, fit_meta_d, stats
from analysis.stats.factorial import wald_test
from tests.simulated import EXPECTED, FROM_R, mixed_balanced


def test_type_3_anova_with_unequal_groups_agrees_with_afex():
    known = FROM_R["anova"]
    between = {name: known[name] for name in ("group", "sex")}
    values = np.reshape(known["values"], (-1, 3, 2))
    result = stats.factorial_anova(values, between, ["condition", "visit"]).to_frame()
    assert len(result) == len(known["effects"]) == 15
    for effect in known["effects"]:
        ours = result.loc[effect["effect"], ["f", "p", "generalized_eta_squared"]].tolist()
        assert ours == pytest.approx([effect["F"], effect["p"], effect["ges"]], abs=1e-8)


def test_an_empty_cell_between_people_gives_a_status():
    between = {"group": [*"aabbbb"], "sex": [*"ffffmm"]}
    result = stats.factorial_anova([1, 2, 4, 3, 7, 5], between)
    assert result.status != "ok"
    assert not result.effects


@pytest.mark.parametrize("known", FROM_R["samples"], ids=["exact", "ties", "large"])
def test_welch_ranks_and_correlations_agree_with_base_r(known):
    x, y, z = known["columns"]
    welch, both = stats.welch_test(x, y[:8]), stats.correlation(x, y)
    in_r = known["welch"]
    assert [welch.t, welch.df, welch.p, *welch.difference_ci] == pytest.approx(
        [in_r["statistic"], in_r["df"], in_r["p"], *in_r["ci"]], abs=1e-9
    )
    for result in (
        stats.rank_test([x, y[:8]]),
        stats.rank_test([x, y], paired=True),
        stats.rank_test([x, y[:8], z]),
        stats.rank_test([x, y, z], paired=True),
    ):
        assert {"statistic": result.statistic, "p": result.p} == pytest.approx(
            known[result.test], abs=1e-9
        )
    in_r = known["pearson"]
    assert [both.r, both.p, *both.r_ci] == pytest.approx(
        [in_r["r"], in_r["p"], *in_r["ci"]], abs=1e-9
    )
    assert {"rho": both.rho, "p": both.p_rho} == pytest.approx(known["spearman"], abs=1e-9)


def test_two_aucs_agree_with_proc():
    known = FROM_R["aucs"]
    signal, first, second = (known[name] for name in ("signal", "first", "second"))
    paired, in_r = compare_aucs(signal, first, second), known["paired"]
    assert [paired.statistic, paired.p, *paired.difference_ci] == pytest.approx(
        [in_r["statistic"], in_r["p"], *in_r["ci"]], abs=1e-9
    )
    apart = compare_aucs(signal, first, second[10:], second_is_signal=signal[10:])
    assert {"statistic": apart.statistic, "p": apart.p} == pytest.approx(
        known["independent"], abs=1e-9
    )
    assert compare_aucs(signal, first, first).difference == 0
    with pytest.raises(ValueError, match="second"):
        compare_aucs(signal, first, second[1:])


def answers():
    trials = mixed_balanced().rename(columns={"stimulus": "is_signal", "response": "said_yes"})
    return trials.assign(visit=trials["visit"].astype(str))


@pytest.mark.parametrize(
    ("name", "fixed", "random"),
    [
        ("simple", "signal * condition", "signal + condition"),
        ("full", "signal * condition * group * visit", "signal + condition"),
        ("by_visit", "signal * (condition + group + visit)", "signal * visit + condition"),
    ],
)
def test_the_hierarchical_model_agrees_with_glmer(name, fixed, random):
    known = EXPECTED["mixed_balanced"][name]["glmer"]
    fit = fit_hierarchical(answers(), fixed, random)
    as_in_r = fit.coefficients.rename(
        lambda term: term.replace("[T.", "").replace("]", "").replace("Intercept", "(Intercept)")
    )
    assert as_in_r.to_dict() == pytest.approx(known["fixed"], abs=1e-3)
    assert fit.log_likelihood == pytest.approx(known["loglik"], abs=0.01)
    assert (fit.status, fit.singular) == ("ok", known["singular"])


def test_a_term_without_its_random_slope_gets_a_warning():
    trials = answers().replace({"condition": {"even": 50, "lax": 30, "strict": 70}})
    fit = fit_hierarchical(trials.astype({"condition": int}))
    assert "signal:condition[T.70] can differ between people" in fit.warnings[0]
    assert not fit_hierarchical(trials, "signal * group", "signal").warnings


def test_a_task_that_may_have_its_own_d_prime_gets_a_warning():
    def warnings(task):
        return fit_hierarchical(answers().assign(task=task), "signal", "signal").warnings

    assert not warnings("rating")
    assert ["same_different" in warning for warning in warnings("same_different")] == [True]


def test_a_value_is_never_run_as_a_formula():
    trials = answers().replace({"condition": {"lax": "1/0", "strict": "I(exit())"}})
    known = EXPECTED["mixed_balanced"]["simple"]["glmer"]["loglik"]
    assert fit_hierarchical(trials).log_likelihood == pytest.approx(known, abs=0.01)


def test_a_hierarchical_model_that_cannot_be_fitted_says_why():
    trials = answers()
    assert "two" in fit_hierarchical(trials.query("participant == 'p01'")).status
    assert fit_hierarchical(trials.assign(said_yes=trials["is_signal"])).coefficients is None
    with pytest.raises(ValueError, match="colour"):
        fit_hierarchical(trials, fixed="signal * colour")


def test_meta_d_agrees_with_metadpy_and_statconfr():
    people = [
        person for person in EXPECTED["confidence_4level"]["people"].values() if person["agree"]
    ]
    assert len(people) > 15
    for person in people:
        fit, known = fit_meta_d(person["nR_S1"], person["nR_S2"]), person["metadpy"]
        assert [fit.d_prime, fit.meta_d_prime, fit.m_ratio] == pytest.approx(
            [known["d_prime"], known["meta_d"], known["m_ratio"]], abs=1e-3
        )
        assert fit.meta_d_prime == pytest.approx(person["statConfR_meta_d"], abs=1e-3)
        assert fit.m_ratio_ci[0] < fit.m_ratio < fit.m_ratio_ci[1]


def test_the_type_2_area_sets_confidence_when_right_against_confidence_when_wrong():
    # Right: 30 sure and 10 unsure. Wrong: 2 sure and 8 unsure.
    fit = fit_meta_d([15, 5, 4, 1], [1, 4, 5, 15])
    assert fit.type2_auc == pytest.approx(0.75 * 0.8 + (0.75 * 0.2 + 0.25 * 0.8) / 2)


@pytest.mark.parametrize(
    ("noise", "signal", "reason"),
    [
        ([5, 5, 0, 0], [3, 7, 0, 0], "one answer"),
        ([9, 0, 0, 3], [2, 0, 0, 8], "same confidence"),
        ([9, 4, 0, 0], [0, 0, 5, 8], "no errors"),
        ([1, 2, 5, 9], [8, 5, 2, 1], "below 0"),
    ],
)
def test_meta_d_without_an_estimate_says_why(noise, signal, reason):
    fit = fit_meta_d(noise, signal)
    assert reason in fit.status
    assert fit.m_ratio is None


def test_the_wald_test_of_an_interaction_is_its_contrast_over_its_error():
    values, errors = np.array([1.0, 2.0, 1.5, 4.0]), np.array([0.2, 0.3, 0.4, 0.5])
    chi_square, df, _ = wald_test(values, errors, {"a": 2, "b": 2}, ["a", "b"])
    assert (chi_square, df) == (pytest.approx(1.5**2 / 0.54), 1)
