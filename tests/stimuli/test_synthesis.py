"""The built-in sounds, measured from their samples."""

import numpy as np
import pytest
from scipy import signal

from experiment.protocol.cells import all_cells
from experiment.protocol.model import Protocol
from experiment.protocol.presets import preset
from experiment.protocol.schedule import build_schedule
from experiment.sound.sound_set import Cue, SoundSet
from stimuli.noise import white_noise, wind
from stimuli.snap import snap
from stimuli.tone import energy_to_noise_db

RATE_HZ = 48_000


def power_db(samples):
    return 10 * np.log10(np.mean(np.square(samples, dtype=float)))


@pytest.mark.parametrize("rate_hz", [22_050, 44_100, 96_000])
@pytest.mark.parametrize("name", ["default", "tone"])
def test_levels_are_exact_in_each_ear(name, rate_hz):
    protocol = preset(name)
    sounds = SoundSet(protocol, {}, rate_hz, full_scale_db=107.5)
    for ear in (0, 1):
        under_db = power_db(sounds.background()[:, ear]) + 107.5
        assert under_db == pytest.approx(protocol.sounds.background_db, abs=0.001)
        for level_db in (5, 52.345, 72):
            played = sounds.render([Cue("signal", level_db)], 0)[:, ear]
            assert len(played) / rate_hz == pytest.approx(0.15, abs=1e-4)
            assert power_db(played) + 107.5 == pytest.approx(level_db, abs=0.001)
            assert played[0] == played[-1] == 0


def test_two_intervals_keep_their_order_spacing_and_silence():
    sounds = SoundSet(preset("detection"), {})
    played = sounds.render([Cue("noise", None), Cue("signal", 40)], 0.9)
    assert not played[:43_200].any()
    assert np.array_equal(played[43_200:], sounds.render([Cue("signal", 40)], 0))


@pytest.mark.parametrize("make", [snap, wind, white_noise])
def test_a_seed_fixes_the_sound_at_any_rate(make):
    first = make(24_000, 1)
    assert np.array_equal(first, make(24_000, 1))
    assert np.corrcoef(first, make(48_000, 1)[::2])[0, 1] > 0.9999
    assert abs(np.corrcoef(first, make(24_000, 2))[0, 1]) < 0.5


def test_the_wind_has_no_seam_and_no_gusts():
    loop = wind(RATE_HZ, 1)
    # The wind has nothing above 10 kHz, but a click would.
    high = signal.butter(12, 16_000, "high", fs=RATE_HZ, output="sos")

    def click(tail):
        return np.abs(signal.sosfilt(high, np.r_[tail, loop[:2000]])[1000:]).max()

    assert click(loop[-2000:]) < click(loop[-3000:-1000]) / 100
    assert np.ptp([power_db(part) for part in loop.reshape(-1, RATE_HZ // 2)]) < 2


@pytest.mark.parametrize("seed", range(1, 9))
def test_the_snap_is_a_sharp_crack(seed):
    wave = snap(RATE_HZ, seed)
    energy = np.cumsum(wave**2) / np.sum(wave**2)
    assert np.argmax(np.abs(wave) > np.abs(wave).max() / 2) / RATE_HZ < 0.002
    assert energy[round(0.02 * RATE_HZ)] > 0.6
    assert energy[round(0.08 * RATE_HZ)] > 0.999
    assert 20 < 20 * np.log10(np.abs(wave).max()) < 27
    frequency_hz, power = signal.periodogram(wave, RATE_HZ)
    assert power[(frequency_hz > 500) & (frequency_hz < 8000)].sum() / power.sum() > 0.97


@pytest.mark.parametrize("rate_hz", [44_100, 96_000])
def test_the_tone_s_energy_to_noise_matches_its_spectrum(rate_hz):
    sounds = SoundSet(preset("tone"), {}, rate_hz)
    tone = sounds.render([Cue("signal", 40)], 0)[:, 0].astype(float)
    frequency_hz, density = signal.welch(sounds.background()[:, 0], rate_hz, nperseg=4096)
    n0 = density[abs(frequency_hz - 1000) < 500].mean()
    measured_db = 10 * np.log10(np.sum(tone**2) / rate_hz / n0)
    assert energy_to_noise_db(40, 60) == pytest.approx(measured_db, abs=0.15)
    assert np.argmax(np.abs(np.fft.rfft(tone, rate_hz))) == 1000


def test_only_the_level_tells_the_default_sources_apart():
    protocol = Protocol()
    sounds = SoundSet(protocol, {})
    block = build_schedule(protocol, all_cells(protocol)[0], 1)[1]
    played = [trial.intervals[0] for trial in block]
    assert {sound.stimulus for sound in played} == {"noise", "signal"}
    waves = np.array([sounds.render([Cue(sound.stimulus, sound.level_db)], 0) for sound in played])
    shapes = waves / np.linalg.norm(waves.astype(float), axis=(1, 2), keepdims=True)
    # What differs is the rounding of 32-bit samples.
    assert np.ptp(shapes, axis=0).max() < 1e-6 * np.abs(shapes).max()
