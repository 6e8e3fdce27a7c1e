"""What is heard, and in which ear."""

from typing import Annotated, Literal

from pydantic import Field

from experiment.protocol.fields import AnyCase, Level, Number, Section
from stimuli.levels import LEVEL_WINDOW_S
from stimuli.noise import WHITE_BAND_HZ
from stimuli.tone import TONE_HZ, energy_to_noise_db, tone_energy_s

Ears = Annotated[Literal["both", "left", "right", "antiphase"], AnyCase]
Masker = Annotated[Literal["steady", "gated", "absent"], AnyCase]
ToneHz = Annotated[Number, Field(ge=20, le=20_000)]
ToneSeconds = Annotated[Number, Field(ge=0.002, le=5)]
EAR_GAINS = {"both": (1, 1), "left": (1, 0), "right": (0, 1), "antiphase": (1, -1)}


class Sounds(Section):
    signal: str = "snap"
    """The tiger's sound: snap, tone (1 kHz, 150 ms), or a WAV or FLAC file beside this one."""
    noise: str = "snap"
    """The prairie's sound, from the same choices; the detection design plays none. Keep it equal
    to signal, and loudness is the only clue."""
    background: str = "wind"
    """Plays throughout: wind, white (noise from 0.1 to 8 kHz), or a WAV or FLAC file."""
    background_db: Level = 35
    """Its level."""
    seed: Annotated[int, Field(ge=0)] = 1
    """Another number gives another twig and another wind. Hear them with: twigsnap sounds"""
    tone_hz: ToneHz = TONE_HZ
    """The tone's frequency."""
    tone_s: ToneSeconds = LEVEL_WINDOW_S
    """The tone's length, ramps included."""
    ears: Ears = "both"
    """Where the brief sounds go: both, left, right, or antiphase (inverted on the right)."""
    masker: Masker = "steady"
    """The background is steady, gated (on only while a brief sound could be), or absent."""
    background_ears: Ears | None = None
    """Where the background goes. Empty: to the ears that get the brief sounds, in phase."""

    @property
    def masker_ears(self) -> str:
        return self.background_ears or ("both" if self.ears == "antiphase" else self.ears)

    @property
    def masking(self) -> tuple[str, float, str, str]:
        """Equal where the background is."""
        return self.background, self.background_db, self.masker, self.masker_ears

    @property
    def is_diotic(self) -> bool:
        """Whether the two ears get the same."""
        return self.ears == "both" and (self.masker == "absent" or self.masker_ears == "both")

    @property
    def is_tone_in_white_band(self) -> bool:
        return WHITE_BAND_HZ[0] <= self.tone_hz <= WHITE_BAND_HZ[1]

    @property
    def is_tone_in_white_noise(self) -> bool:
        """The one case in which E/N0 limits an ideal observer: no ear or phase parts the two."""
        return (
            (self.signal, self.background) == ("tone", "white")
            and self.masker != "absent"
            and self.ears == self.masker_ears
            and self.is_tone_in_white_band
        )

    def e_over_n0_db(self, tone_db: float) -> float:
        energy_s = tone_energy_s(self.tone_hz, self.tone_s)
        return energy_to_noise_db(tone_db, self.background_db, energy_s)
