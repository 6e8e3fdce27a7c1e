"""Who has run, which counterbalancing cells they fill, and what each is owed."""

import datetime
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from analysis.importers.lab_list.files import lists_by_session
from analysis.importers.lab_list.merging import with_groups
from analysis.importers.sessions.answers import answers_by_person, question_warnings
from analysis.importers.sessions.counting import load_once_each, without_simulated
from analysis.importers.sessions.loading import Session, load_session
from analysis.importers.sessions.to_tables import experimenter_notes
from analysis.io.private_paths import PathShortener, without_values
from analysis.io.writing import table_bytes, unused_name
from analysis.progress.enrolling import Places, Request
from analysis.progress.quality import JudgedSession
from analysis.study.session_verdicts import judge
from experiment.errors import Message, Remedy, TwigsnapError, explained
from experiment.outputs import write_file
from experiment.protocol.loading import Materials, Recording
from experiment.run.enrolment import Enrolment
from experiment.run.visit_order import due_date, due_visit, visit_warnings
from experiment.session.amendment import Amendment, RetiredIds, unfinished_amendment
from experiment.session.judgements import standing_exclusions
from experiment.session.layout import (
    MANIFEST_NAME,
    SessionFolder,
    logs_without_manifest,
    sessions_in,
)
from experiment.session.reader import read_manifest
from experiment.session.walking import walk
from experiment.session.writer import is_running

STATUS_COLUMNS = (
    *("participant", "session", "cell", "state", "trials", "planned_trials"),
    *("points", "bonus", "currency", "simulated", "remarks"),
)


class DueVisit(NamedTuple):
    """The visit that a person is to sit next."""

    participant: str
    visit: str
    is_begun: bool
    earliest: datetime.date | None

    @property
    def when(self) -> str:
        """Return a few words on when it is due, or none if it can be sat at any time."""
        if self.is_begun:
            return "unfinished"
        if self.earliest is None:
            return ""
        return f"{'from' if self.earliest > datetime.date.today() else 'since'} {self.earliest}"


class Payee(NamedTuple):
    """A person who is owed a bonus in one currency."""

    participant: str
    booth: str
    """Their booth's folder if someone else has the same ID, and otherwise empty."""
    currency: str


@dataclass(frozen=True)
class Roster:
    """Every session in a data folder, counted once and judged."""

    entries: tuple[JudgedSession, ...]
    problems: tuple[Message, ...]
    """Copies, shared IDs and unread sessions. None of them keeps the next person waiting."""
    unread: tuple[tuple[Path, Message], ...] = ()
    """The folder of each session that could not be read or trusted, and why."""
    data: Path = Path()
    retired: RetiredIds = field(default_factory=RetiredIds)

    @classmethod
    def read(cls, data: Path) -> "Roster":
        walked = walk(data)
        loaded = load_once_each(
            (folder.path, partial(load_session, folder)) for folder in sessions_in(walked)
        )
        unread = dict(loaded.unread)
        for log in logs_without_manifest(walked):
            lost = f"{log.parent} has lost its {MANIFEST_NAME}. Restore it from a backup."
            unread.setdefault(log.parent, Message("lost_manifest", lost))
        # Simulated sessions, such as the example, say nothing of a real study's progress.
        sessions, problems = _regrouped(without_simulated(loaded.sessions)[0], data)
        entries = tuple(
            JudgedSession(session, judge(session), is_running(SessionFolder(session.origin)))
            for session in sessions
        )
        for copy in loaded.copies:
            text = f"{copy.origin} is a copy of {copy.counted}, and is not counted.{copy.caution}"
            problems.append(Message("copied_session", text, folder=str(copy.origin)))
        for path, why in unread.items():
            text = f"A session could not be read, and is not counted. {why.problem}"
            facts = {"folder": str(path), "cause": why.kind}
            problems.append(Message("unread_session", text, *why.remedies, **facts))
        problems += [*_shared_ids(entries), *walked.problems]
        return cls(entries, tuple(problems), tuple(unread.items()), data, RetiredIds.of(walked))

    def of_people(self) -> "Roster":
        """Return the roster of those who sat in a booth."""
        return replace(self, entries=tuple(entry for entry in self.entries if entry.is_of_booth))

    @property
    def ids(self) -> set[str]:
        """Return every ID in use, including those of sessions that could not be read."""
        unread = {_id_of_folder(path) for path, _ in self.unread}
        return unread | {entry.participant for entry in self.entries}

    def booths_of_namesakes(self) -> dict[Path, str]:
        """Return the booth's folder of each session whose ID two people have."""
        homes: dict[str, set[Path]] = {}
        for entry in self.entries:
            homes.setdefault(entry.participant, set()).add(entry.session.person_folder)
        shared = (entry.session for entry in self.entries if len(homes[entry.participant]) > 1)
        return {session.origin: str(session.origin.parent.parent) for session in shared}

    def resumes_here(self, entry: JudgedSession) -> bool:
        """Tell whether resuming its ID and number in this data folder would go on with it.

        For a session in another booth's folder, that would find nothing, or a namesake's session.
        """
        wanted = entry.manifest
        if entry.can_resume:
            with suppress(TwigsnapError, OSError):
                here = read_manifest(SessionFolder.of(self.data, entry.participant, wanted.session))
                return (here.started, here.seed) == (wanted.started, wanted.seed)
        return False

    def unfinished_amendments(self) -> list[Amendment]:
        """Return the withdrawals and changes of ID that were cut short within this folder."""
        marks = filter(None, (unfinished_amendment(SessionFolder(path)) for path, _ in self.unread))
        within = (mark for mark in marks if mark.data.is_relative_to(self.data))
        return sorted({Amendment(mark.command, mark.data) for mark in within})

    # Who is next.

    def next_id(self, pilot: bool = False) -> str:
        """Count on from the latest ID, to the first that is free and was nobody's who withdrew."""
        latest = sorted(self.entries, key=lambda entry: entry.manifest.started, reverse=True)
        names = (entry.participant for entry in latest if entry.manifest.pilot == pilot)
        numbered = (re.fullmatch(r"(.*?)([0-9]+)", name) for name in names)
        if last := next(filter(None, numbered), None):
            stem, digits = last.groups()
        else:
            stem, digits = ("pilot", "0") if pilot else ("", "000")
        taken = {name.lower() for name in self.ids}
        offers = (f"{stem}{number:0{len(digits)}d}" for number in count(int(digits) + 1))
        return next(name for name in offers if not (name.lower() in taken or name in self.retired))

    def cell_counts(self, materials: Materials, group: str | None = None) -> dict[str, int]:
        """Return how many usable people each cell has. Any who sat in a booth count alone."""
        return Places(self.of_people().entries or self.entries, materials).cell_counts(group)

    def enrol(
        self, materials: Materials, participant: str, session: int | None, **asked: Any
    ) -> Enrolment:
        """Return what the person's next sitting gets. `asked` are other fields of a `Request`."""
        return Places(self.entries, materials).enrol(Request(participant, session, **asked))

    def enrolment_warnings(self, materials: Materials, enrolment: Enrolment) -> list[Message]:
        """Return what the experimenter should know before this sitting begins."""
        if enrolment.pilot:
            return []
        who, warnings = enrolment.participant, self.protocol_warnings(materials)
        if reason := self._excluded_people().get(who):
            excluded = f"{who} is excluded (“{reason}”), and this session will be too."
            warnings.append(Message("excluded_person", excluded, participant=who))
        if who in self.retired and all(entry.participant != who for entry in self.entries):
            retired = f"{who} was the ID of someone who withdrew. Give a newcomer another."
            warnings.append(Message("retired_id", retired, participant=who))
        if enrolment.visit is not None:
            attended = Places(self.entries, materials).attendance(who)
            warnings += visit_warnings(materials.protocol, who, enrolment.visit, attended)
        return warnings

    def protocol_warnings(self, materials: Materials) -> list[Message]:
        """Return a warning if earlier sessions will not pool with this protocol's."""
        sample = Places(self.entries, materials).sample
        others = sum(not entry.manifest.pilot for entry in self.entries) - len(sample)
        problem = (
            f"Earlier sessions ({others}) ran under another protocol than {materials.origin}. They "
            "fill none of its cells, and will not be pooled with it."
        )
        return [Message("other_protocol", problem, sessions=others)] if others else []

    def due_visits(self, materials: Materials) -> list[DueVisit]:
        """Return each person's next visit, unless they are running or excluded."""
        if not (protocol := materials.protocol).visits:
            return []
        places, due = Places(self.entries, materials), []
        passed_over = {entry.participant for entry in self.entries if entry.is_running}
        passed_over |= self._excluded_people().keys()
        for who in dict.fromkeys(entry.participant for entry in places.sample):
            attended = places.attendance(who)
            if who not in passed_over and (visit := due_visit(protocol, attended)):
                is_begun = any(sat.visit == visit.name for sat in attended)
                due.append(DueVisit(who, visit.name, is_begun, due_date(visit, attended)))
        return due

    def latest_design(self) -> Materials | None:
        """Return the last session's protocol, if it has groups or visits, or is a class's."""
        last = max(self.entries, key=lambda entry: entry.manifest.started, default=None)
        stored = last and last.manifest
        if not stored or not (stored.group or stored.visit or stored.in_browser):
            return None
        hashes = {role: Recording(Path(), sha256) for role, sha256 in stored.recordings.items()}
        return Materials(stored.protocol, stored.screen_texts, "the latest protocol", hashes)

    def _excluded_people(self) -> dict[str, str]:
        """Return why each ID was excluded as a whole, unless a namesake is still in."""
        reasons = [
            (entry.participant, standing_exclusions(entry.session.judgements).get(None))
            for entry in self.entries
        ]
        still_in = {who for who, reason in reasons if not reason}
        return {who: reason for who, reason in reasons if reason and who not in still_in}

    # Tables. Everyone is owed their bonus, finished or not, excluded or not.

    def table(self, with_notes: bool = True) -> pd.DataFrame:
        """Return the status table, with one row a session."""
        rows = [
            (
                entry.participant,
                entry.manifest.session,
                entry.manifest.cell,
                entry.state,
                len(entry.session.records),
                entry.manifest.planned_trials,
                entry.session.points,
                float(entry.bonus),
                entry.manifest.protocol.bonus.currency,
                entry.manifest.simulated,
                " ".join(remarks),
            )
            for entry, remarks in zip(self.entries, self.remarks(with_notes), strict=True)
        ]
        table = pd.DataFrame(rows, columns=list(STATUS_COLUMNS))
        groups = [entry.session.protocol_group or "" for entry in self.entries]
        visits = [entry.manifest.visit or "" for entry in self.entries]
        for name, values in {"group": groups, "visit": visits}.items():
            if any(values):
                table[name] = values
        return table

    def remarks(self, with_notes: bool = True) -> list[list[str]]:
        """Return the sentences of each entry's remarks. Those with a remedy are `Message`s."""
        usable = {entry.participant for entry in self.entries if entry.holds_a_place}
        remarks = (self._remarks(entry, usable, with_notes) for entry in self.entries)
        return [list(filter(None, sentences)) for sentences in remarks]

    def _remarks(self, entry: JudgedSession, usable: set[str], with_notes: bool) -> Iterator[str]:
        session, manifest = entry.session, entry.manifest
        if not entry.is_running:
            yield from (entry.verdict.reasons, *entry.verdict.notes)
            if session.is_finished and entry.has_closing_questions_left:
                which = {"participant": entry.participant, "session": manifest.session}
                ask = Remedy(
                    "resume", "--resume asks them.", which if self.resumes_here(entry) else {}
                )
                yield Message(
                    "closing_questions_left", "The closing questions are unanswered.", ask
                )
        yield from session.caveats
        if manifest.replaces and manifest.replaces not in usable:
            yield f"Replaces {manifest.replaces}."
        if with_notes:
            yield from experimenter_notes(session)

    def table_with_unread(self) -> pd.DataFrame:
        """Return the table for a file, with no note and none of this computer's folders.

        A file outlives the warnings, and nobody may drop off the list of bonuses.
        """
        paths = [path for path, _ in self.unread]
        shorten = PathShortener([self.data], paths, walk(self.data).folders if paths else ())
        unread = [
            {
                "participant": _id_of_folder(path),
                "state": "unread",
                "remarks": without_values(shorten(why)),
            }
            for path, why in self.unread
        ]
        table = self.table(with_notes=False)
        return pd.DataFrame(
            [*table.to_dict("records"), *unread], columns=table.columns, dtype=object
        )

    def owed(self) -> dict[Payee, Decimal]:
        """Return each real person's bonus, summed over their sessions."""
        booths, owed = self.booths_of_namesakes(), dict[Payee, Decimal]()
        for entry in self.entries:
            if not entry.manifest.simulated:
                booth, rule = booths.get(entry.session.origin, ""), entry.manifest.protocol.bonus
                payee = Payee(entry.participant, booth, rule.currency)
                owed[payee] = owed.get(payee, 0) + entry.bonus
        return owed

    def answer_table(self) -> pd.DataFrame:
        """Return one row a person, with the private answers and the free text too."""
        rows = [
            {"participant": who.id}
            | {unused_name(name, ["participant"]): answer for name, answer in answers.items()}
            for who, answers in answers_by_person(self._answering, with_withheld=True).items()
        ]
        return pd.DataFrame(rows or {"participant": []}, dtype=object)

    def answer_warnings(self) -> list[Message]:
        """Return a warning for each name that stands for two different questions."""
        return list(question_warnings(self._answering, with_withheld=True))

    @property
    def _answering(self) -> list[Session]:
        return [
            replace(entry.session, breaks_rules=entry.verdict.excluded) for entry in self.entries
        ]


def require_data_folder(data: Path) -> None:
    if not data.is_dir():
        check = Remedy("command_line", "Check the name given to --data.")
        raise TwigsnapError("no_data_folder", f"There is no folder {data}.", check)


def write_status(table: pd.DataFrame, path: Path, flag: str = "--csv") -> None:
    """Write one of the roster's tables for a spreadsheet. `flag` is the one that named the path."""
    if SessionFolder(path.parent).manifest.exists():
        raise TwigsnapError(
            "inside_session",
            f"{path} is inside a session's folder.",
            Remedy("command_line", f"Give {flag} another place."),
        )
    write_file(path, table_bytes(table), "status", flag)


def _id_of_folder(session_folder: Path) -> str:
    return session_folder.parent.name.removeprefix("sub-")


def _regrouped(sessions: Sequence[Session], data: Path) -> tuple[Sequence[Session], list[Message]]:
    """Return the sessions with their groups as the lab's list corrects them, and any warning."""
    try:
        grouped = (session.origin for session in sessions if session.manifest.group)
        return with_groups(sessions, lists_by_session(grouped, data)), []
    except (TwigsnapError, OSError) as error:
        why = explained(error)
        problem = f"The list of participants is not used. {why.problem}"
        return sessions, [Message("list_not_used", problem, *why.remedies, cause=why.kind)]


def _shared_ids(entries: Iterable[JudgedSession]) -> Iterator[Message]:
    """Yield a warning for each ID and session number that two booths have both given out."""
    first: dict[tuple[str, int], JudgedSession] = {}
    for entry in entries:
        other = first.setdefault((entry.participant, entry.manifest.session), entry)
        if other is not entry:
            yield Message(
                "shared_id",
                f"{other.session.origin} and {entry.session.origin} are different sessions with "
                "one ID and number, and count as one person in the cells. If they are two "
                "people's, give one another ID.",
                Remedy("rename", "Use twigsnap rename, with their booth's --data."),
                participant=entry.participant,
            )
