"""Which of the sessions found count, and whose they are.

A copy counts once, real sessions come before simulated ones, and two booths may have given one ID
to two people.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import combinations, starmap
from pathlib import Path

from analysis.importers.sessions.loading import Session, load_session, read_session
from analysis.importers.sessions.trial_log import TrialLog
from experiment.errors import Message, TwigsnapError, explained
from experiment.session.judgements import merged, start_of
from experiment.session.layout import SessionFolder, find_sessions, fullest_version
from experiment.session.reader import read_events, read_manifest
from experiment.session.record import Event, Manifest

Loader = tuple[Path, Callable[[], Session]]
Unread = tuple[Path, Message]
"""A session that could not be read or trusted, and why."""

Copies = Sequence[Session]
"""One session, as each folder that has it holds it. The one that counts comes first."""


@dataclass(frozen=True)
class SessionCopy:
    """A session that is not counted, because the one at `counted` holds the same trials."""

    origin: Path
    counted: Path
    own_trials: int
    """Trials that only this copy holds, since it was resumed apart from the one counted."""

    @property
    def caution(self) -> str:
        """What the user should know besides, to follow the sentence that names the copy."""
        if not self.own_trials:
            return ""
        return (
            f" The two were continued separately, so this one's last trials ({self.own_trials}) "
            "are left out. To count it instead, move the other away."
        )


@dataclass
class FoundSessions:
    """The sessions that count, the copies of them, and those that could not be read."""

    sessions: list[Session] = field(default_factory=list)
    copies: list[SessionCopy] = field(default_factory=list)
    unread: list[Unread] = field(default_factory=list)


def try_loading(loader: Loader) -> Session | Unread:
    """Return the session, or its path and why it could not be read or trusted."""
    path, load = loader
    try:
        return load()
    except (TwigsnapError, OSError) as error:
        return path, explained(error)


def load_once_each(loaders: Iterable[Loader]) -> FoundSessions:
    """Load the sessions in this process, and count each once."""
    return once_each(map(try_loading, loaders))


def once_each(loaded: Iterable[Session | Unread]) -> FoundSessions:
    """Count each session once. Of its copies, the longest counts, and of equals the first."""
    counted, sessions = FoundSessions(), []
    for result in loaded:
        if isinstance(result, Session):
            sessions.append(result)
        else:
            counted.unread.append(result)
    with_copies, counted.copies = gather_copies(sessions)
    judged = {
        session.origin: session
        for person in by_person(with_copies)
        for session in _as_one_person(person)
    }
    counted.sessions = [judged[copies[0].origin] for copies in with_copies]
    return counted


def gather_copies(sessions: Iterable[Session]) -> tuple[list[Copies], list[SessionCopy]]:
    """Return each session together with its copies, and how each copy stands to its original."""
    by_schedule: dict[tuple[str, int, int, str], list[list[Session]]] = {}
    uncounted = []
    for session in sessions:
        stored = session.manifest
        schedule = stored.participant, stored.session, stored.seed, stored.protocol_hash
        alike = by_schedule.setdefault(schedule, [])
        for copies in alike:
            shorter, longer = sorted((session, copies[0]), key=lambda copy: len(copy.records))
            if copy := _as_copy(shorter, longer):
                copies.insert(0 if longer is session else len(copies), session)
                uncounted.append(copy)
                break
        else:
            alike.append([session])
    return [copies for alike in by_schedule.values() for copies in alike], uncounted


def load_with_person(folder: SessionFolder, data: Path) -> Session:
    """Load one session, with the judgements of its person from all of `data`."""
    session, person = load_session(folder), folder.path.parent
    kin = (other for other in find_sessions(data) if other.path.parent.name == person.name)
    loaded = (
        try_loading((other.path, partial(load_session, other))) for other in kin if other != folder
    )
    with_copies, _ = gather_copies(
        [session, *(other for other in loaded if isinstance(other, Session))]
    )
    return next(
        replace(session, judgements=counted.judgements)
        for person in by_person(with_copies)
        for copies, counted in zip(person, _as_one_person(person), strict=True)
        if any(copy is session for copy in copies)
    )


def _as_one_person(sessions: Sequence[Copies]) -> Iterator[Session]:
    """Yield the sessions that count, in one home, with the judgements from all of their folders.

    A session's judgement holds whichever copy it was logged beside, and a person's in every booth.
    """
    home = sessions[0][0].person_folder
    of_person = [
        [judgement for judgement in copy.judgements if judgement.session is None]
        for copies in sessions
        for copy in copies
    ]
    for copies in sessions:
        # An export has no start time to tell by.
        starts = [start_of(copy.manifest) for copy in copies if copy.manifest.started]
        logs = merged(*(copy.judgements for copy in copies), *of_person)
        judgements = tuple(judgement for judgement in logs if not judgement.is_about_others(starts))
        yield replace(copies[0], judgements=judgements, home=home)


def _as_copy(shorter: Session, longer: Session) -> SessionCopy | None:
    """Return the shorter session as a copy of the longer, or None if it is another session.

    A copy has the same trials as far as it goes, or until one of the two was resumed. The start
    time cannot decide, since an export has none. Where it does agree, the keys are enough: a
    spreadsheet may have rounded the numbers in one log.
    """
    started = shorter.manifest.started
    began_together = bool(started) and started == longer.manifest.started
    if not shorter.records and not _is_same_beginning(shorter, longer):
        return None
    for shared, (record, other) in enumerate(zip(shorter.records, longer.records, strict=False)):
        has_same_key = (record.key, record.sitting) == (other.key, other.sitting)
        if record == other or (began_together and has_same_key):
            continue
        if max(record.sitting, other.sitting) > 1 and (shared or began_together):
            return SessionCopy(shorter.origin, longer.origin, len(shorter.records) - shared)
        return None
    return SessionCopy(shorter.origin, longer.origin, 0)


def _is_same_beginning(empty: Session, other: Session) -> bool:
    """Tell a copy that was made before the first trial from another booth's false start."""
    if not (empty.manifest.started and other.manifest.started):
        return not other.records
    first, second = (
        [event for event in session.events if event.sitting == 1] for session in (empty, other)
    )
    is_alike = all(ours == theirs for ours, theirs in zip(first, second, strict=False))
    return is_alike and empty.manifest.model_dump() == other.manifest.model_dump()


def without_simulated(sessions: Sequence[Session]) -> tuple[Sequence[Session], list[Message]]:
    """Return the real sessions if there are any, with a warning if simulated ones are left out."""
    real = [session for session in sessions if not session.manifest.simulated]
    if len(real) in (0, len(sessions)):
        return sessions, []
    count = len(sessions) - len(real)
    warning = f"Simulated sessions ({count}) are left out, because there are real ones."
    return real, [Message("simulated_left_out", warning, sessions=count)]


def by_person(sessions: Sequence[Copies]) -> list[list[Copies]]:
    """Return each person's sessions. An ID is one person's, unless its folders disagree."""
    by_id: dict[tuple[str, bool], list[Copies]] = defaultdict(list)
    for copies in sessions:
        by_id[copies[0].manifest.participant, copies[0].manifest.simulated].append(copies)
    return [person for of_id in by_id.values() for person in _people(_by_folder(of_id))]


def _by_folder(sessions: Sequence[Copies]) -> list[list[Copies]]:
    """Return the sessions of each folder. Folders that hold copies of one session count as one."""
    groups: list[list[Copies]] = []
    for copies in sessions:
        homes = _homes([copies])
        joined = [member for group in groups if homes & _homes(group) for member in group]
        groups = [*(group for group in groups if not homes & _homes(group)), [*joined, copies]]
    return groups


def _people(folders: list[list[Copies]]) -> list[list[Copies]]:
    """Join the folders as one person's visits, unless two have a session of the same number."""
    # A folder with nothing but false starts says nothing about who sat in the others.
    apart = [
        folder
        for folder in folders
        if not any(copies[0].records for copies in folder)
        and any(_begun(folder) & _begun(other) for other in folders if other is not folder)
    ]
    rest = [folder for folder in folders if not any(folder is set_apart for set_apart in apart)]
    if not rest or any(_begun(first) & _begun(other) for first, other in combinations(rest, 2)):
        return folders
    return [[copies for folder in rest for copies in folder], *apart]


def _homes(sessions: Sequence[Copies]) -> set[Path]:
    return {copy.person_folder for copies in sessions for copy in copies}


def _begun(sessions: Sequence[Copies]) -> set[int]:
    """Return the numbers of the sessions."""
    return {copies[0].manifest.session for copies in sessions}


def manifests_by_id(folders: Iterable[SessionFolder]) -> dict[str, dict[SessionFolder, Manifest]]:
    """Return each ID's sessions, leaving out any whose manifest cannot be read."""
    by_id: dict[str, dict[SessionFolder, Manifest]] = {}
    for folder in folders:
        with suppress(TwigsnapError, OSError):
            manifest = read_manifest(folder)
            by_id.setdefault(manifest.participant, {})[folder] = manifest
    return by_id


def people_among(manifests: dict[SessionFolder, Manifest]) -> list[list[Copies]]:
    """Return each person's sessions, told apart as the analysis tells them."""
    with_copies, _ = gather_copies(starmap(_load, manifests.items()))
    return by_person(with_copies)


def _load(folder: SessionFolder, manifest: Manifest) -> Session:
    """Load a session. One whose log is damaged is still somebody's, and comes without trials."""
    events: list[Event] = []
    with suppress(TwigsnapError, OSError):
        events = read_events(folder)
        return read_session(fullest_version(folder.trials), manifest, events, folder.path)
    return Session(folder.path, manifest, TrialLog.of((), manifest), tuple(events), {})
