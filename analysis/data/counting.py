"""Which of the sessions found count: a copy only once, and real ones before simulated ones."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from analysis.data.identity import Who
from analysis.data.sessions import Session, load_session, session_people
from experiment.errors import TwigsnapError
from experiment.session.judgements import Judgement, merged
from experiment.session.layout import SessionFolder, find_sessions

Loader = tuple[Path, Callable[[], Session]]


@dataclass(frozen=True)
class SessionCopy:
    origin: Path
    counted: Path
    own_trials: int
    """Trials that only this copy holds, since it was resumed apart from the one counted."""

    @property
    def caution(self) -> str:
        """To follow the sentence that names the copy."""
        if not self.own_trials:
            return ""
        return (
            f" The two were continued separately, so this one's last trials ({self.own_trials}) "
            "are left out. To count it instead, move the other away."
        )


@dataclass
class FoundSessions:
    sessions: list[Session] = field(default_factory=list)
    copies: list[SessionCopy] = field(default_factory=list)
    unread: list[tuple[Path, str]] = field(default_factory=list)
    """Each session that could not be read or trusted, and why."""


def try_loading(loader: Loader) -> Session | tuple[Path, str]:
    """The session, or its path and why it could not be read or trusted."""
    path, load = loader
    try:
        return load()
    except (TwigsnapError, OSError) as error:
        return path, str(error)


def load_once_each(loaders: Iterable[Loader]) -> FoundSessions:
    return once_each(map(try_loading, loaders))


def once_each(loaded: Iterable[Session | tuple[Path, str]]) -> FoundSessions:
    """Of a session and its copies, the one with most trials counts; of equals, the first."""
    found = FoundSessions()
    by_schedule: dict[tuple[str, int, int, str], list[Session]] = {}
    for session in loaded:
        if not isinstance(session, Session):
            found.unread.append(session)
            continue
        stored = session.manifest
        schedule = stored.participant, stored.session, stored.seed, stored.protocol_hash
        alike = by_schedule.setdefault(schedule, [])
        for place, earlier in enumerate(alike):
            shorter, longer = sorted((session, earlier), key=lambda each: len(each.records))
            if copy := _as_copy(shorter, longer):
                # An exclusion holds whichever copy it was logged beside.
                alike[place] = _judged(longer, shorter.judgements)
                found.copies.append(copy)
                break
        else:
            alike.append(session)
    found.sessions = _with_person_judgements([e for alike in by_schedule.values() for e in alike])
    return found


def load_with_person(folder: SessionFolder, data: Path) -> Session:
    """One session, as judged in all of `data`."""
    person = folder.path.parent
    kin = (e for e in find_sessions(data) if e.path.parent.name == person.name)
    others = load_once_each((e.path, partial(load_session, e)) for e in kin if e != folder)
    return _with_person_judgements([load_session(folder), *others.sessions])[0]


def _with_person_judgements(sessions: Sequence[Session]) -> list[Session]:
    """A judgement of a whole person holds for their sessions in other booths' folders too."""
    people, of_person = session_people(sessions), dict[Who, list[Judgement]]()
    for who, session in zip(people, sessions, strict=True):
        of_person.setdefault(who, []).extend(e for e in session.judgements if e.session is None)
    return [_judged(each, of_person[who]) for who, each in zip(people, sessions, strict=True)]


def _judged(session: Session, others: Iterable[Judgement]) -> Session:
    return replace(session, judgements=merged(session.judgements, others))


def _as_copy(shorter: Session, longer: Session) -> SessionCopy | None:
    """A copy has the same trials as far as it goes, or until one of the two was resumed.

    The start time cannot decide, since an export has none. Where it does agree, the keys are
    enough: a spreadsheet may have rounded the numbers in one log.
    """
    started = shorter.manifest.started
    began_together = bool(started) and started == longer.manifest.started
    for shared, (own, other) in enumerate(zip(shorter.records, longer.records, strict=False)):
        if own == other or (
            began_together and (own.key, own.sitting) == (other.key, other.sitting)
        ):
            continue
        if max(own.sitting, other.sitting) > 1 and (shared or began_together):
            return SessionCopy(shorter.origin, longer.origin, len(shorter.records) - shared)
        return None
    return SessionCopy(shorter.origin, longer.origin, 0)


def without_simulated(
    sessions: Sequence[Session], pool: bool = False
) -> tuple[Sequence[Session], list[str]]:
    """The real sessions if there are any, or with `pool` all. A mix of the two gets a warning."""
    real = [each for each in sessions if not each.manifest.simulated]
    if len(real) in (0, len(sessions)):
        return sessions, []
    count = len(sessions) - len(real)
    if pool:
        return sessions, [f"Simulated sessions ({count}) are pooled with people's."]
    return real, [f"Simulated sessions ({count}) are left out, because there are real ones."]
