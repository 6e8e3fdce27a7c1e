"""The one owner of a session's file names: `DATA/sub-ID/ses-NN/`."""

import re
from dataclasses import dataclass
from pathlib import Path

from experiment.errors import Remedy, TwigsnapError
from experiment.session.conflicts import conflicted_copies
from experiment.session.walking import Walk, walk

MANIFEST_NAME = "session.json"
TRIALS_NAME = "trials.csv"
JUDGEMENTS_NAME = "judgements.jsonl"
AMENDING_NAME = ".amending"
_EXAMPLE_NAME = "example-simulated"


@dataclass(frozen=True)
class SessionFolder:
    path: Path

    @classmethod
    def of(cls, data: Path, participant: str, session: int) -> "SessionFolder":
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,39}", participant):
            raise TwigsnapError(
                "unsafe_id",
                f"The ID {participant!r} is not safe as a folder's name. Use up to 40 letters "
                "(a to z), digits, - and _, starting with a letter or a digit.",
                participant=participant,
            )
        if not 1 <= session <= 99:
            raise TwigsnapError(
                "session_out_of_range",
                f"The session's number must be from 1 to 99, not {session}.",
                session=session,
            )
        return cls(data / f"sub-{participant}" / f"ses-{session:02d}")

    @property
    def manifest(self) -> Path:
        return self.path / MANIFEST_NAME

    @property
    def trials(self) -> Path:
        return self.path / TRIALS_NAME

    @property
    def events(self) -> Path:
        return self.path / "events.jsonl"

    @property
    def lock(self) -> Path:
        return self.path / ".lock"

    @property
    def reserve(self) -> Path:
        return self.path / ".reserve"

    @property
    def amending(self) -> Path:
        """It holds the command that is withdrawing or renaming the session, until that is done."""
        return self.path / AMENDING_NAME

    @property
    def judgements(self) -> Path:
        """The person's, beside their sessions."""
        return self.path.resolve().parent / JUDGEMENTS_NAME

    def log_sizes(self) -> tuple[int, ...]:
        """In bytes. While they stay the same, the session need not be read again."""
        logs = (self.trials, self.events, self.judgements)
        versions = (each for log in logs for each in (log, *conflicted_copies(log)))
        return tuple(each.stat().st_size for each in versions if each.exists())

    def recording(self, role: str, file_name: str) -> Path:
        return self.path / f"{role}{Path(file_name).suffix.lower()}"

    def set_aside(self, log: Path) -> Path:
        return log.with_name(f"{log.name}.torn")

    def replaced(self, file: Path) -> Path:
        """For what another program put in its place during a session."""
        return file.with_name(f"{file.name}.replaced")

    def require_new(self, has_visits: bool = False) -> None:
        person = self.path.parent
        participant = person.name.removeprefix("sub-")
        if self.path.exists():
            number = self.path.name.removeprefix("ses-")
            who = {
                "participant": participant,
                "session": int(number) if number.isdecimal() else None,
            }
            other_session = (
                "Or give --visit and a new --session."
                if has_visits
                else "Or give another --session number for a repeat visit, or use another ID."
            )
            raise TwigsnapError(
                "session_exists",
                f"{self.path} already exists, and is never overwritten.",
                Remedy("resume", "Add --resume to go on with it.", who),
                Remedy("new_session", other_session, {"participant": participant}),
                **who,
            )
        # Windows and macOS would take the two for one folder.
        for other in person.parent.glob("sub-*"):
            if other.name != person.name and other.name.lower() == person.name.lower():
                raise TwigsnapError(
                    "id_differs_in_case",
                    f"The ID {participant} differs from {other} only in letter case. Use another.",
                    participant=participant,
                )


def find_sessions(root: Path) -> list[SessionFolder]:
    """Every session at or below `root`, so that several booths' folders can sit side by side."""
    return sessions_in(walk(root))


def sessions_in(walked: Walk) -> list[SessionFolder]:
    """Return the sessions that a walk came across. Its `problems` say where more may be."""
    marks = (each for each in walked.files if each.name in (MANIFEST_NAME, AMENDING_NAME))
    found = [SessionFolder(path) for path in sorted({each.parent for each in marks})]
    example = walked.root / _EXAMPLE_NAME
    # The repository's example must never join a study that is run beside it.
    return [each for each in found if not each.path.is_relative_to(example)] or found


def logs_without_manifest(walked: Walk) -> list[Path]:
    """Return each trial log in a session's folder that has lost its manifest."""
    logs = (each for each in walked.named(TRIALS_NAME) if each.parent.name.startswith("ses-"))
    return [log for log in logs if not log.with_name(MANIFEST_NAME).exists()]
