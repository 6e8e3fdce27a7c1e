"""A person's d′ follows their task's rule, and what assumes one sound is left out with a reason."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import norm

from analysis import analyze, fit_hierarchical
from analysis.importers.sessions.loading import load_session
from analysis.importers.sessions.to_tables import study_data
from analysis.importers.tidy import TWO_INTERVAL, YES_NO, DPrimeRule
from analysis.study.person import analyse_person
from analysis.study.sample import people_of
from analysis.study.trials import d_primes
from tests.power.protocols import NEW_KINDS
from tests.studies import BRIEF, add, protocol_of, simulate


class Cubed(DPrimeRule):
    """A rule that is no multiple of z(H) - z(F), and whose values are easy to check."""

    name = methods = "cubed"

    def d_prime(self, hit_rate, false_alarm_rate):
        return YES_NO.d_prime(hit_rate, false_alarm_rate) ** 3


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    protocol = protocol_of(task="confidence", trials=BRIEF)
    return study_data([load_session(add(tmp_path_factory.mktemp("rules"), "007", protocol))])


def under(data, *rules, **exclusions):
    """Return the estimates that the same answers give, with a rule for each condition."""
    (row,) = data.participants
    presentations = {
        name: replace(shown, task=rule.name, d_prime_rule=rule)
        for (name, shown), rule in zip(row.presentations.items(), rules, strict=True)
    }
    protocol = replace(
        row.protocol, exclusions=row.protocol.exclusions.model_copy(update=exclusions)
    )
    row = replace(row, presentations=presentations, protocol=protocol)
    (person,), _ = people_of(replace(data, participants=(row,)), pool=False)
    return analyse_person(person)


def assert_nothing_assumes_one_sound(person):
    assert person.roc.equal_variance.status == person.data.no_roc_reason is not None
    assert (person.roc.headline.auc, person.roc.auc_empirical) == (None, None)
    assert (person.level_use, person.shift, person.comparable_accuracy) == (None, None, None)
    assert person.levels == person.auc_tests == ()


def test_two_interval_estimates_are_those_of_one_sound_over_root_two(data):
    plain, person = under(data, *[YES_NO] * 3), under(data, *[TWO_INTERVAL] * 3)
    assert_nothing_assumes_one_sound(person)
    for result, one_sound in zip(person.conditions, plain.conditions, strict=True):
        rates, meta = result.rates, result.metacognition
        assert np.multiply([rates.d_prime, rates.d_prime_se, meta.meta_d_prime], 2**0.5) == (
            pytest.approx(
                [
                    one_sound.rates.d_prime,
                    one_sound.rates.d_prime_se,
                    one_sound.metacognition.meta_d_prime,
                ]
            )
        )
        assert (rates.c, result.points, result.auc) == (one_sound.rates.c, one_sound.points, None)
    assert (person.two_interval.n, plain.two_interval.n) == (3 * 48, 24)


def test_a_rule_without_a_scale_gives_its_own_d_prime_and_no_meta_d(data):
    plain, person = under(data, *[YES_NO] * 3), under(data, *[Cubed()] * 3)
    assert_nothing_assumes_one_sound(person)
    for result, one_sound in zip(person.conditions, plain.conditions, strict=True):
        d_prime, se = one_sound.rates.d_prime, one_sound.rates.d_prime_se
        assert result.rates.d_prime == pytest.approx(d_prime**3)
        assert result.rates.d_prime_se == pytest.approx(3 * d_prime**2 * se, rel=0.1)
        assert (result.auc, result.two_interval, result.rates.beta) == (None, None, None)
    meta = person.metacognition
    assert (meta.meta_d_prime, meta.m_ratio) == (None, None)
    assert meta.status != "ok"
    assert meta.type2_auc == plain.metacognition.type2_auc


def test_only_the_yes_no_part_of_a_mixed_study_has_an_roc(data):
    person = under(data, YES_NO, YES_NO, TWO_INTERVAL)
    assert_nothing_assumes_one_sound(person)
    assert [part.roc.headline.auc is not None for part in person.parts] == [True, False]
    plain = [result.rates.d_prime for result in under(data, *[YES_NO] * 3).conditions]
    assert [result.rates.d_prime for result in person.conditions] == pytest.approx(
        np.divide(plain, [1, 1, 2**0.5])
    )
    assert person.metacognition.meta_d_prime is None


def test_the_rule_against_chance_responding_is_on_the_task_s_scale(data):
    plain = np.mean([result.rates.d_prime for result in under(data, *[YES_NO] * 3).conditions])
    assert under(data, *[YES_NO] * 3, min_d_prime=0.85 * plain).in_sample
    (verdict,) = under(data, *[TWO_INTERVAL] * 3, min_d_prime=0.85 * plain).data.verdicts
    assert [fault.kind for fault in verdict.faults] == ["chance"]


def test_many_people_s_counts_take_a_rule_for_each_condition():
    outcomes = np.moveaxis([[[20, 4, 4, 20]] * 3, [[9, 1, 0, 0]] * 3], -1, 0)
    plain = 2 * norm.ppf(20.5 / 25)
    expected = np.array([[plain, plain / 2**0.5, plain**3], [np.nan] * 3])
    estimates = d_primes(outcomes, [YES_NO, TWO_INTERVAL, Cubed()]).d_prime
    assert estimates == pytest.approx(expected, nan_ok=True)
    assert d_primes(outcomes[:, 0, 0], Cubed()).d_prime == pytest.approx(plain**3)


def study_of(folder, **settings):
    simulate(folder, protocol_of(trials=BRIEF, **settings), 3)
    return analyze(folder)


def test_the_public_hierarchical_model_says_which_two_interval_conditions_it_left_out(tmp_path):
    def fit(trials):
        return fit_hierarchical(trials, "signal", "signal")

    trials = study_of(tmp_path, **NEW_KINDS["own_tasks"]).to_frame("trials")
    mixed, of_one_sound = fit(trials), fit(trials[trials["condition"] != "even"])
    assert mixed.coefficients.equals(of_one_sound.coefficients)
    assert ["even" in warning for warning in mixed.warnings] == [True]
    assert not of_one_sound.warnings
    only_pairs = fit(trials[trials["task"] == "two_interval"])
    assert only_pairs.coefficients is None
    assert only_pairs.status not in ("ok", fit(trials[:0]).status)


def test_a_task_without_confidence_does_not_cost_a_person_their_meta_d(tmp_path):
    protocol = protocol_of(task="confidence", trials=BRIEF, **NEW_KINDS["own_tasks"])
    (data,), _ = people_of(study_data([load_session(add(tmp_path, "007", protocol))]), pool=False)
    person = analyse_person(data)
    (of_part,) = (part.metacognition for part in person.parts if part.metacognition)
    assert person.metacognition.meta_d_prime == of_part.meta_d_prime is not None


def test_unequal_spreads_do_not_cloud_a_two_interval_d_prime(tmp_path):
    loudness = {"signal": {"mean_db": 56, "sd_db": 5}}
    results = study_of(tmp_path, task="two_interval", loudness=loudness).to_dict()
    assert all(entry["sensitivity"] for entry in (results["group"], *results["participants"]))
