"""The students' app: the task's page, its messages, and each student's own results."""

import io
import re
import secrets

from flask import Flask, Response, abort, redirect, render_template, request, send_file, url_for
from flask.typing import ResponseReturnValue
from pydantic import ValidationError

from analysis.report.class_results import FEWEST_TO_SHOW
from experiment.protocol.texts import BROWSER_PREFIX
from experiment.rigs.browser import SAMPLE_SCALE, UnfitAnswerError
from experiment.session.layout import SessionFolder
from stimuli.catalogue import NOMINAL_RATE_HZ
from twigsnap.web.apps import new_app
from twigsnap.web.classroom.limits import BACKGROUND_COST, MAX_MESSAGE_BYTES
from twigsnap.web.classroom.room import Room
from twigsnap.web.classroom.seat import FromPage, Seat
from twigsnap.web.classroom.tally import Tally

_COOKIE, _KEPT_S = "twigsnap_student", 120 * 24 * 3600


def students_app(room: Room, tally: Tally) -> Flask:
    app, texts = new_app(__name__, MAX_MESSAGE_BYTES), room.register.materials.texts
    words = {
        name.removeprefix(BROWSER_PREFIX): text
        for name, text in texts.items()
        if name.startswith(BROWSER_PREFIX)
    }
    words |= {name: texts[name] for name in ("begin", "continue", "paused_title")}
    setup = {"words": words, "rate_hz": NOMINAL_RATE_HZ, "sample_scale": SAMPLE_SCALE}

    app.jinja_env.globals["words"] = words

    def finished_seat() -> Seat:
        seat = room.seat_of(_key() or "")
        if seat is None or not _within_allowance(seat).is_over:
            abort(redirect(url_for("task"), 303))
        return seat

    @app.before_request
    def refuse_while_closing() -> None:
        """Make a page wait. It goes on by itself if the classroom opens again."""
        if room.is_closing:
            abort(503)

    @app.get("/")
    def task() -> ResponseReturnValue:
        """Show the task. The key comes before joining, so that joining twice makes one student."""
        seat = room.seat_of(_key() or "")
        if seat and not _within_allowance(seat).may_begin(request.args.get("visit")):
            return redirect(url_for("results"), 303)
        page = render_template("task.html", setup=setup, seat=seat)
        return _with_key(app.make_response(page), _key())

    @app.post("/new")
    def another_student() -> ResponseReturnValue:
        return _with_key(app.make_response(redirect(url_for("task"), 303)), None)

    @app.post("/step")
    def step() -> ResponseReturnValue:
        try:
            message = FromPage.model_validate_json(request.get_data())
            if (key := _key()) is None:
                return {"kind": "no_cookie"}
            if (seat := room.admit(key, request.remote_addr or "")) is None:
                return {"kind": "not_admitted"}
            next_step = _within_allowance(seat).hear(message)
            refuse_while_closing()
            return next_step | {"name": seat.name}
        except (ValidationError, UnfitAnswerError):
            abort(400, "The page would not send that.")

    @app.get("/background/<name>")
    def background(name: str) -> ResponseReturnValue:
        _within_allowance(room.seat_of(_key() or "") or abort(403), BACKGROUND_COST)
        # As a file, which the server sends with no copy for each student.
        loop = io.BytesIO(room.backgrounds.loops.get(name) or abort(404))
        return send_file(loop, "application/octet-stream")

    @app.get("/results")
    def results() -> ResponseReturnValue:
        seat = finished_seat()
        fitted, sessions = tally.results.own.get(seat.name), room.register.sessions_of(seat.name)
        is_fresh = fitted is not None and fitted.sessions == len(sessions)
        return render_template(
            "results.html",
            name=seat.name,
            fitted=fitted if is_fresh else None,
            fewest=FEWEST_TO_SHOW,
            sessions=[entry.manifest for entry in sessions],
            next_visit=room.register.next_visit(seat.name),
        )

    @app.get("/trials/<int:session>")
    def trials(session: int) -> ResponseReturnValue:
        seat = finished_seat()
        entries = room.register.sessions_of(seat.name)
        folders = {entry.manifest.session: entry.session.origin for entry in entries}
        log = SessionFolder(folders.get(session) or abort(404)).trials
        name = f"{seat.name}-{session}-trials.csv"
        return send_file(log.absolute(), "text/csv", as_attachment=True, download_name=name)

    return app


def _key() -> str | None:
    key = request.cookies.get(_COOKIE, "")
    return key if re.fullmatch(r"[0-9a-f]{32}", key) else None


def _with_key(response: Response, key: str | None) -> Response:
    response.set_cookie(
        _COOKIE,
        key or secrets.token_hex(16),
        max_age=_KEPT_S,
        path=f"{request.script_root}/",
        httponly=True,
        samesite="Lax",
    )
    return response


def _within_allowance(seat: Seat, cost: int = 1) -> Seat:
    if not seat.allowance.take(cost):
        abort(429)
    return seat
