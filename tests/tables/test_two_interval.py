"""Tables whose stimulus and answer name an interval."""

import numpy as np
import pandas as pd
import pytest

from analysis import analyze
from tests.tables.support import FILES, analysed, asked_for

D_PRIMES = {"easy": 1.5, "hard": 0.6}


def choices(people=8, trials=2000, bias=0.0):
    """Simulated listeners, who hear a sound in each interval and choose the louder."""
    rng, count = np.random.default_rng(0), people * trials
    condition, target = np.resize(list(D_PRIMES), count), rng.integers(0, 2, count)
    heard = rng.normal(size=(count, 2)) + np.array([bias, 0])
    heard[np.arange(count), target] += pd.Series(condition).map(D_PRIMES)
    return pd.DataFrame(
        {
            "subject": np.arange(count) // trials,
            "condition": condition,
            "stimulus": target + 1,
            "response": heard.argmax(1) + 1,
            "sure": np.digitize(np.ptp(heard, axis=1), [0.7, 1.6]),
        }
    )


@pytest.mark.parametrize(
    "flags", [[], ["--signal", "2", "--yes", "2"], ["--yes", "1"], ["--no", "2"]]
)
def test_accuracy_and_d_prime(tmp_path, flags):
    results = analysed(FILES / "two-interval.csv", tmp_path, "--two-interval", *flags)
    (person,) = results["participants"]
    assert person["two_interval"]["accuracy"] == 0.8375
    assert person["two_interval"]["d_prime"] == pytest.approx(1.37, abs=0.005)
    assert person["conditions"][0]["d_prime"] == pytest.approx(1.923 / 2**0.5, abs=0.001)
    assert person["roc"]["equal_variance"]["auc"] is person["roc"]["auc_empirical"] is None
    assert "1.92" not in (tmp_path / "methods.txt").read_text("utf-8")
    for is_flagged in (False, True):
        again = analyze(tmp_path / "trials.csv", two_interval=is_flagged).to_dict()
        assert again["participants"][0]["two_interval"] == person["two_interval"]


@pytest.mark.parametrize("bias", [0, 0.8])
def test_the_true_d_prime_comes_back_whatever_the_bias(bias):
    group = analyze(choices(bias=bias), two_interval=True, confidence="sure").to_dict()["group"]
    for condition in group["conditions"]:
        assert condition["d_prime"]["mean"] == pytest.approx(D_PRIMES[condition["name"]], abs=0.06)
        assert condition["meta_d_prime"]["mean"] == pytest.approx(
            D_PRIMES[condition["name"]], abs=0.12
        )
    assert group["sensitivity"]["verdict"] == "differed"
    assert group["headline"]["auc"] is group["hierarchical"]["d_prime"] is None


def test_every_figure_is_drawn_for_groups_and_visits(tmp_path):
    table = choices(trials=80).assign(
        group=lambda table: table["subject"] % 2, day=lambda table: table.index // 2 % 2
    )
    study = analyze(table, two_interval=True, within="day")
    study.write(tmp_path)
    assert "accuracy-1" in study.figures
    assert not [name for name in study.figures if "roc" in name or "auc" in name]


def test_words_for_intervals_are_never_scored_as_yes_and_no():
    table = choices(1, 40).replace({"stimulus": {1: "first", 2: "second"}})
    assert asked_for(table, signal="first") == ("two_interval",)
    assert asked_for(
        choices(1, 40).rename(columns={"stimulus": "interval"}), stimulus="interval", signal=1
    ) == ("two_interval",)


def test_an_answer_of_1_is_not_matched_to_interval_1_by_guess():
    table = choices(1, 200).assign(response=lambda table: table["response"] - 1)
    assert asked_for(table, two_interval=True) == ("yes",)
