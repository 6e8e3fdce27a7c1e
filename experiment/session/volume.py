"""The system's volume, as a calibration and a session record it."""

from collections.abc import Iterable
from typing import Any

from experiment.protocol.fields import Number, Section

VOLUME = "volume"
"""The event that records the volume at which a session's trials began."""
MUTED_DB = -10_000.0
"""Below any sum of a card's controls."""
# A slider cannot always be put back exactly, and a meter is no more exact than this.
_TOLERANCE_DB = 0.5


class Volume(Section):
    percent: int
    """Where the system's slider stood."""
    left_db: Number
    """The gain of all the system's controls together, in the left ear."""
    right_db: Number
    """The same in the right ear."""

    @property
    def is_muted(self) -> bool:
        return max(self.left_db, self.right_db) <= MUTED_DB

    def above_db(self, other: "Volume") -> float:
        """Return how far this is above `other`, in the ear where they differ most."""
        return max(self.left_db - other.left_db, self.right_db - other.right_db, key=abs)

    def matches(self, other: "Volume") -> bool:
        return abs(self.above_db(other)) <= _TOLERANCE_DB

    @property
    def how_to_restore(self) -> str:
        return (
            f"Set it back to {self.percent}%, and put back any balance, and any volume for "
            "Python in the system's mixer."
        )


def starting_volume(events: Iterable[Any]) -> Volume | None:
    """Return the one that the session's events recorded last."""
    logged = [event.details for event in events if event.kind == VOLUME]
    return Volume.model_validate(logged[-1]) if logged else None
