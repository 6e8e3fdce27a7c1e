"""Which visit a person is due for, and the refusal of one that is out of order."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass

from experiment.errors import TwigsnapError
from experiment.protocol.model import Protocol
from experiment.protocol.visits import Visit

_ANY_ORDER = "To run it all the same, add --any-order."


@dataclass(frozen=True)
class Attendance:
    """One of a person's earlier sessions."""

    session: int
    visit: str
    date: datetime.date
    is_finished: bool
    is_excluded: bool
    """As any session is that stopped early."""
    is_abandoned: bool
    """By the experimenter's exclusion, or a failed staircase."""

    @property
    def can_resume(self) -> bool:
        return not (self.is_finished or self.is_abandoned)


def due_visit(protocol: Protocol, own: Sequence[Attendance]) -> Visit | None:
    """The one after the furthest so far, or that one again if it is unfinished. None: all done."""
    if not own:
        return protocol.visits[0]
    furthest = max(protocol.visit_names.index(each.visit) for each in own)
    is_done = any(each.is_finished for each in own if each.visit == protocol.visit_names[furthest])
    return next(iter(protocol.visits[furthest + is_done :]), None)


def due_date(visit: Visit, own: Sequence[Attendance]) -> datetime.date | None:
    dates = [each.date for each in own if each.visit != visit.name]
    if not (dates and visit.after_days):
        return None
    return max(dates) + datetime.timedelta(visit.after_days)


def visit_of_session(protocol: Protocol, session: int, own: Sequence[Attendance]) -> str:
    """Session N is the Nth visit, once any repeats are allowed for."""
    earlier = [each.visit for each in own if each.session < session]
    place = session - 1 - (len(earlier) - len(set(earlier)))
    if place >= len(protocol.visits):
        raise TwigsnapError(
            "TODO",
            f"--session {session} is past the protocol's last visit, {protocol.visit_names[-1]}. "
            "To repeat a visit, name it with --visit.",
        )
    return protocol.visit_names[place]


def require_in_order(protocol: Protocol, who: str, visit: str, own: Sequence[Attendance]) -> None:
    """The next visit may be sat, and so may the last again, if it was excluded."""
    names, due = protocol.visit_names, due_visit(protocol, own)
    next_step = f"Their next is: twigsnap run {who} --visit {_quoted(due.name)}" if due else ""
    if kept := [e for e in own if e.visit == visit and (e.can_resume or not e.is_excluded)]:
        last = kept[-1]
        exclude = f"first give: twigsnap exclude {who} --session {last.session} --reason TEXT."
        if not last.is_finished:
            raise TwigsnapError("TODO", f"{_unfinished(who, last)} To start it afresh, {exclude}")
        raise TwigsnapError(
            "TODO",
            f"{who} has already sat the visit {visit}, as session {last.session}. To repeat it, "
            f"{exclude} {next_step or 'They have sat every visit.'}",
        )
    if later := [each.visit for each in own if names.index(each.visit) > names.index(visit)]:
        raise TwigsnapError(
            "TODO",
            f"The visit {visit} is out of order: {who} has already sat {later[-1]}. {_ANY_ORDER}",
        )
    if due and names.index(visit) > names.index(due.name):
        if begun := [each for each in own if each.visit == due.name]:
            raise TwigsnapError("TODO", f"{_unfinished(who, begun[-1])} {_ANY_ORDER}")
        raise TwigsnapError(
            "TODO",
            f"The visit {visit} is out of order: {who} has not sat {due.name} in this data folder. "
            f"Check the ID and --data. {_ANY_ORDER}",
        )


def visit_warnings(protocol: Protocol, who: str, name: str, own: Sequence[Attendance]) -> list[str]:
    date, warnings = due_date(protocol.visit(name), own), []
    if date and date > datetime.date.today():
        warnings.append(f"The visit {name} is not due for {who} until {date}.")
    usable = {each.visit for each in own if not each.is_excluded}
    lost = dict.fromkeys(e.visit for e in own if e.visit not in (*usable, name))
    if counted := [each for each in lost if not protocol.visit(each).practice]:
        warnings.append(
            f"This is the visit {name}, and {who} has no usable session for {', '.join(counted)}. "
            "To repeat a visit, name it with --visit."
        )
    return warnings


def _unfinished(who: str, begun: Attendance) -> str:
    remedy = f"To sit it again: twigsnap run {who} --visit {_quoted(begun.visit)}"
    if begun.can_resume:
        remedy = f"To go on with it: twigsnap run {who} --session {begun.session} --resume"
    return f"{who} has not finished the visit {begun.visit}. {remedy}."


def _quoted(name: str) -> str:
    return name if name.replace("-", "").replace("_", "").isalnum() else f'"{name}"'
