"""The level limits, checked for everything that a protocol could ever play."""

import math
from dataclasses import dataclass

import numpy as np

from experiment.errors import TwigsnapError
from experiment.protocol.loading import Materials
from experiment.sound.sound_set import NOMINAL_FULL_SCALE_DB, SoundSet
from stimuli.catalogue import NOMINAL_RATE_HZ
from stimuli.levels import LEVEL_WINDOW_S, Wave, amplitude, burst_db, decibels, peak_db


@dataclass(frozen=True)
class Exposure:
    rms_db: float
    peak_db: float


def highest_exposure(sounds: SoundSet) -> Exposure:
    """The worst case: the loudest sound falling on the loudest moment of the background."""
    protocol, background = sounds.protocol, sounds.waves["background"]
    under_rms = amplitude(protocol.sounds.background_db + burst_db(background, sounds.rate_hz))
    under_peak = amplitude(protocol.sounds.background_db + peak_db(background))
    rms, peaks = [], []
    for role, level_db in protocol.loudest_db.items():
        shared = _shared_power(sounds.waves[role], background, sounds.rate_hz)
        cross = 2 * shared * amplitude(level_db + protocol.sounds.background_db)
        rms.append(math.sqrt(amplitude(level_db) ** 2 + under_rms**2 + cross))
        peaks.append(amplitude(level_db + peak_db(sounds.waves[role])) + under_peak)
    # The checks play before the background starts.
    for check_sound, used in (
        ("burst", protocol.checks.listening),
        ("hum", protocol.checks.headphones),
    ):
        if used:
            rms.append(amplitude(protocol.checks.level_db))
            peaks.append(amplitude(protocol.checks.level_db + peak_db(sounds.waves[check_sound])))
    return Exposure(decibels(max(rms)), decibels(max(peaks)))


def _shared_power(sound: Wave, background: Wave, rate_hz: int) -> float:
    """The highest mean product of the two over 150 ms: in step, they add more than their power."""
    window = round(LEVEL_WINDOW_S * rate_hz)
    if len(sound) > window:
        # Any part of a longer sound might be in step (the Cauchy-Schwarz bound).
        return amplitude(burst_db(background, rate_hz))
    spectrum = np.fft.rfft(background) * np.fft.rfft(sound, len(background)).conj()
    return float(np.max(np.fft.irfft(spectrum, len(background))) / window)


def safe_sounds(
    materials: Materials,
    rate_hz: int = NOMINAL_RATE_HZ,
    full_scale_db: float = NOMINAL_FULL_SCALE_DB,
) -> SoundSet:
    """The protocol's sounds for a device, provided that they keep the limits and do not clip."""
    sounds = SoundSet(materials.protocol, materials.recording_paths, rate_hz, full_scale_db)
    require_safe(sounds, materials.origin)
    return sounds


def require_within_limits(materials: Materials) -> None:
    """The limits alone, which need no device."""
    safe_sounds(materials, full_scale_db=math.inf)


def require_safe(sounds: SoundSet, origin: str) -> Exposure:
    exposure, limits = highest_exposure(sounds), sounds.protocol.safety
    lower = f"Lower the levels under {sounds.protocol.design}, sounds or checks"
    for what, level_db, limit, limit_db in (
        ("reach", exposure.rms_db, "safety.max_rms_db", limits.max_rms_db),
        ("peak at", exposure.peak_db, "safety.max_peak_db", limits.max_peak_db),
    ):
        if level_db > limit_db:
            raise TwigsnapError(
                f"{origin}: with the background, the loudest sound could {what} {level_db:.2f} dB, "
                f"above {limit} ({limit_db:g} dB). {lower}."
            )
    if exposure.peak_db > sounds.full_scale_db:
        raise TwigsnapError(
            f"{origin}: the loudest sound would clip. It peaks at {exposure.peak_db:.1f} dB, and "
            f"this device gives {sounds.full_scale_db:.1f} dB at most. Turn the volume up and run "
            f"twigsnap calibrate again. Or: {lower.lower()}."
        )
    return exposure
