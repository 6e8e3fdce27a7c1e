"""The power table against known truths, and the command as a user runs it."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest, norm
from typer.testing import CliRunner

from analysis.power import studies, wording
from analysis.power.plan import make_plan, parse_counts
from analysis.power.studies import power_table
from experiment.errors import TwigsnapError
from experiment.protocol.model import Protocol
from experiment.protocol.presets import PRESETS, preset
from experiment.simulation.listeners import Population
from twigsnap.cli import app

SHORT = {"blocks_per_condition": 1, "scored_per_block": 24, "two_interval": 0}


def power(*words):
    return CliRunner().invoke(app, ["power", *map(str, words)], catch_exceptions=False).output


def test_with_no_true_shift_it_rejects_five_times_in_a_hundred():
    # With two conditions there is no sphericity correction to make the test conservative.
    protocol = Protocol(trials=SHORT, conditions=Protocol().conditions[::2])
    plan = make_plan(protocol, Population(shift_fraction=0), [4], [24], studies=2000)
    table = power_table(plan, workers=1)
    row = table.iloc[0]
    assert binomtest(round(row.shift_power * 2000), 2000, 0.05).pvalue > 0.01
    reach = 1.96 * np.sqrt(row.shift_power * (1 - row.shift_power) / 2000)
    assert row.shift_power_high - row.shift_power_low == pytest.approx(2 * reach, rel=0.02)
    assert any("false positives" in note for note in wording.notes(plan, table))


def test_ideal_listeners_have_the_worked_case_s_area_and_its_sampling_error():
    protocol = Protocol(trials=SHORT, loudness={"sampling": "random", "truncate_sd": 5})
    plan = make_plan(protocol, Population(0, 0, 0, variation=0), [30], [200], studies=20)
    row = power_table(plan).iloc[0]
    assert row.auc == pytest.approx(0.9214, abs=0.003)
    # Gourevitch and Galanter's (1967) variance of d', for 300 trials of each kind.
    d_prime_se = np.sqrt(2 * norm.cdf(1) * norm.sf(1) / 300) / norm.pdf(1)
    auc_se = d_prime_se * norm.pdf(np.sqrt(2)) / np.sqrt(2)
    assert row.person_auc_half_width == pytest.approx(1.96 * auc_se, rel=0.03)
    assert row.group_auc_half_width == pytest.approx(2.045 * auc_se / np.sqrt(30), rel=0.1)


def test_the_seed_fixes_the_table_however_many_processes_share_the_work(monkeypatch):
    monkeypatch.setattr(studies, "_PEOPLE_PER_BATCH", 24)
    plan, other = (make_plan(preset("quick"), Population(), [4], [], 10, seed) for seed in (0, 1))
    alone = power_table(plan, workers=1)
    pd.testing.assert_frame_equal(alone, power_table(plan, workers=2))
    assert alone.studies.tolist() == [10, 10, 10]
    assert (alone.auc != power_table(other, workers=1).auc).all()


@pytest.mark.parametrize("name", PRESETS)
def test_every_preset_answers_the_questions_that_apply(name):
    plan = make_plan(preset(name), Population(), [3, 8], [48], studies=10)
    table = power_table(plan)
    notes = list(wording.notes(plan, table))
    no_shift = name in ("ratings", "confidence")
    assert table.shift_power.isna().all() == (wording.NO_SHIFT in notes) == no_shift
    no_pairs = name in ("quick", "detection", "tone", "confidence", "two-groups")
    assert table.area_power.isna().all() == (wording.no_area(plan) in notes) == no_pairs
    assert table.auc.between(0.7, 0.9).all()
    assert table.group_auc_half_width[0] > table.group_auc_half_width[1]


def test_listeners_who_are_all_excluded_give_no_power(tmp_path):
    words = ("--participants", 4, "--trials", 48, "--studies", 10, "--out", tmp_path)
    printed = power("--preset", "detection", "--threshold", 100, *words)
    assert "Up to 100% of people are excluded" in printed
    table = pd.read_csv(tmp_path / "power.csv")
    assert table.shift_power.tolist() == [0]
    assert table.auc.isna().all()


def test_the_command_takes_a_pilot_and_lets_options_overrule_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "config.yaml").write_text("name: '=$\\x$ <b>'\ntrials: {scored_per_block: 12}\n")
    CliRunner().invoke(app, ["simulate", "--participants", "2", "--internal-noise", "1"])
    printed = power("--pilot", "data", "--shift", 0.3, "--participants", "6, 4", "--studies", 10)
    assert "From the pilot (simulated listeners: 2)" in printed
    table = pd.read_csv("power/power.csv")
    assert table.participants.tolist() == [4, 6] * 3
    assert table.trials.unique().tolist() == [12, 24, 48]
    assert table.two_interval_trials.unique().tolist() == [36, 72, 144]
    first = table.iloc[0]
    assert (first.shift_fraction, first.variation, first.protocol) == (0.3, 1, "'=$\\x$ <b>")
    assert first.internal_noise_db < 2
    assert f"Assumed: internal noise {first.internal_noise_db:g} dB" in printed
    assert f"{first.auc:.3f}" in printed
    assert (tmp_path / "power/power.pdf").read_bytes().startswith(b"%PDF")
    assert "10 simulated studies" in (tmp_path / "power/power.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--participants", "501"], "from 1 to 500"),
        (["--participants", "12-36"], "such as 12,24,36"),
        (["--participants", "2,3,4,5,6,7,8,9,10"], "1 to 8 numbers"),
        (["--trials", "1,000"], "whole numbers above 0"),
        (["--trials", ""], "whole numbers above 0"),
        (["--trials", "95"], "such as 96"),
        (["--trials", "2"], "too few"),
        (["--trials", "9000"], "too many"),
        (["--studies", "3"], "from 10 to"),
        (["--studies", "100000"], "the limit is 1,000,000,000"),
        (["--shift", "nan"], "shift must be"),
        (["--pilot", "nowhere"], "no usable session in nowhere"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_written(words, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(TwigsnapError, match=message):
        power(*words)
    assert not list(tmp_path.iterdir())


def test_lists_are_read_as_people_type_them():
    assert parse_counts(["12, 24;36 ", "48,"], "--trials") == [12, 24, 36, 48]


def test_no_power_is_given_for_an_area_theorem_that_unequal_spreads_would_bias():
    protocol = Protocol.model_validate({"loudness": {"signal": {"mean_db": 56, "sd_db": 6}}})
    plan = make_plan(protocol, Population(), [3], [48], studies=10)
    assert power_table(plan).area_power.isna().all()
    assert "unequal spreads" in wording.no_area(plan)
