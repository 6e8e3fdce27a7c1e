"""Power for a group difference, a change or an interaction, and for each of a few observers."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats as scipy_stats

from analysis import stats
from analysis.power.hypothesis import PlannedTest, make_hypothesis
from analysis.power.plan import make_plan
from analysis.power.pool import pools
from analysis.power.sample_size import hypothesis_table, planned_p
from analysis.power.studies import power_table
from analysis.sources import no_progress
from experiment.simulation.effects import parse_effect
from experiment.simulation.listeners import Population
from tests.studies import protocol_of, twigsnap


def planned(effect, sizes=(24,), studies=400, **settings):
    protocol = protocol_of("two-groups", **settings)
    plan = make_plan(protocol, Population(), sizes, [48], studies, seed=1)
    return plan, make_hypothesis(plan, [parse_effect(effect, protocol)], None)


def test_the_planned_test_is_the_one_that_the_analysis_makes():
    values = np.random.default_rng(0).normal(0, [[[[1]]], [[[2]]]], (2, 7, 2, 3))
    groups = {"group": np.repeat(["a", "b"], 7)}
    anova = stats.factorial_anova(np.vstack(values), groups, ["visit", "condition"]).to_frame()
    found = planned_p(values[None], PlannedTest("c", ("group", "visit", "condition")))
    assert found == pytest.approx([anova.loc["group:visit:condition", "p"]])
    changes = np.diff(values.mean(-1))[..., 0]
    found = planned_p(values[None], PlannedTest("d_prime", ("group", "visit")))
    assert found == pytest.approx([scipy_stats.ttest_ind(*changes, equal_var=False).pvalue])


def test_the_smallest_study_agrees_with_the_noncentral_t():
    plan, hypothesis = planned("treatment:internal-noise=4")
    d_primes = next(pools(plan, hypothesis, no_progress))["d_prime"].mean((2, 3))
    size = abs(np.diff(np.nanmean(d_primes, 1)).item()) / np.sqrt(np.nanvar(d_primes, 1).mean())
    n = np.arange(2, 200)
    power = scipy_stats.nct.sf(
        scipy_stats.t.ppf(0.975, 2 * n - 2), 2 * n - 2, size * (n / 2) ** 0.5
    )
    smallest = hypothesis_table(plan, hypothesis).query("is_smallest").iloc[0]
    assert smallest["test"] == "group on d′"
    assert smallest["power"] >= 0.8
    assert smallest["participants"] == pytest.approx(2 * n[power >= 0.8][0], rel=0.15)


def test_no_effect_is_found_at_the_false_positive_rate_even_by_the_largest_study():
    table = hypothesis_table(*planned("post:shift=0.3", sizes=(24, 500)))
    assert table["power"].tolist() == pytest.approx([0.05, 0.05], abs=0.035)
    assert not table["is_smallest"].any()


def test_the_command_names_the_smallest_study(tmp_path):
    flags = "--preset two-groups --trials 48 --studies 50 --target-power 90 --effect"
    code, out, _ = twigsnap("power", *flags.split(), "treatment,post:shift=0.6", "--out", tmp_path)
    smallest = pd.read_csv(tmp_path / "power.csv").query("is_smallest").iloc[0]
    assert code == 0
    assert "90% power for group × visit × condition on c" in out
    assert (
        f"{smallest['participants']} people, {smallest['participants'] // 2} in each group" in out
    )


@pytest.mark.parametrize(("shift", "low", "high"), [(0, 0, 0.06), (1, 0.8, 1)])
def test_a_few_observers_get_each_one_s_power_and_no_group_test(tmp_path, shift, low, high):
    flags = f"--participants 1,3 --trials 96 --studies 100 --shift {shift} --out"
    code, out, _ = twigsnap("power", *flags.split(), tmp_path)
    assert code == 0
    assert "each person" in out
    assert "ANOVA" not in out
    assert pd.read_csv(tmp_path / "power.csv")["person_shift_power"].between(low, high).all()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--effect post:shift=0.6", "groups or visits"),
        ("--preset two-groups --effect post:drift=0.3", "does not model drift"),
        ("--preset two-groups --effect post:shift=0.6 --participants 25", "Try 26"),
        ("--target-power 1.5", "--target-power"),
        ("--preset ratings --target-power 0.8", "one condition"),
    ],
)
def test_a_hypothesis_that_cannot_be_planned_is_refused(tmp_path, flags, message):
    code, _, err = twigsnap("power", *flags.split(), "--out", tmp_path)
    assert code == 2
    assert message in err


def test_each_person_s_power_is_the_same_with_a_target_as_without():
    plan = make_plan(protocol_of(), Population(), [2], [96], 300, seed=1)
    table = hypothesis_table(plan, make_hypothesis(plan, [], 0.8)).query("is_each_person")
    without = power_table(plan)["person_shift_power"].item()
    assert table["power"].item() == pytest.approx(without, abs=0.07)
