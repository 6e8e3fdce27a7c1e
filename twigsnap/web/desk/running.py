"""Who is next: starting, piloting and resuming."""

from collections.abc import Mapping

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from analysis.progress.roster import UNFINISHED, Roster
from experiment.booth.gain import calibration_for, one_ear_warning
from experiment.booth.settings import load_booth
from experiment.errors import TwigsnapError
from experiment.protocol.loading import DEFAULT_CONFIG, NO_CONFIG, Materials, load_materials
from experiment.run.enrolment import Enrolment
from experiment.session.layout import SessionFolder
from twigsnap.web.desk.commands import start_sitting
from twigsnap.web.desk.state import DATA, the_desk

pages = Blueprint("running", __name__, url_prefix="/run")


def _todays_warnings(materials: Materials, roster: Roster) -> list[str]:
    """Those that need no device opened. The session itself shows any others."""
    protocol = materials.protocol
    warnings = [*materials.warnings, *roster.problems, *roster.protocol_warnings(materials)]
    if not DEFAULT_CONFIG.exists():
        warnings.append(NO_CONFIG)
    try:
        booth = load_booth()
        made = booth.usual_calibration()
        device, output = (made.device, made.output) if made else (booth.device or "", None)
        _, warning = calibration_for(booth.calibrations(), device, protocol.safety, output)
        warnings += [warning, one_ear_warning(made, protocol)]
    except TwigsnapError as error:
        warnings.append(str(error))
    warnings += [
        f"The booth's check, {e.topic}: {e.message}"
        for e in the_desk().checked
        if e.grade == "failure"
    ]
    return list(filter(None, warnings))


def _session_number(form: Mapping[str, str]) -> int | None:
    typed = form.get("session", "").strip()
    if typed and not (typed.isascii() and typed.isdigit() and len(typed) < 3):
        raise TwigsnapError("TODO", "The session's number must be from 1 to 99.")
    return int(typed) if typed else None


def _enrolment(form: Mapping[str, str], materials: Materials, roster: Roster) -> Enrolment:
    """With no visit named, someone who has been before gets the one that they are due for."""
    who, session = form.get("id", "").strip(), _session_number(form)
    SessionFolder.of(DATA, who, 1 if session is None else session)
    due = (each.visit for each in roster.due_visits(materials) if each.participant == who)
    enrolment = roster.enrol(
        *(materials, who, session),
        pilot="pilot" in form,
        group=form.get("group") or None,
        visit=form.get("visit") or (None if session else next(due, None)),
        any_order="any_order" in form,
    )
    SessionFolder.of(DATA, who, enrolment.session).require_new()
    return enrolment


@pages.get("")
def page() -> str:
    materials, roster = load_materials(), the_desk().roster().of_people()
    protocol = materials.protocol
    return render_template(
        "run.html",
        protocol=protocol,
        warnings=_todays_warnings(materials, roster),
        next_id=roster.next_id(),
        pilot_id=roster.next_id(pilot=True),
        groups={e: sum(roster.cell_counts(materials, e).values()) for e in protocol.group_names},
        due=[each for each in roster.due_visits(materials) if each.when != UNFINISHED],
        unfinished=[each for each in roster.entries if each.can_resume],
    )


@pages.get("/offer")
def offer() -> str:
    materials, roster = load_materials(), the_desk().roster().of_people()
    try:
        enrolment = _enrolment(request.args, materials, roster)
    except TwigsnapError as error:
        return render_template("offer.html", enrolment=None, warnings=[str(error)])
    of_everyone = roster.protocol_warnings(materials)
    own = [e for e in roster.enrolment_warnings(materials, enrolment) if e not in of_everyone]
    asks_group = bool(materials.protocol.groups)
    # Whoever saw the draw beforehand could choose it, by trying other IDs.
    is_new = all(each.manifest.participant != enrolment.participant for each in roster.entries)
    is_drawn = is_new and enrolment.group_source == "random"
    return render_template(
        "offer.html", enrolment=enrolment, warnings=own, asks_group=asks_group, is_drawn=is_drawn
    )


@pages.post("")
def start() -> ResponseReturnValue:
    desk, form = the_desk(), request.form
    with desk.busy("starting a session", wait_s=5):
        if not desk.is_in_session:
            asked = _enrolment(form, load_materials(), desk.roster().of_people())
            # A group that is drawn must be stored as drawn, so only a chosen one is passed on.
            named = {"session": asked.session, "visit": asked.visit, "group": form.get("group")}
            flags = [f"--{name}={value}" for name, value in named.items() if value]
            flags += [
                f"--{e.replace('_', '-')}" for e in ("pilot", "windowed", "any_order") if e in form
            ]
            start_sitting([asked.participant, *flags])
    return redirect(url_for("watch.page"), 303)


@pages.post("/resume")
def resume() -> ResponseReturnValue:
    who, session = request.form["id"], _session_number(request.form) or 1
    SessionFolder.of(DATA, who, session)
    with the_desk().busy("starting a session", wait_s=5):
        start_sitting([who, f"--session={session}", "--resume"])
    return redirect(url_for("watch.page"), 303)
