"""Which visit a person is due for, and the refusal of one that is out of order."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass

from experiment.errors import Message, Remedy, TwigsnapError
from experiment.protocol.conditions import Visit
from experiment.protocol.model import Protocol

_ANY_ORDER = Remedy("any_order", "To run it all the same, add --any-order.")
_NAME_THE_VISIT = Remedy("command_line", "To repeat a visit, name it with --visit.")


@dataclass(frozen=True)
class Attendance:
    """One of a person's earlier sessions."""

    session: int
    visit: str
    date: datetime.date
    is_finished: bool
    is_excluded: bool
    """Whether it is out of the results, as any session is that stopped early."""
    is_abandoned: bool
    """Whether the experimenter excluded it, or its staircase failed."""

    @property
    def can_resume(self) -> bool:
        return not (self.is_finished or self.is_abandoned)


def due_visit(protocol: Protocol, history: Sequence[Attendance]) -> Visit | None:
    """Return the visit after the furthest so far, or that one if unfinished. None: all are done."""
    if not history:
        return protocol.visits[0]
    furthest = max(protocol.visit_names.index(sat.visit) for sat in history)
    is_done = any(sat.is_finished for sat in history if sat.visit == protocol.visit_names[furthest])
    return next(iter(protocol.visits[furthest + 1 if is_done else furthest :]), None)


def due_date(visit: Visit, history: Sequence[Attendance]) -> datetime.date | None:
    """Return the first day for a visit that must wait some days after the one before."""
    dates = [sat.date for sat in history if sat.visit != visit.name]
    if not (dates and visit.after_days):
        return None
    return max(dates) + datetime.timedelta(visit.after_days)


def visit_of_session(protocol: Protocol, session: int, history: Sequence[Attendance]) -> str:
    """Return the visit that a session number stands for: the Nth, once repeats are allowed for."""
    earlier = [sat.visit for sat in history if sat.session < session]
    place = session - 1 - (len(earlier) - len(set(earlier)))
    if place >= len(protocol.visits):
        raise TwigsnapError(
            "past_last_visit",
            f"Session {session} is past the protocol's last visit, {protocol.visit_names[-1]}.",
            _NAME_THE_VISIT,
            session=session,
        )
    return protocol.visit_names[place]


def require_in_order(
    protocol: Protocol, who: str, visit: str, history: Sequence[Attendance]
) -> None:
    """Refuse any visit but the next, or the last one again if its session was excluded."""
    names, due = protocol.visit_names, due_visit(protocol, history)
    standing = (sat for sat in history if sat.can_resume or not sat.is_excluded)
    if same := [sat for sat in standing if sat.visit == visit]:
        last = same[-1]
        if not last.is_finished:
            raise _unfinished(who, last, _exclude("To start it afresh", who, last))
        problem = f"{who} has already sat the visit {visit}, as session {last.session}."
        raise TwigsnapError(
            "visit_already_sat",
            problem if due else f"{problem} They have sat every visit.",
            _exclude("To repeat it", who, last),
            *([_run_visit("Their next is", who, due.name)] if due else []),
            visit=visit,
            session=last.session,
        )
    if later := [sat.visit for sat in history if names.index(sat.visit) > names.index(visit)]:
        raise TwigsnapError(
            "later_visit_sat",
            f"The visit {visit} is out of order: {who} has already sat {later[-1]}.",
            _ANY_ORDER,
        )
    if due and names.index(visit) > names.index(due.name):
        if begun := [sat for sat in history if sat.visit == due.name]:
            raise _unfinished(who, begun[-1], _ANY_ORDER)
        raise TwigsnapError(
            "visit_skipped",
            f"The visit {visit} is out of order: {who} has not sat {due.name} in this data folder. "
            "Check the ID.",
            Remedy("command_line", "Check --data too."),
            _ANY_ORDER,
            visit=due.name,
        )


def visit_warnings(
    protocol: Protocol, who: str, visit: str, history: Sequence[Attendance]
) -> list[Message]:
    """Warn of a visit that comes too soon, and of earlier ones that left no usable session."""
    date, warnings = due_date(protocol.visit(visit), history), []
    if date and date > datetime.date.today():
        problem = f"The visit {visit} is not due for {who} until {date}."
        warnings.append(Message("visit_not_due", problem, visit=visit, date=str(date)))
    usable = {sat.visit for sat in history if not sat.is_excluded}
    lost = dict.fromkeys(sat.visit for sat in history if sat.visit not in (*usable, visit))
    if counted := [name for name in lost if not protocol.visit(name).practice]:
        problem = (
            f"This is the visit {visit}, and {who} has no usable session for {', '.join(counted)}."
        )
        warnings.append(Message("visits_lost", problem, _NAME_THE_VISIT))
    return warnings


def _unfinished(who: str, begun: Attendance, alternative: Remedy) -> TwigsnapError:
    remedy = _run_visit("To sit it again", who, begun.visit)
    if begun.can_resume:
        remedy = Remedy(
            "resume",
            f"To go on with it: twigsnap run {who} --session {begun.session} --resume.",
            {"participant": who, "session": begun.session},
        )
    return TwigsnapError(
        "visit_unfinished",
        f"{who} has not finished the visit {begun.visit}.",
        remedy,
        alternative,
        visit=begun.visit,
        session=begun.session,
    )


def _exclude(purpose: str, who: str, sat: Attendance) -> Remedy:
    command = f"twigsnap exclude {who} --session {sat.session} --reason TEXT"
    details = {"participant": who, "session": sat.session}
    return Remedy("exclude", f"{purpose}, first give: {command}.", details)


def _run_visit(purpose: str, who: str, visit: str) -> Remedy:
    typed = visit if visit.replace("-", "").replace("_", "").isalnum() else f'"{visit}"'
    details = {"participant": who, "visit": visit}
    return Remedy("run_visit", f"{purpose}: twigsnap run {who} --visit {typed}.", details)
