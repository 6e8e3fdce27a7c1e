"""The scale on which each sitting's levels were played, under a name that identifies nobody.

Calibrated levels are all dB SPL. Nominal levels share a scale only where they came through one
device at one volume. A student sets their own volume, so each browser session has its own.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from analysis.importers.sessions.loading import Session
from experiment.session.equipment import Volume
from experiment.session.events import starting_volume

SPL, NOMINAL = "dB SPL", "nominal dB"


@dataclass(frozen=True)
class _Setup:
    """What uncalibrated sounds went through. None: the session did not record it."""

    device: str
    output: str | None = None
    volume: Volume | None = None

    @property
    def unknowns(self) -> int:
        return (self.output is None) + (self.volume is None)

    def could_be(self, other: "_Setup") -> bool:
        """Return whether nothing that both setups recorded tells them apart."""
        if self.volume and other.volume and not self.volume.matches(other.volume):
            return False
        if self.output and other.output:
            return self.output == other.output
        return self.device == other.device


def sitting_scales(sessions: Sequence[Session]) -> list[dict[int, str]]:
    """Return, for each session, the name of the scale of each sitting that has trials."""
    setups = [_setups(session) for session in sessions]
    names = _names([setup for by_sitting in setups for setup in by_sitting.values() if setup])
    return [
        {at: names[setup] if setup else SPL for at, setup in by_sitting.items()}
        for by_sitting in setups
    ]


def _setups(session: Session) -> dict[int, _Setup | None]:
    """Return each sitting's setup, or None where it was calibrated."""
    first = session.manifest.model_dump(include={"device", "calibration"})
    later = {event.sitting: event.details for event in session.events if event.kind == "sitting"}
    setups: dict[int, _Setup | None] = {}
    for sitting in sorted(set(session.records.column("sitting"))):
        used = first | later.get(sitting, {})
        device = used["device"] or {}
        if used["calibration"]:
            setups[sitting] = None
        elif session.manifest.in_browser:
            setups[sitting] = _Setup(str(session.origin))
        else:
            volume = starting_volume(event for event in session.events if event.sitting <= sitting)
            setups[sitting] = _Setup(device.get("name", ""), device.get("output"), volume)
    return setups


def _names(setups: Sequence[_Setup]) -> dict[_Setup, str]:
    """Return each setup's scale, numbered if there are several.

    An older session recorded less. It joins the scale that it could be on, if there is only one.
    """
    founders: list[_Setup] = []
    numbers = {}
    for setup in sorted(dict.fromkeys(setups), key=lambda setup: setup.unknowns):
        alike = [number for number, founder in enumerate(founders, 1) if founder.could_be(setup)]
        if len(alike) != 1:
            founders.append(setup)
            alike = [len(founders)]
        numbers[setup] = alike[0]
    is_one = len(founders) == 1
    return {
        setup: NOMINAL if is_one else f"{NOMINAL}, setup {number}"
        for setup, number in numbers.items()
    }
