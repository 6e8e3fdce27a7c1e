"""Onsets and gaps from the stamps of model drivers, whose true times are known."""

import numpy as np
import pytest

from experiment.rigs.lab.sample_clock import SampleClock

PERIOD_S, BUFFER_S, START_S, DRIFT = 0.01, 0.12, 1.8e9, 80e-6


def pulse_errors_s(count, rng):
    """One error for 1.5 s at a time, and one in eight of several milliseconds."""
    held = count // 150 + 1
    errors_s = rng.normal(0, 1e-4, held) + (rng.random(held) < 1 / 8) * rng.uniform(0, 8e-3, held)
    return np.repeat(errors_s, 150)[:count]


def wasapi_errors_s(count, _rng):
    return (np.arange(count) * 0.000413) % PERIOD_S - PERIOD_S / 2


def play(errors, seconds, gaps_s=(), busy=False, reports=False):
    """Returns the clock, and the error of an onset taken each second once it has had ten."""
    rng, count, gaps_s = np.random.default_rng(1), round(seconds / PERIOD_S), dict(gaps_s)
    clock, lost_s, reported, heard_s, onset_errors_s = SampleClock(), 0, 0, [], []
    late_s = rng.uniform(0, 0.003, count)
    if busy:
        late_s += np.repeat(rng.random(count // 20) < 0.3, 20) * 0.02
    for place, error_s in enumerate(errors(count, rng)):
        played_s = (place + 1) * PERIOD_S
        if place in gaps_s:
            lost_s += gaps_s[place]
            if reports:
                reported += 4
        heard_s.append(START_S + played_s * (1 + DRIFT) + lost_s)
        seen_s = heard_s[-1] - BUFFER_S + late_s[place]
        clock.observe(played_s, heard_s[-1] + error_s, seen_s, reported)
        if place >= 1000 and place % 100 == 0:
            onset_errors_s.append(clock.heard_at_s(played_s - 30 * PERIOD_S) - heard_s[-31])
    return clock, np.array(onset_errors_s)


@pytest.mark.slow
@pytest.mark.parametrize(("errors", "rms_s"), [(pulse_errors_s, 1e-4), (wasapi_errors_s, 2.5e-4)])
def test_onsets_are_ten_times_better_than_single_stamps(errors, rms_s):
    assert errors(18_000, np.random.default_rng(1)).std() > 10 * rms_s
    clock, errors_s = play(errors, 180)
    assert clock.gaps == 0
    assert np.sqrt(np.mean(errors_s[30:] ** 2)) < rms_s


def test_load_alone_is_no_gap():
    assert play(wasapi_errors_s, 60, busy=True)[0].gaps == 0


@pytest.mark.slow
@pytest.mark.parametrize("errors", [pulse_errors_s, wasapi_errors_s])
@pytest.mark.parametrize("gap_s", [0.02, 0.4, -3.0], ids=["20 ms", "a freeze", "clock set back"])
@pytest.mark.parametrize("reports", [False, True])
def test_each_gap_counts_once_and_onsets_follow_it(errors, gap_s, reports):
    clock, errors_s = play(errors, 60, {2010: gap_s, 3090: gap_s, 4510: gap_s}, reports=reports)
    assert clock.gaps == 3
    # The onset at 30.7 s lies before the gap at 30.9 s, though it is asked for after it.
    assert np.abs(errors_s).max() < 0.008
    assert np.median(np.abs(errors_s)) < 2e-4


def test_a_gap_too_brief_to_count_biases_only_a_few_seconds():
    clock, errors_s = play(lambda count, _: np.zeros(count), 100, {7010: 0.003})
    assert clock.gaps == 0
    assert np.sum(np.abs(errors_s) > 1e-3) <= 5
