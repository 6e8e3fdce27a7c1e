"""What the desk holds between requests. All that matters is on the disk."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, cast

from flask import current_app, redirect, url_for
from flask.typing import ResponseReturnValue

from analysis.importers.lab_list.files import find_lists
from analysis.progress.roster import Roster
from experiment.booth.live import LiveFolder
from experiment.booth.meter_run import MeterRun
from experiment.booth.preflight import CheckResult
from experiment.errors import Message, TwigsnapError
from experiment.protocol.loading import DEFAULT_CONFIG
from experiment.session.layout import sessions_in
from experiment.session.walking import walk
from experiment.session.writer import is_running
from twigsnap.options import DEFAULT_DATA

DATA = DEFAULT_DATA
_SHELF_NAME = "studies"
Tone = Literal["done", "warning", "error"]


class Desk:
    """The open study, and what is under way in it.

    The process works inside that study's folder, as the commands do.
    """

    def __init__(self, root: Path) -> None:
        if root.exists() and not root.is_dir():
            raise TwigsnapError("not_a_folder", f"{root} is a file. Give the study's folder.")
        self.root, self.is_closing = root.resolve(), threading.Event()
        self.study: Path | None = None
        self.messages: list[tuple[Tone, str]] = []
        """What the next page is to show at its top."""
        self.checked: list[CheckResult] = []
        """The results of the booth's last check, until something changes."""
        self.meter_run: MeterRun | None = None
        self._busy, self._busy_with = threading.Lock(), ""
        self._roster: tuple[object, Roster] | None = None
        if (self.root / DEFAULT_CONFIG).exists() or (self.root / DATA).is_dir():
            self.open(self.root)
        for study in self.shelved():
            if LiveFolder.running(study / DATA):
                self.open(study)

    @property
    def is_shelf(self) -> bool:
        """Tell whether studies go into folders of their own. An empty folder becomes one itself."""
        if self.study == self.root:
            return False
        return self.root.name == _SHELF_NAME or any(self.root.glob("[!.]*"))

    def shelved(self) -> list[Path]:
        """Return the folders of the studies that can be opened."""
        configs = sorted(self.root.glob(f"*/{DEFAULT_CONFIG}")) if self.is_shelf else []
        return [config.parent for config in configs if not config.parent.is_symlink()]

    def open(self, study: Path) -> None:
        os.chdir(study)
        self.study, self.checked, self._roster = study, [], None

    def confirm(self, text: str) -> None:
        """Have the next page say that something was done."""
        self.messages.append(("done", text))

    def warn(self, *warnings: Message) -> None:
        self.messages += [("warning", warning) for warning in warnings]

    def fail(self, error: Message) -> None:
        self.messages.append(("error", error))

    def take_messages(self) -> list[tuple[Tone, str]]:
        messages, self.messages = self.messages, []
        return messages

    def refuse_to_save(self, cause: Message) -> None:
        problem = f"Nothing was saved. {cause.problem}"
        self.fail(Message(cause.kind, problem, *cause.remedies, **cause.facts))

    @property
    def is_in_session(self) -> bool:
        return bool(self.study and LiveFolder.running(DATA))

    @property
    def is_calibrating(self) -> bool:
        return bool(self.meter_run and self.meter_run.is_open)

    @contextmanager
    def busy(self, doing: str, wait_s: float = 0) -> Iterator[None]:
        """Let one thing at a time have the headphones, the screen or the processor."""
        if not self._busy.acquire(timeout=wait_s):
            raise TwigsnapError(
                "desk_busy", f"The desk is still {self._busy_with}. Wait, and try again."
            )
        self._busy_with = doing
        try:
            if self.is_calibrating and doing != "calibrating":
                raise TwigsnapError(
                    "calibrating", "A calibration is under way. Finish or cancel it, under Booth."
                )
            yield
        finally:
            self._busy.release()

    def roster(self) -> Roster:
        """Return the roster, which is read again only when something has changed."""
        walked = walk(DATA)
        files = [*walked.files, *find_lists(DATA)]
        stamps = [
            (file, file.stat().st_mtime_ns, file.stat().st_size) for file in files if file.is_file()
        ]
        signature = stamps, walked.problems, [is_running(folder) for folder in sessions_in(walked)]
        if self._roster is None or self._roster[0] != signature:
            self._roster = signature, Roster.read(DATA)
        return self._roster[1]


def the_desk() -> Desk:
    return cast(Desk, current_app.extensions["desk"])


def go_to(endpoint: str = ".page", **values: Any) -> ResponseReturnValue:
    """Send the browser on to a page, which by default is this blueprint's own."""
    return redirect(url_for(endpoint, **values), 303)


def inside(folder: Path, name: str) -> Path:
    """Return a path within a folder of the study. Neither dots nor a link may lead out of it."""
    path = folder / name
    if "\0" in name or not path.resolve().is_relative_to(Path.cwd().resolve() / folder):
        raise TwigsnapError("outside_study", f"That is not in the study's folder {folder}.")
    return path
