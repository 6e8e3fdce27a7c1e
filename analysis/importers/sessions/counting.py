"""Which of the sessions found count: a copy only once, and real ones before simulated ones."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from analysis.importers.sessions.loading import Session, load_session
from analysis.importers.sessions.namesakes import Copies, by_person
from experiment.errors import TwigsnapError
from experiment.session.judgements import merged, start_of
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
    found, sessions = FoundSessions(), []
    for each in loaded:
        if isinstance(each, Session):
            sessions.append(each)
        else:
            found.unread.append(each)
    with_copies, found.copies = gather_copies(sessions)
    judged = {e.origin: e for person in by_person(with_copies) for e in _as_one_person(person)}
    found.sessions = [judged[copies[0].origin] for copies in with_copies]
    return found


def gather_copies(sessions: Iterable[Session]) -> tuple[list[Copies], list[SessionCopy]]:
    """Return each session together with its copies, and how each copy stands to its original."""
    by_schedule: dict[tuple[str, int, int, str], list[list[Session]]] = {}
    uncounted = []
    for session in sessions:
        stored = session.manifest
        schedule = stored.participant, stored.session, stored.seed, stored.protocol_hash
        alike = by_schedule.setdefault(schedule, [])
        for copies in alike:
            shorter, longer = sorted((session, copies[0]), key=lambda each: len(each.records))
            if copy := _as_copy(shorter, longer):
                copies.insert(0 if longer is session else len(copies), session)
                uncounted.append(copy)
                break
        else:
            alike.append([session])
    return [copies for alike in by_schedule.values() for copies in alike], uncounted


def load_with_person(folder: SessionFolder, data: Path) -> Session:
    """One session, as judged in all of `data`."""
    session, person = load_session(folder), folder.path.parent
    kin = (e for e in find_sessions(data) if e.path.parent.name == person.name and e != folder)
    loaded = (try_loading((each.path, partial(load_session, each))) for each in kin)
    with_copies, _ = gather_copies([session, *(e for e in loaded if isinstance(e, Session))])
    return next(
        replace(session, judgements=counted.judgements)
        for own in by_person(with_copies)
        for copies, counted in zip(own, _as_one_person(own), strict=True)
        if any(each is session for each in copies)
    )


def _as_one_person(sessions: Sequence[Copies]) -> Iterator[Session]:
    """Yield the sessions that count, in one home, with the judgements from all of their folders.

    A session's judgement holds whichever copy it was logged beside, and a person's in every booth.
    """
    home = sessions[0][0].person_folder
    of_person = [
        [each for each in copy.judgements if each.session is None]
        for copies in sessions
        for copy in copies
    ]
    for copies in sessions:
        # An export has no start time to tell by.
        starts = [start_of(each.manifest) for each in copies if each.manifest.started]
        logs = merged(*(each.judgements for each in copies), *of_person)
        own = tuple(each for each in logs if not each.is_about_others(starts))
        yield replace(copies[0], judgements=own, home=home)


def _as_copy(shorter: Session, longer: Session) -> SessionCopy | None:
    """A copy has the same trials as far as it goes, or until one of the two was resumed.

    The start time cannot decide, since an export has none. Where it does agree, the keys are
    enough: a spreadsheet may have rounded the numbers in one log.
    """
    started = shorter.manifest.started
    began_together = bool(started) and started == longer.manifest.started
    if not shorter.records and not _is_same_beginning(shorter, longer):
        return None
    for shared, (own, other) in enumerate(zip(shorter.records, longer.records, strict=False)):
        if own == other or (
            began_together and (own.key, own.sitting) == (other.key, other.sitting)
        ):
            continue
        if max(own.sitting, other.sitting) > 1 and (shared or began_together):
            return SessionCopy(shorter.origin, longer.origin, len(shorter.records) - shared)
        return None
    return SessionCopy(shorter.origin, longer.origin, 0)


def _is_same_beginning(empty: Session, other: Session) -> bool:
    """Tell a copy that was made before the first trial from another booth's false start."""
    if not (empty.manifest.started and other.manifest.started):
        return not other.records
    first, second = ([e for e in each.events if e.sitting == 1] for each in (empty, other))
    is_alike = all(own == theirs for own, theirs in zip(first, second, strict=False))
    return is_alike and empty.manifest.model_dump() == other.manifest.model_dump()


def without_simulated(sessions: Sequence[Session]) -> tuple[Sequence[Session], list[str]]:
    """Return the real sessions if there are any, with a warning if simulated ones are left out."""
    real = [each for each in sessions if not each.manifest.simulated]
    if len(real) in (0, len(sessions)):
        return sessions, []
    count = len(sessions) - len(real)
    return real, [f"Simulated sessions ({count}) are left out, because there are real ones."]
