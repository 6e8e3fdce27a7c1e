"""A synthesised twig snap: one sharp crack and a few smaller ones, ringing like dry wood."""

import numpy as np

from stimuli.levels import LEVEL_WINDOW_S, Wave, ramped, unit_burst

BAND_HZ = (500.0, 8000.0)
MODES_HZ = (950.0, 2620.0, 5130.0)
_LEAD_S = 0.001
_RISE_S = 0.0002
_PARTIALS = 200


def snap(rate_hz: int, seed: int) -> Wave:
    """Return a 150 ms snap at 0 dB.

    It is a sum of decaying sinusoids, a function of time alone, so a seed gives the same sound at
    every sample rate.
    """
    rng = np.random.default_rng(seed)
    time_s = np.arange(round(LEVEL_WINDOW_S * rate_hz)) / rate_hz
    wave = _crack(time_s - _LEAD_S, rng.uniform(0.004, 0.006), rng)
    for start_s in rng.uniform(0.008, 0.06, rng.integers(2, 6)):
        wave += rng.uniform(0.15, 0.4) * _crack(time_s - start_s, rng.uniform(0.003, 0.005), rng)
    return unit_burst(ramped(wave, rate_hz, _LEAD_S, 0.01), rate_hz)


def _crack(time_s: Wave, decay_s: float, rng: np.random.Generator) -> Wave:
    """Return one crack that starts at time 0: a broad fracture, and the wood's modes ringing."""
    age_s = np.maximum(time_s, 0)
    fracture = _sinusoids(age_s, rng.uniform(*BAND_HZ, _PARTIALS), rng)
    ringing = _sinusoids(age_s, np.array(MODES_HZ) * rng.uniform(0.97, 1.03, len(MODES_HZ)), rng)
    decaying = fracture * np.exp(-age_s / decay_s) + ringing * np.exp(-age_s / (1.6 * decay_s))
    return np.asarray(-np.expm1(-age_s / _RISE_S) * decaying)


def _sinusoids(time_s: Wave, frequencies_hz: Wave, rng: np.random.Generator) -> Wave:
    phases = rng.uniform(0, 2 * np.pi, len(frequencies_hz))
    partials = np.sin(2 * np.pi * np.outer(time_s, frequencies_hz) + phases)
    return np.asarray(partials.sum(axis=1) / np.sqrt(len(frequencies_hz)))
