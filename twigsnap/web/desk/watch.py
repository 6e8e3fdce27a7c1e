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
from analysis.progress.notes_and_exclusions import record_judgement
from analysis.progress.quality import Alarm, JudgedSession, SoFar, so_far, standing
from analysis.study.session_verdicts import judge
from analysis.topics.shared.curves import roc_plot
from experiment.booth.live import LiveFolder, LiveState, Order
from experiment.errors import TwigsnapError, explained
from experiment.run.progress import Progress, ProgressMeter
from experiment.session.layout import SessionFolder
from twigsnap.message_log import Logged, read_messages
from twigsnap.web.commands import ending_of
from twigsnap.web.desk.state import DATA
from twigsnap.web.remedies import for_desk

pages = Blueprint("watch", __name__, url_prefix="/watch")

_IDLE_S = 180
# The pages of a session that call for the experimenter, with each one's title and detail.
_CALLS = {
    "warnings": ("Before it begins", "Read the warnings below, and then carry on or stop."),
    "audio_faults": ("The sound has gaps", "Close other programs, and check the cable."),
    "device": ("A device was lost", "Connect it again, and then carry on."),
    "focus": (
        "Paused: another window took the keyboard",
        "No key counts meanwhile. Carry on gives the keyboard back to the participant.",
    ),
    "stop": ("Escape was pressed", "The participant's screen asks whether to stop."),
    "halt": ("The session cannot go on", "The staircase found no usable threshold."),
}


@dataclass(frozen=True)
class _Seen:
    """A session as it was last read, with all that the page draws of it."""

    session: Session
    so_far: SoFar
    progress: Progress
    roc: Plot


@lru_cache(maxsize=1)
def _seen(path: Path, _sizes: tuple[int, ...]) -> _Seen:
    """Read the session, unless its logs have the same sizes as last time."""
    session = load_session(SessionFolder(path))
    tally = so_far(session)
    styles = styles_for(rates.condition for rates in tally.rates)
    layers = [
        Points(
            [x for x, _ in rates.points],
            [y for _, y in rates.points],
            styles[rates.condition],
            label=rates.condition,
            joined=len(rates.points) > 1,
        )
        for rates in tally.rates
    ]
    roc = roc_plot("live", "ROC points", "Scored trials, with no correction.", layers)
    return _Seen(session, tally, ProgressMeter(session.manifest).after(session.records), roc)


def _folder(state: LiveState) -> SessionFolder | None:
    return SessionFolder.of(DATA, state.participant, state.session) if state.participant else None


def _look(folder: SessionFolder) -> _Seen:
    return _seen(folder.path.absolute(), folder.log_sizes())


def _in_words(error: Exception) -> str:
    return for_desk(explained(error), has_buttons=False).text


def _while_running(live: LiveFolder) -> dict[str, Any]:
    """Return the page's title and regions, which its script keeps up to date."""
    state, seen = live.state(), None
    alarms = [Alarm(state.calls, *_CALLS[state.calls])] if state.calls in _CALLS else []
    if folder := _folder(state):
        try:
            seen = _look(folder)
            alarms += seen.so_far.alarms
        except (TwigsnapError, OSError) as error:
            alarms.append(
                Alarm("unreadable", "Its files cannot be read just now", _in_words(error))
            )
    is_over = bool(seen and seen.session.is_finished)
    if state.idle_s >= _IDLE_S and not (state.calls or is_over):
        detail = f"Nothing has been pressed for {state.idle_s // 60} minutes."
        alarms.append(Alarm("empty_chair", "Is the chair empty?", detail))
    warnings = read_messages(live.messages).warnings if state.calls == "warnings" else ()
    regions = {
        name: get_template_attribute("live.html", name)(state, seen)
        for name in ("heading", "controls", "screen", "figures")
    }
    regions["alarms"] = get_template_attribute("live.html", "alarms")(alarms, warnings)
    title = f"⚠ {alarms[0].title}" if alarms else str(seen.progress) if seen else "Starting"
    return {"running": True, "paused": state.calls == "paused", "title": title, "regions": regions}


def _afterwards(live: LiveFolder | None) -> str:
    """Show how the last sitting ended, and the verdict on its session."""
    folder = _folder(live.state()) if live else None
    shown: dict[str, Any] = {"ending": ending_of(live) if live else Logged(), "entry": None}
    if folder and folder.manifest.exists():
        session = load_with_person(folder, DATA)
        entry = JudgedSession(session, judge(session))
        kinds = (event.kind for event in reversed(session.events))
        last = next((kind for kind in kinds if kind in ("sitting", "stopped", "finished")), None)
        shown |= {
            "entry": entry,
            "standing": standing(session, entry.verdict, entry.can_resume),
            "has_crashed": last == "sitting" and entry.can_resume,
            "remarks": [
                *(fault.reason for fault in entry.verdict.faults),
                *entry.verdict.notes,
                *experimenter_notes(session),
            ],
            "seen": _look(folder),
        }
    return render_template("afterwards.html", **shown)


@pages.get("")
def page() -> str:
    if live := LiveFolder.running(DATA):
        return render_template("watch.html", now=_while_running(live))
    return _afterwards(LiveFolder.latest(DATA))


@pages.get("/now")
def now() -> dict[str, Any]:
    live = LiveFolder.running(DATA)
    return _while_running(live) if live else {"running": False}


@pages.post("/order")
def order() -> ResponseReturnValue:
    live, wanted = LiveFolder.running(DATA), request.form["order"]
    known: dict[str, Order] = {name: name for name in get_args(Order)}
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
        return {"error": _in_words(error)}, 400
    return {}
