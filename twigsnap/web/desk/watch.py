"""The running session, and the verdict on the last one."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, get_args

from flask import Blueprint, abort, get_template_attribute, render_template, request
from flask.typing import ResponseReturnValue

from analysis.importers.sessions.counting import load_with_person
from analysis.importers.sessions.loading import Session, load_session
from analysis.importers.sessions.to_tables import experimenter_notes
from analysis.plots.plot import Plot, Points, styles_for
from analysis.progress.judging import record_judgement
from analysis.progress.quality import JudgedSession, judge, standing
from analysis.progress.watching import Alarm, SoFar, so_far
from analysis.report.curves import roc_plot
from experiment.booth.live import LiveFolder, LiveState, Order
from experiment.errors import TwigsnapError, explained
from experiment.protocol.bonus import bonus_amount
from experiment.run.progress import Progress, ProgressMeter
from experiment.session.layout import SessionFolder
from twigsnap.web.commands import error_in
from twigsnap.web.desk.state import DATA

pages = Blueprint("watch", __name__, url_prefix="/watch")

_IDLE_S = 180
_CALLS = {
    "warnings": Alarm("Before it begins", "Read the warnings on the participant's screen, below."),
    "audio_faults": Alarm("The sound has gaps", "Close other programs, and check the cable."),
    "device": Alarm("A device was lost", "Connect it again, and then carry on."),
    "focus": Alarm(
        "Paused: another window took the keyboard",
        "No key counts meanwhile. Carry on gives the keyboard back to the participant.",
    ),
    "stop": Alarm("Escape was pressed", "The participant's screen asks whether to stop."),
    "halt": Alarm("The session cannot go on", "The staircase found no usable threshold."),
}


@dataclass(frozen=True)
class _Seen:
    session: Session
    so_far: SoFar
    progress: Progress
    roc: Plot


@lru_cache(maxsize=1)
def _seen(path: Path, _sizes: tuple[int, ...]) -> _Seen:
    session = load_session(SessionFolder(path))
    found = so_far(session)
    styles = styles_for(each.condition for each in found.rates)
    layers = [
        Points(
            [x for x, _ in each.points],
            [y for _, y in each.points],
            styles[each.condition],
            label=each.condition,
            joined=len(each.points) > 1,
        )
        for each in found.rates
    ]
    roc = roc_plot("live", "ROC points", "Scored trials, with no correction.", layers)
    return _Seen(session, found, ProgressMeter(session.manifest).after(session.records), roc)


def _folder(state: LiveState) -> SessionFolder | None:
    return SessionFolder.of(DATA, state.participant, state.session) if state.participant else None


def _look(folder: SessionFolder) -> _Seen:
    return _seen(folder.path.absolute(), folder.log_sizes())


def _while_running(state: LiveState) -> dict[str, Any]:
    alarms, seen = [_CALLS[state.calls]] if state.calls in _CALLS else [], None
    if folder := _folder(state):
        try:
            seen = _look(folder)
            alarms += seen.so_far.alarms
        except (TwigsnapError, OSError) as error:
            alarms.append(Alarm("Its files cannot be read just now", explained(error)))
    is_over = bool(seen and seen.session.is_finished)
    if state.idle_s >= _IDLE_S and not (state.calls or is_over):
        detail = f"Nothing has been pressed for {state.idle_s // 60} minutes."
        alarms.append(Alarm("Is the chair empty?", detail))
    regions = {
        name: get_template_attribute("live.html", name)(state, seen, alarms)
        for name in ("heading", "alarms", "controls", "screen", "figures")
    }
    title = f"⚠ {alarms[0].title}" if alarms else str(seen.progress) if seen else "Starting"
    return {"running": True, "paused": state.calls == "paused", "title": title, "regions": regions}


def _afterwards(live: LiveFolder | None) -> str:
    output = live.output.read_text("utf-8", "replace") if live and live.output.exists() else ""
    folder = _folder(live.state()) if live else None
    shown: dict[str, Any] = {"error": error_in(output), "entry": None}
    if folder and folder.manifest.exists():
        session = load_with_person(folder, DATA)
        entry = JudgedSession(session, judge(session))
        last = [e.kind for e in session.events if e.kind in ("sitting", "stopped", "finished")]
        shown |= {
            "entry": entry,
            "standing": standing(session, entry.verdict, entry.can_resume),
            "bonus": bonus_amount(session.points, session.manifest.protocol.bonus),
            "has_crashed": last[-1:] == ["sitting"] and entry.can_resume,
            "remarks": [
                *(fault.reason for fault in entry.verdict.faults),
                *entry.verdict.notes,
                *experimenter_notes(session),
            ],
            "seen": _look(folder),
        }
    return render_template("afterwards.html", last_line=output.strip().rpartition("\n")[2], **shown)


@pages.get("")
def page() -> str:
    if live := LiveFolder.running(DATA):
        return render_template("watch.html", now=_while_running(live.state()))
    return _afterwards(LiveFolder.latest(DATA))


@pages.get("/now")
def now() -> dict[str, Any]:
    live = LiveFolder.running(DATA)
    return _while_running(live.state()) if live else {"running": False}


@pages.post("/order")
def order() -> ResponseReturnValue:
    live, wanted = LiveFolder.running(DATA), request.form["order"]
    known: dict[str, Order] = {each: each for each in get_args(Order)}
    if wanted not in known:
        abort(400)
    if live:
        live.order(known[wanted])
    return {}


@pages.post("/note")
def note() -> ResponseReturnValue:
    state = live.state() if (live := LiveFolder.latest(DATA)) else LiveState()
    try:
        record_judgement(DATA, state.participant or "", state.session, "note", request.form["text"])
    except (TwigsnapError, OSError) as error:
        return {"error": explained(error)}, 400
    return {}
