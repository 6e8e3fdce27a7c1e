"""Steady noises that loop without a seam."""

from collections.abc import Callable

import numpy as np

from stimuli.levels import Wave, unit_steady

LOOP_S = 12
# A fixed band keeps the spectrum level, and so E/N0, the same at every sample rate.
WHITE_BAND_HZ = (100.0, 8000.0)
_WIND_RESONANCE_HZ = 760.0


def wind(rate_hz: int, seed: int) -> Wave:
    """Return prairie wind at 0 dB: a low rush with a broad resonance, and no gusts."""

    def spectrum(frequency_hz: Wave) -> Wave:
        rush = 1 / np.sqrt(1 + (frequency_hz / 350) ** 2.4)
        whistle = 0.7 * np.exp(-0.5 * (np.log2(frequency_hz / _WIND_RESONANCE_HZ) / 0.45) ** 2)
        return np.asarray((rush + whistle) / np.sqrt(1 + (120 / frequency_hz) ** 4))

    return _loop(rate_hz, seed, (40.0, 10000.0), spectrum)


def white_noise(rate_hz: int, seed: int) -> Wave:
    """Return noise at 0 dB that is flat within `WHITE_BAND_HZ` and absent outside it."""
    return _loop(rate_hz, seed, WHITE_BAND_HZ, np.ones_like)


def _loop(
    rate_hz: int, seed: int, band_hz: tuple[float, float], spectrum: Callable[[Wave], Wave]
) -> Wave:
    # Every component has a whole number of cycles, so the end runs into the start.
    bins = np.arange(round(band_hz[0] * LOOP_S), round(band_hz[1] * LOOP_S))
    real, imaginary = np.random.default_rng(seed).standard_normal((2, len(bins)))
    components = np.zeros(LOOP_S * rate_hz // 2 + 1, dtype=complex)
    components[bins] = spectrum(bins / LOOP_S) * (real + 1j * imaginary)
    return unit_steady(np.fft.irfft(components, LOOP_S * rate_hz))
