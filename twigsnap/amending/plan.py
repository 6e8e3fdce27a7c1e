"""A change to stored data: worked out in full, shown, and then made in steps that survive a kill.

Each session is first marked with the command. Nothing counts or resumes a marked session, and the
same command given again finds it by its mark, whatever state its files are in. Every step is
atomic, and is left out of the next plan once it has been made.
"""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from experiment.disk import replace
from experiment.errors import Message, Remedy, TwigsnapError, explained
from experiment.session.amendment import Amendment
from experiment.session.layout import SessionFolder
from experiment.session.walking import real_path
from experiment.session.writer import is_locked


@dataclass
class Plan:
    """The steps of one amendment, of which none is taken until `carry_out`."""

    amendment: Amendment
    changes: list[str] = field(default_factory=list)
    """What will be done, for a person to read."""
    warnings: list[Message] = field(default_factory=list)
    """What is left for that person to do or to know."""
    _steps: list[Callable[[], object]] = field(default_factory=list)

    @property
    def fingerprint(self) -> str:
        """Return what shows, later, that a plan is still the one that was agreed to."""
        return hashlib.sha256(ascii((self.amendment, self.changes)).encode()).hexdigest()

    def require_unchanged(self, agreed_fingerprint: str) -> None:
        if self.fingerprint != agreed_fingerprint:
            raise TwigsnapError(
                "plan_changed",
                "The data have changed since that list was shown, so nothing was done. Look at "
                "the list again.",
            )

    def add(self, step: Callable[[], object], change: str | None = None) -> None:
        """Add a step, with the line that describes it if it deserves one."""
        self._steps.append(step)
        if change:
            self.changes.append(change)

    def warn(self, kind: str, problem: str, path: Path, *remedies: Remedy, **facts: Any) -> None:
        self.warnings.append(Message(kind, problem, *remedies, path=str(path), **facts))

    def rewrite(self, path: Path, content: bytes, change: str | None = None) -> None:
        """Add a step that gives a file this content, unless it has it already."""
        if content != path.read_bytes():
            self.add(partial(_rewrite, real_path(path), content), change)

    def mark(self, folders: Sequence[SessionFolder]) -> None:
        """Add the step that marks the sessions, none of which may be running."""
        require_idle(folders)
        self.add(partial(self._mark, folders))

    def begin_on(self, folders: Sequence[SessionFolder]) -> None:
        """Add the steps after which another run goes by the marks alone."""
        for folder in folders:
            self.add(partial(self.amendment._replace(has_begun=True).mark, folder))

    def carry_out(self) -> None:
        try:
            for step in self._steps:
                step()
        except OSError as error:
            raise TwigsnapError(
                "amendment_unfinished",
                f"{explained(error).problem} The change is not finished.",
                self.amendment.remedy,
            ) from error

    def _mark(self, folders: Sequence[SessionFolder]) -> None:
        """Mark all or none. A sitting locks and then looks for a mark, so this does the reverse."""
        new = [folder for folder in folders if not folder.amending.exists()]
        try:
            for folder in new:
                self.amendment.mark(folder)
            require_idle(folders)
        except (TwigsnapError, OSError):
            for folder in new:
                with suppress(OSError):
                    folder.amending.unlink()
            raise


def require_idle(folders: Iterable[SessionFolder]) -> None:
    """Refuse a running session, which would write its files back as they were."""
    for folder in folders:
        if folder.lock.exists() and is_locked(folder.lock):
            raise TwigsnapError(
                "session_in_use",
                f"{folder.path} is running, and would have to be changed. Wait until it has "
                "ended, or stop it.",
                folder=str(folder.path),
            )


def _rewrite(path: Path, content: bytes) -> None:
    """Replace a file, keeping its permissions: a private list stays private."""
    mode = path.stat().st_mode
    replace(path, content)
    with suppress(OSError):
        path.chmod(mode)
