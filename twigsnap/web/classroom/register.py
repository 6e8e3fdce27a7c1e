"""The class's sessions: who has which, and the cell and group that the next one gets."""

import datetime
import threading
from dataclasses import replace
from pathlib import Path

from analysis.importers.sessions.loading import load_session
from analysis.progress.enrolling import Places, Request
from analysis.progress.quality import JudgedSession, judge
from analysis.progress.roster import Roster
from analysis.study.exclusions import Verdict
from experiment.protocol.loading import Materials, protocol_hash
from experiment.protocol.pooling import stored_pooling_key
from experiment.run.enrolment import new_manifest
from experiment.run.visit_order import due_date, due_visit
from experiment.session.layout import SessionFolder
from experiment.session.writer import create_session
from twigsnap.web.classroom.lesson import Lesson, lesson_path


class Register:
    """The class is this protocol's browser sessions. An unfinished one keeps its place."""

    def __init__(self, materials: Materials, data: Path) -> None:
        self.materials, self.data = materials, data
        roster, own_key = Roster.read(data), materials.pooling_key
        self.warnings = [*roster.problems]
        self.one_at_a_time = threading.RLock()
        """Also for other long work, so that a rush of newcomers delays nobody's next trial."""
        self._entries: dict[Path, JudgedSession] = {}
        for each in roster.entries:
            if each.manifest.in_browser and stored_pooling_key(each.manifest) == own_key:
                self._keep(each)
        self.lesson = Lesson(data, self._lesson_hash())
        if others := sum(not e.manifest.simulated for e in roster.entries) - len(self._entries):
            self.warnings.append(
                f"{data} has sessions ({others}) from a booth or of another protocol. They are not "
                "part of this class. To go on with an earlier class, give its --preset or --config."
            )

    def _lesson_hash(self) -> str:
        """Return the hash that the class began under, so that its links outlast a changed rule."""
        current = protocol_hash(self.materials.protocol, self.materials.recording_hashes)
        stored = (each.manifest.protocol_hash for each in self._entries.values())
        current_first = sorted(stored, key=lambda each: each != current)
        return next((e for e in current_first if lesson_path(self.data, e).exists()), current)

    @property
    def folders(self) -> list[Path]:
        return list(self._entries)

    def sessions_of(self, name: str) -> list[JudgedSession]:
        own = (each for each in list(self._entries.values()) if each.manifest.participant == name)
        return sorted(own, key=lambda each: each.manifest.session)

    def next_visit(self, name: str) -> tuple[str, datetime.date | None] | None:
        """With the day from which it can be sat, unless that has come."""
        protocol, own = self.materials.protocol, self.sessions_of(name)
        if not (protocol.visits and own and own[-1].session.is_finished):
            return None
        attendance = Places(own, self.materials).attendance(name)
        if (visit := due_visit(protocol, attendance)) is None:
            return None
        date = due_date(visit, attendance)
        return visit.name, date if date and date > datetime.date.today() else None

    def begin(
        self, name: str, key_digest: str, group: str | None, visit: str | None
    ) -> SessionFolder:
        """After any consent."""
        asked = Request(
            name, seed=self.lesson.kept.seed, group=group, visit=visit, group_source="intake"
        )
        with self.one_at_a_time:
            places = Places(list(self._entries.values()), self.materials)
            enrolment = places.enrol(asked)
            enrolment = replace(enrolment, has_consented=bool(self.materials.protocol.consent))
            # First, so that no crash leaves a session that its student cannot get back to.
            self.lesson.change(names=self.lesson.kept.names | {key_digest: name})
            folder = SessionFolder.of(self.data, name, enrolment.session)
            manifest = new_manifest(self.materials, enrolment, in_browser=True)
            create_session(folder, manifest, self.materials.recording_paths)
            self._keep(JudgedSession(load_session(folder), Verdict((), ())))
        return folder

    def read_again(self, folder: SessionFolder) -> None:
        with self.one_at_a_time:
            self._keep(JudgedSession(session := load_session(folder), judge(session)))

    def _keep(self, entry: JudgedSession) -> None:
        self._entries[entry.session.origin] = replace(entry, is_running=entry.has_more_to_sit)
