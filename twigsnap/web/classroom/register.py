"""What the data folder keeps of a class: its links, its students' names and their sessions."""

import datetime
import hashlib
import secrets
import threading
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel, Field, ValidationError

from analysis.importers.sessions.loading import load_session
from analysis.progress.enrolling import Places, Request
from analysis.progress.quality import JudgedSession
from analysis.progress.roster import Roster
from analysis.study.exclusions import Verdict
from analysis.study.session_verdicts import judge
from experiment import disk
from experiment.errors import Message, Remedy, TwigsnapError
from experiment.protocol.loading import Materials, protocol_hash
from experiment.protocol.pooling import stored_pooling_key
from experiment.run.enrolment import new_manifest
from experiment.run.visit_order import due_date, due_visit
from experiment.session.layout import SessionFolder
from experiment.session.writer import create_session
from twigsnap.web.server import new_key

_FIRST_NAMES = """
Amber Autumn Brave Breezy Bright Calm Cedar Clever Cloudy Coral Dawn Dusk Eager Frosty Gentle Golden
Hazel Indigo Jade Jolly Keen Kind Lucky Maple Merry Misty Nimble Olive Silver Sunny Swift Violet
"""
_SECOND_NAMES = """
Badger Bison Crane Cricket Curlew Deer Dove Eagle Egret Elk Falcon Finch Gecko Hare Hawk Heron
Ibis Koala Lark Lynx Marten Moth Newt Otter Owl Plover Puffin Quail Raven Robin Seal Wren
"""
# No letter that a reader of the projector could take for another.
_LETTERS = "abcdefghjkmnpqrstuvwxyz"


def new_name(taken: Iterable[str]) -> str:
    """Return a made-up name, which a student can find on the projector and which is their ID."""
    used = {name.lower() for name in taken}
    names = (first + second for first in _FIRST_NAMES.split() for second in _SECOND_NAMES.split())
    if not (free := [name for name in names if name.lower() not in used]):
        raise TwigsnapError(
            "no_names_left",
            "This data folder has used up the names.",
            Remedy("command_line", "Give another with --data."),
        )
    return secrets.choice(free)


class _Kept(BaseModel):
    class_key: str = Field(
        default_factory=lambda: "".join(secrets.choice(_LETTERS) for _ in range(8)), min_length=8
    )
    teacher_key: str = Field(default_factory=new_key, min_length=16)
    seed: int = Field(default_factory=lambda: secrets.randbits(48))
    """It is not the protocol's, from which a student could work out their own schedule."""
    port: int = 0
    host: str = ""
    """The digest of this computer's address, when the first student joined."""
    is_shared: bool = False
    is_closed: bool = False
    names: dict[str, str] = Field(default_factory=dict)
    """Each student's name, keyed by the digest of their browser's key."""


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def lesson_path(data: Path, protocol_hash: str) -> Path:
    return data / ".classroom" / f"{protocol_hash[:12]}.json"


class Lesson:
    """What is kept so that a restart has the same links, and knows its students.

    A data folder has one for each protocol, and only one classroom can hold it.
    """

    def __init__(self, data: Path, protocol_hash: str) -> None:
        self._path = lesson_path(data, protocol_hash)
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._saving = threading.Lock()
        self._hold = FileLock(self._path.with_suffix(".lock"), thread_local=False)
        try:
            self._hold.acquire(blocking=False)
        except Timeout as error:
            raise TwigsnapError(
                "classroom_open",
                f"Another classroom is open on {data}. Close it.",
                Remedy("command_line", "Or give another --data."),
            ) from error
        try:
            content = self._path.read_bytes() if self._path.exists() else b"{}"
            self.kept = _Kept.model_validate_json(content)
        except ValidationError as error:
            self.close()
            raise TwigsnapError(
                "damaged_lesson",
                f"{self._path} is damaged. Move it aside to get new links. The sessions stay, but "
                "unfinished ones cannot go on.",
            ) from error

    def change(self, **values: object) -> None:
        """Set some of the kept values, and save them."""
        with self._saving:
            changed = self.kept.model_copy(update=values)
            disk.replace(self._path, changed.model_dump_json(indent=1).encode())
            self.kept = changed

    def close(self) -> None:
        self._hold.release()


class Register:
    """The class's sessions, which are this protocol's in a browser.

    An unfinished one keeps its place.
    """

    def __init__(self, materials: Materials, data: Path) -> None:
        self.materials, self.data = materials, data
        roster, own_key = Roster.read(data), materials.pooling_key
        self.warnings = [*roster.problems]
        self.one_at_a_time = threading.RLock()
        """All long work holds it, so that a rush of newcomers delays nobody's next trial."""
        self._entries: dict[Path, JudgedSession] = {}
        for entry in roster.entries:
            if entry.manifest.in_browser and stored_pooling_key(entry.manifest) == own_key:
                self._keep(entry)
        self.lesson = Lesson(data, self._lesson_hash())
        real = sum(not entry.manifest.simulated for entry in roster.entries)
        if others := real - len(self._entries):
            problem = (
                f"{data} has sessions ({others}) from a booth or of another protocol. They are not "
                "part of this class."
            )
            go_on = "To go on with an earlier class, give its --preset or --config."
            self.warnings.append(
                Message("other_sessions", problem, Remedy("command_line", go_on), sessions=others)
            )

    def _lesson_hash(self) -> str:
        """Return the hash that the class began under, so that its links outlast a changed rule."""
        current = protocol_hash(self.materials.protocol, self.materials.recording_hashes)
        stored = (entry.manifest.protocol_hash for entry in self._entries.values())
        with_lesson = [sha256 for sha256 in stored if lesson_path(self.data, sha256).exists()]
        return current if current in with_lesson else next(iter(with_lesson), current)

    @property
    def folders(self) -> list[Path]:
        return list(self._entries)

    def sessions_of(self, name: str) -> list[JudgedSession]:
        theirs = (entry for entry in list(self._entries.values()) if entry.participant == name)
        return sorted(theirs, key=lambda entry: entry.manifest.session)

    def next_visit(self, name: str) -> tuple[str, datetime.date | None] | None:
        """Return the next visit, and its earliest date if that is still ahead."""
        protocol, sessions = self.materials.protocol, self.sessions_of(name)
        if not (protocol.visits and sessions and sessions[-1].session.is_finished):
            return None
        attendance = Places(sessions, self.materials).attendance(name)
        if (visit := due_visit(protocol, attendance)) is None:
            return None
        date = due_date(visit, attendance)
        return visit.name, date if date and date > datetime.date.today() else None

    def begin(
        self, name: str, key_digest: str, group: str | None, visit: str | None
    ) -> SessionFolder:
        """Create a student's session, once they have given any consent."""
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
        """Judge a session whose sitting has ended."""
        with self.one_at_a_time:
            self._keep(JudgedSession(session := load_session(folder), judge(session)))

    def _keep(self, entry: JudgedSession) -> None:
        self._entries[entry.session.origin] = replace(entry, is_running=entry.has_more_to_sit)
