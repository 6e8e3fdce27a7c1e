"""Measuring and setting levels. Here 0 dB is an amplitude of 1."""

import numpy as np
from numpy.typing import NDArray

Wave = NDArray[np.float64]

LEVEL_WINDOW_S = 0.15


def amplitude(level_db: float) -> float:
    return float(10 ** (level_db / 20))


def decibels(value: float) -> float:
    return float(20 * np.log10(value))


def rms_db(wave: Wave) -> float:
    """Return the level of a steady sound, which is its RMS over its whole length."""
    return decibels(float(np.sqrt(np.mean(wave**2))))


def burst_db(wave: Wave, rate_hz: int) -> float:
    """Return a brief sound's level: its RMS over its loudest 150 ms, with silence after its end."""
    window = round(LEVEL_WINDOW_S * rate_hz)
    energy = np.cumsum(np.concatenate([[0.0], wave**2, np.zeros(window)]))
    return decibels(float(np.sqrt(np.max(energy[window:] - energy[:-window]) / window)))


def peak_db(wave: Wave) -> float:
    return decibels(float(np.max(np.abs(wave))))


def ramped(wave: Wave, rate_hz: int, rise_s: float, fall_s: float) -> Wave:
    """Return the wave with raised-cosine ends, so that it starts and ends at zero with no click."""
    shaped = wave.copy()
    for end, duration_s in ((shaped, rise_s), (shaped[::-1], fall_s)):
        length = min(max(2, round(duration_s * rate_hz)), len(wave) // 2)
        end[:length] *= np.sin(np.linspace(0, np.pi / 2, length)) ** 2
    return shaped


def unit_burst(wave: Wave, rate_hz: int) -> Wave:
    """Return a brief sound scaled to 0 dB."""
    return wave / amplitude(burst_db(wave, rate_hz))


def unit_steady(wave: Wave) -> Wave:
    """Return a steady sound scaled to 0 dB."""
    return wave / amplitude(rms_db(wave))
