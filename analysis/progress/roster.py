"""Who has run, which counterbalancing cells they fill, and what each is owed."""

import datetime
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from analysis.importers.list_files import lists_by_session
from analysis.importers.participant_list import with_groups
from analysis.importers.sessions.answers import answers_by_person, question_warnings
from analysis.importers.sessions.counting import load_once_each, without_simulated
from analysis.importers.sessions.loading import Session, load_session
from analysis.importers.sessions.to_tables import experimenter_notes
from analysis.io.private_paths import PathShortener, without_values
from analysis.io.writing import unused_name
from analysis.progress.enrolling import Places, Request
from analysis.progress.quality import JudgedSession, judge
from experiment.errors import TwigsnapError
from experiment.protocol.bonus import bonus_amount
from experiment.protocol.loading import Materials, Recording
from experiment.run.enrolment import Enrolment
from experiment.run.visit_order import due_date, due_visit, visit_warnings
from experiment.session.form_answers import unanswered
from experiment.session.judgements import standing_exclusions
from experiment.session.layout import (
    MANIFEST_NAME,
    SessionFolder,
    logs_without_manifest,
    sessions_in,
)
from experiment.session.retired_ids import RetiredIds
from experiment.session.walking import walk
from experiment.session.writer import is_running

STATUS_COLUMNS = (
    *("participant", "session", "cell", "state", "trials", "planned_trials"),
    *("points", "bonus", "currency", "simulated", "remarks"),
)
UNFINISHED = "unfinished"


class DueVisit(NamedTuple):
    participant: str
    visit: str
    when: str


@dataclass(frozen=True)
class Roster:
    entries: tuple[JudgedSession, ...]
    problems: tuple[str, ...]
    """Copies, shared IDs and unread sessions. None of them keeps the next person waiting."""
    unread: tuple[tuple[Path, str], ...] = ()
    """The folder of each session that could not be read or trusted, and why."""
    data: Path = Path()
    retired: RetiredIds = field(default_factory=RetiredIds)

    @classmethod
    def read(cls, data: Path) -> "Roster":
        walked = walk(data)
        found = load_once_each((e.path, partial(load_session, e)) for e in sessions_in(walked))
        found.unread += [
            (log.parent, f"{log.parent} has lost its {MANIFEST_NAME}. Restore it from a backup.")
            for log in logs_without_manifest(walked)
            if all(log.parent != path for path, _ in found.unread)
        ]
        # Simulated sessions, such as the example, say nothing of a real study's progress.
        sessions, problems = _regrouped(without_simulated(found.sessions)[0], data)
        entries = tuple(
            JudgedSession(each, judge(each), is_running(SessionFolder(each.origin)))
            for each in sessions
        )
        problems += [
            f"{copy.origin} is a copy of {copy.counted}, and is not counted.{copy.caution}"
            for copy in found.copies
        ]
        problems += [
            f"A session could not be read, and is not counted. {why}" for _, why in found.unread
        ]
        problems += [*_shared_ids(entries), *walked.problems]
        return cls(entries, tuple(problems), tuple(found.unread), data, RetiredIds.of(walked))

    def of_people(self) -> "Roster":
        """Those who sat in a booth."""
        own = (e for e in self.entries if not (e.manifest.simulated or e.manifest.in_browser))
        return replace(self, entries=tuple(own))

    def cell_counts(self, materials: Materials, group: str | None = None) -> dict[str, int]:
        """How many usable people each cell of this protocol has: a booth's, if there are any."""
        return Places(self.of_people().entries or self.entries, materials).cell_counts(group)

    def enrol(
        self, materials: Materials, participant: str, session: int | None, **asked: Any
    ) -> Enrolment:
        """`asked` are the other fields of a `Request`."""
        return Places(self.entries, materials).enrol(Request(participant, session, **asked))

    def enrolment_warnings(self, materials: Materials, enrolment: Enrolment) -> list[str]:
        who, warnings = enrolment.participant, self.protocol_warnings(materials)
        if reason := self._excluded_people().get(who):
            warnings.append(f"{who} is excluded (“{reason}”), and this session will be too.")
        if who in self.retired and all(e.manifest.participant != who for e in self.entries):
            warnings.append(f"{who} was the ID of someone who withdrew. Give a newcomer another.")
        if enrolment.visit is not None:
            own = Places(self.entries, materials).attendance(who)
            warnings += visit_warnings(materials.protocol, who, enrolment.visit, own)
        return [] if enrolment.pilot else warnings

    def due_visits(self, materials: Materials) -> list[DueVisit]:
        protocol, places, found = materials.protocol, Places(self.entries, materials), []
        busy = {e.manifest.participant for e in self.entries if e.is_running}
        busy |= self._excluded_people().keys()
        for who in dict.fromkeys(e.manifest.participant for e in places.sample if protocol.visits):
            own = places.attendance(who)
            if who not in busy and (visit := due_visit(protocol, own)):
                date, when = due_date(visit, own), ""
                if any(each.visit == visit.name for each in own):
                    when = UNFINISHED
                elif date is not None:
                    when = f"{'from' if date > datetime.date.today() else 'since'} {date}"
                found.append(DueVisit(who, visit.name, when))
        return found

    def due(self, materials: Materials) -> dict[str, list[str]]:
        """For each visit in order, who is due for it, and from when."""
        due: dict[str, list[str]] = {name: [] for name in materials.protocol.visit_names}
        for who, visit, when in self.due_visits(materials):
            due[visit].append(f"{who} ({when})" if when else who)
        return {name: people for name, people in due.items() if people}

    def next_id(self, pilot: bool = False) -> str:
        """The latest ID, counted on to the first that is free and was nobody's who withdrew."""
        latest = sorted(self.entries, key=lambda each: each.manifest.started, reverse=True)
        ids = (e.manifest.participant for e in latest if e.manifest.pilot == pilot)
        numbered = (re.fullmatch(r"(.*?)([0-9]+)", each) for each in ids)
        last = next(filter(None, numbered), None)
        stem, digits = last.groups() if last else ("pilot", "0") if pilot else ("", "000")
        taken = {e.manifest.participant.lower() for e in latest}
        taken |= {path.parent.name.removeprefix("sub-").lower() for path, _ in self.unread}
        offers = (f"{stem}{number:0{len(digits)}d}" for number in count(int(digits) + 1))
        return next(e for e in offers if e.lower() not in taken and e not in self.retired)

    def latest_design(self) -> Materials | None:
        """The last session's protocol, if it has groups or visits, or is a class's."""
        last = max(self.entries, key=lambda each: each.manifest.started, default=None)
        stored = last and last.manifest
        if not stored or not (stored.group or stored.visit or stored.in_browser):
            return None
        hashes = {role: Recording(Path(), sha256) for role, sha256 in stored.recordings.items()}
        return Materials(stored.protocol, stored.screen_texts, "the latest protocol", hashes)

    def table(self, with_notes: bool = True) -> pd.DataFrame:
        """One row a session. Everyone is owed their bonus, finished or not, excluded or not."""
        rows, usable = [], {e.manifest.participant for e in self.entries if e.holds_a_place}
        for entry in self.entries:
            manifest, points = entry.manifest, entry.session.points
            rule = manifest.protocol.bonus
            is_stand_in = manifest.replaces and manifest.replaces not in usable
            remarks = [*_remarks(entry), f"Replaces {manifest.replaces}." if is_stand_in else ""]
            remarks += experimenter_notes(entry.session) if with_notes else ()
            rows.append(
                (
                    *(manifest.participant, manifest.session, manifest.cell, entry.state),
                    *(len(entry.session.records), manifest.planned_trials, points),
                    *(float(bonus_amount(points, rule)), rule.currency),
                    *(manifest.simulated, " ".join(filter(None, remarks))),
                )
            )
        table = pd.DataFrame(rows, columns=list(STATUS_COLUMNS))
        groups = [each.session.protocol_group or "" for each in self.entries]
        visits = [each.manifest.visit or "" for each in self.entries]
        for name, values in {"group": groups, "visit": visits}.items():
            if any(values):
                table[name] = values
        return table

    def answer_table(self) -> pd.DataFrame:
        """One row a person, with the private answers and the free text too."""
        people = answers_by_person(self._answering, with_withheld=True)
        rows = [
            {"participant": who.id, **{unused_name(k, ["participant"]): v for k, v in own.items()}}
            for who, own in people.items()
        ]
        return pd.DataFrame(rows or {"participant": []}, dtype=object)

    def answer_warnings(self) -> list[str]:
        """Return a warning for each name that stands for two different questions."""
        return list(question_warnings(self._answering, with_withheld=True))

    @property
    def _answering(self) -> list[Session]:
        return [replace(e.session, breaks_rules=e.verdict.excluded) for e in self.entries]

    def table_with_unread(self) -> pd.DataFrame:
        """Return the table for a file, with no note and none of this computer's folders.

        A file outlives the warnings, and nobody may drop off the list of bonuses.
        """
        paths = [path for path, _ in self.unread]
        shorten = PathShortener([self.data], paths, walk(self.data).folders if paths else ())
        unread = [
            {
                "participant": path.parent.name.removeprefix("sub-"),
                "state": "unread",
                "remarks": without_values(shorten(why)),
            }
            for path, why in self.unread
        ]
        table = self.table(with_notes=False)
        return pd.DataFrame(
            [*table.to_dict("records"), *unread], columns=table.columns, dtype=object
        )

    def protocol_warnings(self, materials: Materials) -> list[str]:
        sample = Places(self.entries, materials).sample
        others = sum(not e.manifest.pilot for e in self.entries) - len(sample)
        warning = (
            f"Earlier sessions ({others}) ran under another protocol than {materials.origin}. They "
            "fill none of its cells, and will not be pooled with it."
        )
        return [warning] if others else []

    def _excluded_people(self) -> dict[str, str]:
        """Return why each ID was excluded as a whole, unless a namesake is still in."""
        reasons = [
            (each.manifest.participant, standing_exclusions(each.session.judgements).get(None))
            for each in self.entries
        ]
        still_in = {who for who, reason in reasons if not reason}
        return {who: reason for who, reason in reasons if reason and who not in still_in}


def _regrouped(sessions: Sequence[Session], data: Path) -> tuple[Sequence[Session], list[str]]:
    """With the groups as the lab's list corrects them, or else with why it could not be read."""
    try:
        lists = lists_by_session((e.origin for e in sessions if e.manifest.group), data)
        return with_groups(sessions, lists), []
    except (TwigsnapError, OSError) as error:
        return sessions, [f"The list of participants is not used. {error}"]


def _remarks(entry: JudgedSession) -> Iterator[str]:
    session, stored = entry.session, entry.manifest
    if not entry.is_running:
        yield from (entry.verdict.reasons, *entry.verdict.notes)
        if session.is_finished and unanswered(stored, session.events, stored.protocol.debrief):
            yield "The closing questions are unanswered: --resume asks them."
    yield from session.caveats


def _shared_ids(entries: Iterable[JudgedSession]) -> Iterator[str]:
    """Two booths can each give out the same ID."""
    first: dict[tuple[str, int], JudgedSession] = {}
    for entry in entries:
        other = first.setdefault((entry.manifest.participant, entry.manifest.session), entry)
        if other is not entry:
            yield (
                f"{other.session.origin} and {entry.session.origin} are different sessions with "
                "one ID and number, and count as one person in the cells. If they are two "
                "people's, give one another ID with twigsnap rename and their booth's --data."
            )
