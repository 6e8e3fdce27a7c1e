"""The sentences say no more than the data and the design can bear."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from analysis import analyze
from experiment.rigs.simulated import SimulatedRig
from experiment.simulation.listeners import Population
from tests.studies import BRIEF, protocol_of, simulate

UNEQUAL = {"noise": {"mean_db": 50, "sd_db": 2}, "signal": {"mean_db": 55, "sd_db": 6}}
KEEN = Population(internal_noise_db=1.5, lapse_rate=0)


def counts(*rows):
    return pd.DataFrame(rows, columns=["subject", "condition", "hit", "miss", "fa", "cr"])


@pytest.mark.parametrize(
    ("people", "shift", "answer"),
    [(6, 0, "Not clearly."), (6, -0.6, "Yes, but the wrong way."), (1, -1, "Yes, but the wrong")],
)
def test_the_findings_follow_the_data(tmp_path, people, shift, answer):
    simulate(tmp_path, protocol_of(trials=BRIEF), people, Population(shift_fraction=shift))
    assert f"Did the payoffs move the criterion? {answer}" in repr(analyze(tmp_path))


def test_the_area_theorem_can_fail(tmp_path, monkeypatch):
    def wrong_on_every_third_pair(rig, trial, answers, view):
        reply = present(rig, trial, answers, view)
        if trial.task != "two_interval" or trial.number % 3:
            return reply
        wrong = {"signal": "no", "noise": "yes"}[trial.intervals[0].stimulus]
        answer = next(each for each in answers if each.response == wrong)
        return replace(reply, answer=answer) if reply.answer else reply

    present = SimulatedRig.present
    monkeypatch.setattr(SimulatedRig, "present", wrong_on_every_third_pair)
    simulate(tmp_path, protocol_of(trials=BRIEF | {"two_interval": 40}), 6)
    assert "Did the area theorem hold? No." in repr(analyze(tmp_path))


def test_unequal_spreads_refute_nothing_without_ratings(tmp_path):
    simulate(tmp_path / "data", protocol_of(trials=BRIEF, loudness=UNEQUAL), 6, KEEN)
    study = analyze(tmp_path / "data")
    assert "Did sensitivity hold? d′ cannot say." in repr(study)
    assert "Did the area theorem hold? This cannot be tested. The two sources" in repr(study)
    assert study.to_dict()["group"]["auc_minus_ideal"]["difference"] is None
    study.write(tmp_path / "out")
    assert "Schuirmann" not in (tmp_path / "out/methods.txt").read_text("utf-8")


def test_unequal_spreads_with_ratings_use_the_fit_with_sigma_free(tmp_path):
    simulate(tmp_path, protocol_of("ratings", loudness=UNEQUAL), 12, KEEN)
    study = analyze(tmp_path)
    group = study.to_dict()["group"]
    means = {name: each["mean"] for name, each in group["means"].items()}
    difference = means["auc_unequal_variance"] - means["two_interval_accuracy"]
    assert group["area_theorem"]["difference"] == pytest.approx(difference)
    assert abs(difference) < 0.03
    assert "The data reject equal variance." in repr(study)


def test_a_level_that_noise_trials_share_is_a_strength_and_has_no_ideal_observer():
    rng, is_signal, level = np.random.default_rng(1), np.arange(8000) % 2, np.repeat([1, 2], 4000)
    said_yes = rng.normal(is_signal * level) > level / 2
    table = pd.DataFrame({"stimulus": is_signal, "response": said_yes, "level": level})
    (person,) = analyze(table).to_dict()["participants"]
    assert (person["ideal_observer"], person["psychometric"]) == (None, None)
    assert [each["d_prime"] for each in person["levels"]] == pytest.approx([1, 2], abs=0.12)


def test_a_strength_that_changes_with_the_prior_is_still_no_evidence():
    rows = [("rare", 2, 0)] * 330 + [("rare", 2, 1)] * 140
    rows += [("common", 1, 0), ("common", 2, 0)] * 70 + [("common", 1, 1), ("common", 2, 1)] * 170
    table = pd.DataFrame([*rows, ("common", 1, 1)], columns=["condition", "level", "stimulus"])
    table["response"] = np.random.default_rng(1).normal(2 * table["stimulus"]) > 1
    (person,) = analyze(table).to_dict()["participants"]
    assert (person["ideal_observer"], person["psychometric"]) == (None, None)


def listener(name, gap_between_conditions):
    rng, is_signal, is_second = np.random.default_rng(1), np.arange(2000) % 2, np.arange(2000) > 999
    evidence = rng.normal(2 * is_signal)
    return pd.DataFrame(
        {
            "subject": name,
            "condition": np.where(is_second, "second", "first"),
            "stimulus": is_signal,
            "level": evidence + gap_between_conditions * is_second,
            "response": rng.normal(evidence) > 1,
        }
    )


def test_levels_that_differ_between_conditions_give_no_ceiling_and_the_group_says_whose_it_is():
    study = analyze(pd.concat([listener("alike", 0), listener("unlike", 10)]))
    alike, unlike = study.to_dict()["participants"]
    # Phi(2 / sqrt 2) = 0.921.
    assert alike["ideal_observer"]["auc"] == pytest.approx(0.921, abs=0.015)
    assert unlike["ideal_observer"] is None
    assert "in 1 of the 2 listeners" in repr(study)
    assert "levels differ between conditions" in repr(study)


def test_scores_have_an_area_in_each_condition():
    scores = {"stimulus": [0, 1] * 2, "condition": list("aabb"), "score": [1, 2, 11, 12]}
    study = analyze(pd.DataFrame(scores))
    assert study.to_frame("conditions")["auc_empirical"].tolist() == [1, 1]
    assert "AUC? 0.750" in repr(study)
    assert "pools the conditions" in repr(study)


def test_a_reversed_listener_is_named_in_the_group_s_finding_whose_interval_stays_in_range():
    study = analyze(counts(("a", "x", 45, 5, 5, 45), ("b", "x", 5, 45, 45, 5)))
    # z(0.9) = 1.2816, and Phi(2 x 1.2816 / sqrt 2) = 0.965.
    assert "For 1 of them it is under 0.5" in repr(study)
    assert "would make the mean 0.965" in repr(study)
    assert study.to_dict()["group"]["means"]["auc"]["mean_ci"] == [0, 1]


def test_quoted_means_are_of_the_people_in_the_difference():
    both = [("a", "x", 40, 10, 10, 40), ("a", "y", 30, 20, 5, 45)]
    both += [("b", "x", 42, 8, 12, 38), ("b", "y", 28, 22, 4, 46)]
    alone, with_third = (
        repr(analyze(counts(*both, *more))).partition(";")[0]
        for more in ([], [("c", "x", 49, 1, 45, 5)])
    )
    assert alone == with_third


def test_conditions_between_people_are_tested_between_people():
    rows = [(who, "xy"[at % 2], 30 + at, 10, 10, 40) for at, who in enumerate("abcd")]
    study = analyze(counts(*rows))
    assert study.to_dict()["group"]["factors"]["c"]["between"] == ["condition"]
    assert "Not clearly. Mean c was 0.07 in “x”, 0.06 in “y”" in repr(study)
