"""Keeping watch on a stream's output and volume, from the process that plays it."""

import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from enum import IntEnum

from experiment.rigs.lab.mixers import Mixer, OutputGoneError, Route
from experiment.session.equipment import Volume


class Change(IntEnum):
    """Why the sound must be cut off. Each is also the code with which the sound process ends."""

    MOVED, VOLUME, UNREADABLE = 7, 8, 9


class RouteWatch:
    """Calls `on_change` when a device's output changes, or its volume leaves the one that is held.

    One thread makes the mixer and reads it, as Windows' and PulseAudio's libraries require.
    """

    def __init__(self, device: str, on_change: Callable[[Change], None]) -> None:
        self.route = Route(None, None)
        """The latest. It has no volume where the system does not tell it."""
        self.held: Volume | None = None
        """The volume that must not change."""
        self._on_change, self._is_read = on_change, threading.Event()
        threading.Thread(target=self._watch, args=(device,), daemon=True).start()
        self._is_read.wait()

    def _watch(self, device: str) -> None:
        try:
            mixer = _mixer_of(device)
            while True:
                if route := mixer.read():
                    self._compare(route)
                mixer.wait()
        except OutputGoneError:
            self._on_change(Change.MOVED)
        except Exception:
            # Failing from the start leaves the volume unknown, which the experimenter is told.
            if self._is_read.is_set():
                self._on_change(Change.UNREADABLE)
        finally:
            self._is_read.set()

    def _compare(self, route: Route) -> None:
        if self._is_read.is_set() and route.output != self.route.output:
            self._on_change(Change.MOVED)
        elif self.held and route.volume and not route.volume.matches(self.held):
            self._on_change(Change.VOLUME)
        self.route = route
        self._is_read.set()


def _mixer_of(device: str) -> Mixer:
    """Return this system's mixer. Each is imported here, since its library is on one system."""
    if sys.platform == "win32":
        from experiment.rigs.lab.mixers.wasapi import WasapiMixer

        return WasapiMixer(device)
    if sys.platform == "darwin":
        from experiment.rigs.lab.mixers.core_audio import CoreAudioMixer

        return CoreAudioMixer(device)
    # OSError: the computer has no PulseAudio library.
    with suppress(OSError, LookupError):
        from experiment.rigs.lab.mixers.pulse import PulseMixer

        return PulseMixer()
    from experiment.rigs.lab.mixers.alsa import AlsaMixer

    return AlsaMixer(device)
