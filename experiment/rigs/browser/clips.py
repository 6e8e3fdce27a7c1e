"""Sounds as a page gets them: finished samples, with no name or level."""

import base64
from typing import Any

import numpy as np

from experiment.protocol.interval_timing import MARK_LEAD_S
from experiment.sound.sound_set import SoundSet, Stereo
from stimuli.catalogue import NOMINAL_RATE_HZ

# Half floats halve the load on the room's network. Scaled up, they keep 11 bits at every level.
SAMPLE_SCALE = 2**14


def timed_clips(samples: Stereo, count: int, period_s: float, sound_s: float) -> dict[str, Any]:
    """Without the silence between them. All are as long, whichever source each has."""
    period, length = round(period_s * NOMINAL_RATE_HZ), round(sound_s * NOMINAL_RATE_HZ)
    padded = np.zeros((period * (count - 1) + length, samples.shape[1]), np.float32)
    padded[: len(samples)] = samples
    parts = (padded[place * period : place * period + length] for place in range(count))
    return {
        "clips": [base64.b64encode(_packed(each)).decode() for each in parts],
        "channels": samples.shape[1],
        "period_s": period_s,
        "sound_s": sound_s,
        "mark_lead_s": MARK_LEAD_S,
    }


def _packed(samples: Stereo) -> bytes:
    """One channel after the other."""
    return (samples.T * SAMPLE_SCALE).astype("<f2").tobytes()


class Backgrounds:
    """The loops by name. Each is made once for the whole class, and fetched once by a page."""

    def __init__(self) -> None:
        self.loops: dict[str, bytes] = {}
        self._offers: dict[object, dict[str, Any]] = {}

    def offer(self, sounds: SoundSet) -> dict[str, Any]:
        """The name is a checksum. Other bytes, such as a Wi-Fi's sign-in page, would play loud."""
        settings = sounds.protocol.sounds
        if settings.masking not in self._offers:
            channels = 1 if settings.masker_ears == "both" else 2
            loop = _packed(sounds.background()[:, :channels])
            name = f"{len(loop)}-{np.frombuffer(loop, '<u2').sum(dtype=np.uint64)}"
            self.loops[name] = loop
            self._offers[settings.masking] = {"name": name, "channels": channels}
        return self._offers[settings.masking]
