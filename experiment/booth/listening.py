"""The protocol's sounds in the booth's own headphones, as loud as a participant hears them."""

import time
from collections.abc import Sequence

from experiment.booth.opener import DeviceFlags, Opener
from experiment.errors import Message
from experiment.protocol.loading import Materials
from experiment.protocol.payoffs import Condition
from experiment.sound.audition import scene

_LEAD_S = 0.3


def play_scene(
    materials: Materials, roles: Sequence[str], condition: Condition | None
) -> tuple[Message, ...]:
    """Returns once it has been heard, with any warning about the calibration."""
    with Opener(DeviceFlags()) as opener:
        speaker = opener.open_speaker()
        gain = opener.set_gain(materials, speaker)
        samples = scene(gain.sounds.under(condition), roles)
        speaker.play(samples, speaker.clock_s() + _LEAD_S)
        time.sleep(_LEAD_S + len(samples) / gain.sounds.rate_hz)
        speaker.finished_onset_s()
    return gain.warnings
