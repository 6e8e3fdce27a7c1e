"""A classroom, from its opening to its close."""

import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from experiment.protocol.loading import Materials
from twigsnap.web.classroom.lesson import digest
from twigsnap.web.classroom.limits import MAX_STUDENTS
from twigsnap.web.classroom.room import Room
from twigsnap.web.classroom.students import students_app
from twigsnap.web.classroom.tally import Tally
from twigsnap.web.classroom.teacher import teacher_app
from twigsnap.web.connections import MAX_CONNECTIONS
from twigsnap.web.network import Network
from twigsnap.web.server import Guests, Server

# A request gives way to other threads a dozen times, and by default waits 5 ms to get back.
_SWITCH_S = 0.0005
# A session keeps its lock and its two logs open.
_OPEN_FILES = 4 * MAX_STUDENTS + 2 * MAX_CONNECTIONS


@contextmanager
def open_classroom(
    materials: Materials, data: Path, network: Network, port: int
) -> Iterator[tuple[Room, Server]]:
    """With no port, it takes the one that it had before, or else any that is free."""
    sys.setswitchinterval(_SWITCH_S)
    _allow_open_files()
    with closing(Room(materials, data, network)) as room, closing(Tally(room)) as tally:
        kept = room.lesson.kept
        guests = Guests(students_app(room, tally), kept.class_key, network, room.is_shared)
        server = Server(teacher_app(room, tally), port or kept.port, kept.teacher_key, guests)
        room.lesson.change(
            port=server.port, host=kept.host if room.seats else digest(network.hosts[0])
        )
        yield room, server


def _allow_open_files() -> None:
    """macOS starts a program with 256, and Linux with 1,024."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, _OPEN_FILES), hard))
