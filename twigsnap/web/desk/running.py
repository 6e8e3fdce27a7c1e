"""Who is next: starting, piloting and resuming."""

from collections.abc import Mapping

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from analysis.progress.roster import Roster
from experiment.booth.gain import calibration_for, one_ear_warning
from experiment.booth.settings import load_booth
from experiment.errors import Message, TwigsnapError
from experiment.protocol.loading import DEFAULT_CONFIG, NO_CONFIG, Materials, load_materials
from experiment.run.enrolment import Enrolment
from experiment.session.layout import SessionFolder
from twigsnap.web.commands import start_sitting
from twigsnap.web.desk.state import DATA, go_to, the_desk

pages = Blueprint("running", __name__, url_prefix="/run")

_FLAGS_OF_BOXES = {"pilot": "--pilot", "windowed": "--windowed", "any_order": "--any-order"}


def _todays_warnings(materials: Materials, roster: Roster) -> list[Message]:
    """Return the warnings that need no device opened. The session itself shows any others."""
    protocol = materials.protocol
    warnings = [*materials.warnings, *roster.problems, *roster.protocol_warnings(materials)]
    if not DEFAULT_CONFIG.exists():
        warnings.append(NO_CONFIG)
    try:
        booth = load_booth()
        usual = booth.usual_calibration()
        device, output = (usual.device, usual.output) if usual else (booth.device or "", None)
        _, doubts = calibration_for(booth.calibrations(), device, protocol.safety, output)
        warnings += filter(None, [*doubts, one_ear_warning(usual, protocol)])
    except TwigsnapError as error:
        warnings.append(error.message)
    for result in the_desk().checked:
        if result.grade == "failure":
            problem = f"The booth's check, {result.topic}: {result.message.problem}"
            warnings.append(Message(result.message.kind, problem, *result.message.remedies))
    return warnings


def _session_number(form: Mapping[str, str]) -> int | None:
    typed = form.get("session", "").strip()
    if typed and not (typed.isascii() and typed.isdigit() and len(typed) < 3):
        raise TwigsnapError("bad_session_number", "The session's number must be from 1 to 99.")
    return int(typed) if typed else None


def _enrolment(form: Mapping[str, str], materials: Materials, roster: Roster) -> Enrolment:
    """Return what the form asks for. With no visit named, a person gets the one that is due."""
    who, session = form.get("id", "").strip(), _session_number(form)
    SessionFolder.of(DATA, who, 1 if session is None else session)
    due_visits = (due.visit for due in roster.due_visits(materials) if due.participant == who)
    enrolment = roster.enrol(
        materials,
        who,
        session,
        pilot="pilot" in form,
        group=form.get("group") or None,
        visit=form.get("visit") or (None if session else next(due_visits, None)),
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
        next_id=request.args.get("participant") or roster.next_id(),
        next_visit=request.args.get("visit", ""),
        pilot_id=roster.next_id(pilot=True),
        groups={
            group: sum(roster.cell_counts(materials, group).values())
            for group in protocol.group_names
        },
        due_visits=[due for due in roster.due_visits(materials) if not due.is_begun],
        unfinished=[entry for entry in roster.entries if entry.can_resume],
        resumes_here=roster.resumes_here,
    )


@pages.get("/offer")
def offer() -> str:
    """Say what the form would start, as it is filled in."""
    materials, roster = load_materials(), the_desk().roster().of_people()
    try:
        enrolment = _enrolment(request.args, materials, roster)
    except TwigsnapError as error:
        return render_template("offer.html", enrolment=None, warnings=[error.message])
    of_everyone = roster.protocol_warnings(materials)
    warnings = roster.enrolment_warnings(materials, enrolment)
    personal = [warning for warning in warnings if warning not in of_everyone]
    asks_group = bool(materials.protocol.groups)
    # Whoever saw the draw beforehand could choose it, by trying other IDs.
    is_new = all(entry.participant != enrolment.participant for entry in roster.entries)
    is_drawn = is_new and enrolment.group_source == "random"
    return render_template(
        "offer.html",
        enrolment=enrolment,
        warnings=personal,
        asks_group=asks_group,
        is_drawn=is_drawn,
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
            flags += [flag for box, flag in _FLAGS_OF_BOXES.items() if box in form]
            start_sitting(DATA, [asked.participant, *flags])
    return go_to("watch.page")


@pages.post("/resume")
def resume() -> ResponseReturnValue:
    who, session = request.values["participant"], _session_number(request.values) or 1
    SessionFolder.of(DATA, who, session)
    with the_desk().busy("starting a session", wait_s=5):
        start_sitting(DATA, [who, f"--session={session}", "--resume"])
    return go_to("watch.page")
