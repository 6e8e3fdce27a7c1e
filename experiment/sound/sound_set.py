"""A protocol's sounds as samples, at one device's rate and scale."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from experiment.protocol.designs import design_of
from experiment.protocol.model import Protocol
from stimuli.levels import LEVEL_WINDOW_S, Wave, amplitude, ramped, unit_burst
from stimuli.noise import white_noise, wind
from stimuli.recordings import recorded_background, recorded_burst
from stimuli.snap import snap
from stimuli.tone import tone

NOMINAL_RATE_HZ = 48_000
# Without a calibration, an amplitude of 1 is called 100 dB.
NOMINAL_FULL_SCALE_DB = 100.0
# The mark on screen comes this long before a sound, and stays at least this long after it.
MARK_LEAD_S = 0.1

Stereo = NDArray[np.float32]
_Maker = Callable[[int, int], Wave]
_BURSTS: dict[str, _Maker] = {"snap": snap, "tone": lambda rate_hz, _seed: tone(rate_hz)}
BUILT_IN: dict[str, dict[str, _Maker]] = {
    "signal": _BURSTS,
    "noise": _BURSTS,
    "background": {"wind": wind, "white": white_noise},
}


@dataclass(frozen=True)
class Cue:
    """One sound to play: a role (signal, noise, or the checks' burst and hum) at a level."""

    role: str
    level_db: float | None
    """None is silence."""
    ears: tuple[int, int] = (1, 1)
    """Left and right: 1 on, 0 off, -1 inverted."""


def prepare_recording(role: str, path: Path, rate_hz: int) -> Wave:
    return (recorded_background if role == "background" else recorded_burst)(path, rate_hz)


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
        for role in (*design_of(protocol).loudest_db, "background"):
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
    def trial_sound_s(self) -> float:
        """The longer source's length. Marks use it for both, so that the screen gives no clue."""
        return max(self.duration_s("signal"), self.duration_s("noise"))

    @property
    def listen_s(self) -> float:
        return max(self.protocol.timing.listen_s, self.trial_sound_s + 2 * MARK_LEAD_S)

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
