"""A Linux sound card's own mixer, for a device that does not pass through PulseAudio."""

import ctypes
import re
from collections.abc import Iterator
from typing import Any

from experiment.rigs.lab.mixers import Mixer, Route, decibels, volume_of

_LEFT, _RIGHT = 0, 1


class AlsaMixer(Mixer):
    """Reads a sound card's playback controls through libasound.

    Which controls lie in the sound's way depends on the card, so all of them are added up.
    """

    def __init__(self, device: str) -> None:
        """Attach to the device's card.

        PortAudio names a card as in `USB Audio: - (hw:1,0)`. An alias uses the default mixer.
        """
        card = re.search(r"\((hw:\d+),\d+\)$", device)
        alsa = self._alsa = ctypes.CDLL("libasound.so.2")
        alsa.snd_mixer_first_elem.restype = alsa.snd_mixer_elem_next.restype = ctypes.c_void_p
        self._mixer = ctypes.c_void_p()
        if (
            alsa.snd_mixer_open(ctypes.byref(self._mixer), 0) < 0
            or alsa.snd_mixer_attach(self._mixer, (card[1] if card else "default").encode()) < 0
            or alsa.snd_mixer_selem_register(self._mixer, None, None) < 0
            or alsa.snd_mixer_load(self._mixer) < 0
        ):
            raise LookupError(device)

    def read(self) -> Route:
        if self._alsa.snd_mixer_handle_events(self._mixer) < 0:
            raise OSError("The card's mixer has gone.")
        controls = list(self._controls())
        left_db, right_db = (
            sum(self._level_db(control, channel) for control in controls)
            for channel in (_LEFT, _RIGHT)
        )
        # The first is the main one, which a card with no controls lacks.
        percent = 100 * self._share(controls[0], _LEFT) if controls else 100
        is_on = self._ask("switch", controls[0], _LEFT, ctypes.c_int) if controls else None
        return Route(None, volume_of(percent, left_db, right_db, is_on == 0))

    def _controls(self) -> Iterator[ctypes.c_void_p]:
        address = self._alsa.snd_mixer_first_elem(self._mixer)
        while address:
            control = ctypes.c_void_p(address)
            if self._alsa.snd_mixer_selem_has_playback_volume(control):
                yield control
            address = self._alsa.snd_mixer_elem_next(control)

    def _level_db(self, control: ctypes.c_void_p, channel: int) -> float:
        """Return a control's gain. At its lowest, where an unused one is often left, it is -100."""
        channel = _LEFT if self._alsa.snd_mixer_selem_is_playback_mono(control) else channel
        hundredths = self._ask("dB", control, channel)
        level_db = (
            decibels(self._share(control, channel)) if hundredths is None else hundredths / 100
        )
        return max(level_db, -100)

    def _share(self, control: ctypes.c_void_p, channel: int) -> float:
        """Return how far up its range a control stands, from 0 to 1."""
        low, high = ctypes.c_long(), ctypes.c_long()
        self._alsa.snd_mixer_selem_get_playback_volume_range(
            control, ctypes.byref(low), ctypes.byref(high)
        )
        step = self._ask("volume", control, channel) or 0
        return (step - low.value) / max(1, high.value - low.value)

    def _ask(
        self, what: str, control: ctypes.c_void_p, channel: int, kind: Any = ctypes.c_long
    ) -> int | None:
        value, getter = kind(), getattr(self._alsa, f"snd_mixer_selem_get_playback_{what}")
        return None if getter(control, channel, ctypes.byref(value)) < 0 else int(value.value)
