"""The system's part in a sound's level: which output it reaches, and at what volume.

This is what each system's mixer is asked. Each has a module here, and `watch` chooses among them.
"""

import math
import re
import time
from abc import ABC, abstractmethod
from typing import NamedTuple

from experiment.session.equipment import MUTED_DB, Volume

_POLL_S = 0.02


class Route(NamedTuple):
    """Where a device's sound goes, and at what volume."""

    output: str | None
    """The sink or socket that the device leads to, where the system can move the sound."""
    volume: Volume | None


class OutputGoneError(Exception):
    """The system has sent the sound elsewhere, without saying where."""


class Mixer(ABC):
    """One system's view of a device. Making one raises `LookupError` if it lacks the device."""

    @abstractmethod
    def read(self) -> Route | None:
        """Return the route, or None for a moment in which the system has none."""

    def wait(self) -> None:
        """Return when the route may have changed."""
        time.sleep(_POLL_S)


def volume_of(percent: float, left_db: float, right_db: float, is_muted: bool) -> Volume:
    """Return the volume as it is stored. A silent channel may be given as minus infinity."""
    left_db, right_db = (
        MUTED_DB if is_muted else round(max(level_db, MUTED_DB), 2)
        for level_db in (left_db, right_db)
    )
    return Volume(percent=round(percent), left_db=left_db, right_db=right_db)


def decibels(amplitude: float) -> float:
    return 20 * math.log10(amplitude) if amplitude > 0 else -math.inf


def named_like(device: str, names: list[str]) -> list[int]:
    """Return the places of the system's names that can be this device's.

    PortAudio's name may have lost its accents on the way, so failing a match they are ignored.
    """

    def bare(name: str) -> str:
        return re.sub("[^A-Za-z0-9]", "", name)

    places = [at for at, name in enumerate(names) if name.strip() == device.strip()]
    places = places or [at for at, name in enumerate(names) if bare(name) == bare(device)]
    if not places:
        raise LookupError(device)
    return places
