"""The class's seats, and who is given one."""

import math
import threading
import time
from collections import Counter
from pathlib import Path

from experiment.errors import TwigsnapError
from experiment.protocol.loading import Materials
from experiment.rigs.browser import Backgrounds
from experiment.run.progress import session_minutes
from experiment.sound.safety import safe_sounds
from twigsnap.web.classroom.limits import MAX_STUDENTS, MAX_STUDENTS_AT_ONE_ADDRESS
from twigsnap.web.classroom.register import Register, digest, new_name
from twigsnap.web.classroom.seat import Seat
from twigsnap.web.server import Network


class Room:
    """An open classroom."""

    def __init__(self, materials: Materials, data: Path, network: Network) -> None:
        _require_suitable(materials)
        self._sounds, self.backgrounds = safe_sounds(materials), Backgrounds()
        self.minutes = session_minutes(self._sounds, *materials.protocol.visit_names[:1])
        self.network, self.register = network, Register(materials, data)
        self.lesson, self._lock = self.register.lesson, threading.Lock()
        self._seats = {key: self._seat(name, key) for key, name in self.lesson.kept.names.items()}
        self._taken = {home.name.removeprefix("sub-") for home in data.glob("sub-*")}
        # In memory only: no address is ever stored.
        self._joined_from = Counter[str]()
        self.turned_away_s, self.is_closing = -math.inf, False

    @property
    def has_moved(self) -> bool:
        """Tell whether it has left the address under which students' browsers keep their keys."""
        now = {digest(host) for host in self.network.hosts}
        return bool(self._seats) and self.lesson.kept.host not in now

    @property
    def seats(self) -> list[Seat]:
        return list(self._seats.values())

    def seat_of(self, student_key: str) -> Seat | None:
        return self._seats.get(digest(student_key))

    def is_shared(self, address: str) -> bool:
        return self.lesson.kept.is_shared or self.network.is_own(address)

    def admit(self, student_key: str, address: str) -> Seat | None:
        """Return a student's seat, or a newcomer's, or None if they are turned away."""
        with self._lock:
            if seat := self.seat_of(student_key):
                return seat
            is_shut = self.lesson.kept.is_closed
            is_crowded = self._joined_from[address] >= MAX_STUDENTS_AT_ONE_ADDRESS
            is_crowded &= not self.is_shared(address)
            if is_shut or is_crowded or len(self._seats) >= MAX_STUDENTS:
                self.turned_away_s = time.monotonic()
                return None
            self._joined_from[address] += 1
            name = new_name([*self._taken, *(other.name for other in self.seats)])
            seat = self._seats[digest(student_key)] = self._seat(name, digest(student_key))
            return seat

    def close(self) -> None:
        self.is_closing = True
        for seat in self.seats:
            seat.close("the classroom was closed")
        self.lesson.close()

    def _seat(self, name: str, key_digest: str) -> Seat:
        return Seat(name, key_digest, self.register, self._sounds, self.backgrounds)


def _require_suitable(materials: Materials) -> None:
    """Refuse a protocol that needs a booth or an experimenter."""
    protocol = materials.protocol
    if protocol.safety.require_calibration:
        raise TwigsnapError(
            "needs_calibration",
            f"{materials.origin} has safety.require_calibration, and a student's own device cannot "
            "be calibrated. Run it in a booth, or set that to false.",
        )
    if protocol.groups and protocol.groups.assignment == "given":
        raise TwigsnapError(
            "needs_given_group",
            f"{materials.origin} leaves each person's group to the experimenter, but students join "
            "by themselves. Set groups.assignment to random or intake.",
        )
