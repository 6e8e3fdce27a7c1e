"""Opening a classroom, and the teacher's app, which is made for a projector."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache
from pathlib import Path

import segno
from flask import Flask, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.security import safe_join

from analysis.report.folder import REPORT_NAME
from experiment.errors import TwigsnapError, explained
from experiment.protocol.loading import Materials
from twigsnap.web.apps import new_app, send_report_file
from twigsnap.web.classroom.limits import (
    MAX_MESSAGE_BYTES,
    MAX_STUDENTS,
    MAX_STUDENTS_AT_ONE_ADDRESS,
)
from twigsnap.web.classroom.register import digest
from twigsnap.web.classroom.room import Room
from twigsnap.web.classroom.students import students_app
from twigsnap.web.classroom.tally import Tally
from twigsnap.web.commands import run_command
from twigsnap.web.connections import MAX_CONNECTIONS
from twigsnap.web.remedies import for_class
from twigsnap.web.server import Guests, Network, Server

_AWAY_S, _WAITING_S = 60, 10
# A request gives way to other threads a dozen times, and by default waits 5 ms to get back.
_SWITCH_S = 0.0005
# A session keeps its lock and its two logs open.
_OPEN_FILES = 4 * MAX_STUDENTS + 2 * MAX_CONNECTIONS


@contextmanager
def open_classroom(
    materials: Materials, data: Path, network: Network, port: int
) -> Iterator[tuple[Room, Server]]:
    """Open a room and its server. With no port, take the last one, or else any that is free."""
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
    """Raise the limit on open files, which starts at 256 on macOS and 1,024 on Linux."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, _OPEN_FILES), hard))


def students_link(room: Room, host: str) -> str:
    return f"http://{host}:{room.lesson.kept.port}/{room.lesson.kept.class_key}/"


def report_folder(data: Path) -> Path:
    """Return a folder beside the data, and apart from any `results` of a lab's own study."""
    return data.resolve().with_name(f"{data.resolve().name}-report")


@cache
def _qr_code(link: str) -> str:
    return segno.make(link, "m", micro=False).svg_data_uri(scale=10, light="#fff")


def teacher_app(room: Room, tally: Tally) -> Flask:
    app = new_app(__name__, MAX_MESSAGE_BYTES)
    data, reporting = room.register.data, threading.Lock()
    app.jinja_env.globals |= {
        "for_class": for_class,
        "room": room,
        "tally": tally,
        "max_students": MAX_STUDENTS,
        "max_at_one_address": MAX_STUDENTS_AT_ONE_ADDRESS,
    }

    @app.get("/")
    def projector() -> str:
        hosts = room.network.hosts
        asked = request.args.get("host", "")
        host = asked if asked in hosts else hosts[0]
        link = students_link(room, host)
        # Nobody is named before they have consented.
        joined = (seat for seat in room.seats if seat.has_session)
        progress = (seat.progress for seat in room.seats)
        return render_template(
            "projector.html",
            link=link,
            code=_qr_code(link),
            other_hosts=[other for other in hosts if other != host],
            seats=sorted(joined, key=lambda seat: seat.name),
            is_someone_waiting=room.turned_away_s > time.monotonic() - _WAITING_S,
            finished=sum(done == planned for done, planned in progress),
            away_before_s=time.monotonic() - _AWAY_S,
        )

    @app.post("/")
    def change() -> ResponseReturnValue:
        for name, value in request.form.items():
            if name == "is_revealed":
                tally.is_revealed = value == "yes"
            elif name in ("is_closed", "is_shared"):
                room.lesson.change(**{name: value == "yes"})
        return redirect(url_for("projector", host=request.args.get("host")), 303)

    @app.post("/report")
    def report() -> ResponseReturnValue:
        # Named from within the data folder, since Windows limits a command's length.
        folders = [str(path.relative_to(data)) for path in room.register.folders if path.exists()]
        if not folders:
            raise TwigsnapError(
                "nobody_joined", "Nobody has joined yet, so there is nothing to report."
            )
        with reporting:
            run_command(["analyze", "--out", str(report_folder(data)), "--", *folders], data)
        return redirect(url_for("report_file", name=REPORT_NAME), 303)

    @app.get("/report/<path:name>")
    def report_file(name: str) -> ResponseReturnValue:
        return send_report_file(Path(safe_join(str(report_folder(data)), name) or abort(404)))

    def explain(error: Exception) -> ResponseReturnValue:
        return render_template("problem.html", problem=explained(error)), 400

    for kind in (TwigsnapError, OSError):
        app.register_error_handler(kind, explain)
    return app
