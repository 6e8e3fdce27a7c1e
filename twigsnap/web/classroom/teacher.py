"""The teacher's app, which is made for a projector."""

import threading
import time
from functools import cache
from pathlib import Path

import segno
from flask import Flask, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.security import safe_join

from analysis.report.folder import REPORT_NAME
from experiment.errors import TwigsnapError, explained
from twigsnap.web.apps import new_app, send_report_file
from twigsnap.web.classroom.limits import (
    MAX_MESSAGE_BYTES,
    MAX_STUDENTS,
    MAX_STUDENTS_AT_ONE_ADDRESS,
)
from twigsnap.web.classroom.room import Room
from twigsnap.web.classroom.tally import Tally
from twigsnap.web.commands import run_command

_AWAY_S, _WAITING_S = 60, 10


def students_link(room: Room, host: str) -> str:
    return f"http://{host}:{room.lesson.kept.port}/{room.lesson.kept.class_key}/"


def report_folder(data: Path) -> Path:
    """Beside the data, and apart from any `results` of a lab's own study."""
    return data.resolve().with_name(f"{data.resolve().name}-report")


@cache
def _qr_code(link: str) -> str:
    return segno.make(link, "m", micro=False).svg_data_uri(scale=10, light="#fff")


def teacher_app(room: Room, tally: Tally) -> Flask:
    app, data, reporting = (
        new_app(__name__, MAX_MESSAGE_BYTES),
        room.register.data,
        threading.Lock(),
    )
    app.jinja_env.globals |= {
        "room": room,
        "tally": tally,
        "max_students": MAX_STUDENTS,
        "max_at_one_address": MAX_STUDENTS_AT_ONE_ADDRESS,
    }

    @app.get("/")
    def projector() -> str:
        hosts = room.network.hosts
        host = next((each for each in hosts if each == request.args.get("host")), hosts[0])
        link = students_link(room, host)
        return render_template(
            "projector.html",
            link=link,
            code=_qr_code(link),
            other_hosts=[each for each in hosts if each != host],
            # Nobody is named before they have consented.
            seats=sorted((e for e in room.seats if e.has_session), key=lambda each: each.name),
            is_someone_waiting=room.turned_away_s > time.monotonic() - _WAITING_S,
            finished=sum(done == planned for done, planned in (e.progress for e in room.seats)),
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
        folders = [str(each.relative_to(data)) for each in room.register.folders if each.exists()]
        if not folders:
            raise TwigsnapError("TODO", "Nobody has joined yet, so there is nothing to report.")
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
