"""A protocol's sounds as samples, at one device's rate and scale."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from experiment.protocol.interval_timing import IntervalTiming
from experiment.protocol.model import Protocol
from experiment.tasks.base import STIMULI
from stimuli.catalogue import BUILT_IN, NOMINAL_RATE_HZ, prepare_recording
from stimuli.levels import LEVEL_WINDOW_S, Wave, amplitude, ramped, unit_burst
from stimuli.noise import white_noise
from stimuli.tone import tone

# Without a calibration, an amplitude of 1 is called 100 dB.
NOMINAL_FULL_SCALE_DB = 100.0

Stereo = NDArray[np.float32]


@dataclass(frozen=True)
class Cue:
    """One sound to play: a role (signal, noise, or the checks' burst and hum) at a level."""

    role: str
    level_db: float | None
    """None is silence."""
    ears: tuple[int, int] = (1, 1)
    """Left and right: 1 on, 0 off, -1 inverted."""


class SoundSet:
    def __init__(
        self,
        protocol: Protocol,
        recordings: Mapping[str, Path],
        rate_hz: int = NOMINAL_RATE_HZ,
        full_scale_db: float = NOMINAL_FULL_SCALE_DB,
    ) -> None:
        self.protocol, self.rate_hz, self.full_scale_db = protocol, rate_hz, full_scale_db
        hiss = white_noise(rate_hz, 0)[: round(LEVEL_WINDOW_S * rate_hz)]
        self.waves: dict[str, Wave] = {
            "burst": unit_burst(ramped(hiss, rate_hz, 0.01, 0.01), rate_hz),
            "hum": tone(rate_hz, 200, 1.0),
        }
        """Each role's sound at 0 dB."""
        for role in (*protocol.loudest_db, "background"):
            if role in recordings:
                self.waves[role] = prepare_recording(role, recordings[role], rate_hz)
            else:
                make = BUILT_IN[role][getattr(protocol.sounds, role)]
                self.waves[role] = make(rate_hz, protocol.sounds.seed)
        # The second around its highest peak, for the volume steps.
        background = self.waves["background"]
        excerpt = np.roll(background, rate_hz // 2 - np.abs(background).argmax())[:rate_hz]
        self.waves["background_excerpt"] = ramped(excerpt, rate_hz, 0.02, 0.02)

    def duration_s(self, role: str) -> float:
        return len(self.waves.get(role, ())) / self.rate_hz

    @property
    def interval_timing(self) -> IntervalTiming:
        return IntervalTiming(self.protocol.timing, max(map(self.duration_s, STIMULI)))

    def background(self) -> Stereo:
        return self.render([Cue("background", self.protocol.sounds.background_db)], 0)

    def render(self, cues: Sequence[Cue], period_s: float) -> Stereo:
        """The cues in one buffer, one every `period_s`, so that their spacing is exact."""
        period = round(period_s * self.rate_hz)
        length = max(len(self.waves.get(cue.role, self.waves["signal"])) for cue in cues)
        samples = np.zeros((period * (len(cues) - 1) + length, 2), dtype=np.float32)
        for place, cue in enumerate(cues):
            if cue.level_db is not None:
                wave = self.waves[cue.role] * amplitude(cue.level_db - self.full_scale_db)
                samples[place * period : place * period + len(wave)] += np.outer(wave, cue.ears)
        return samples
