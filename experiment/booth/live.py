"""A running `twigsnap run`, as another process on this computer can watch and steer it.

They share a small folder in the user's cache, so neither needs the other to be alive, and the data
folder holds only data.
"""

import dataclasses
import os
import shutil
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal, Self

from filelock import BaseFileLock, FileLock
from pydantic import BaseModel, ValidationError

from experiment.booth.holds import cache_folder, local_mark
from experiment.rigs.base import ESCAPE_KEY, Call, Page
from experiment.rigs.lab.controls import Controls
from experiment.rigs.lab.shapes import Shape
from experiment.run.observers import Observer
from experiment.session.record import Manifest, TrialRecord
from experiment.session.writer import is_locked

FOLDER_VARIABLE = "TWIGSNAP_LIVE_FOLDER"
"""How a desk hands a session the folder that it has made for it."""
BY_THE_DESK = "the desk"
Order = Literal["pause", "carry-on", "override", "stop"]
_TICK_S, _KEEP_S, _IDLE_STEP_S = 0.1, 24 * 3600, 10
_HELD_TO_THE_END: list[BaseFileLock] = []


class LiveState(BaseModel):
    """What a running session shows, and which orders it would take."""

    participant: str | None = None
    """None until the session's first screen: nothing names a person who does not consent."""
    session: int = 1
    shapes: list[Shape] = []
    calls: Call | None = None
    can_override: bool = False
    can_pause: bool = False
    is_pausing: bool = False
    idle_s: int = 0


@dataclasses.dataclass(frozen=True)
class LiveFolder:
    """The files through which one sitting and any desk talk."""

    path: Path

    @classmethod
    def create(cls, data: Path) -> "LiveFolder":
        """Make a folder for a new sitting, and delete those of sittings that ended a day ago."""
        for path in _home().glob("*-*"):
            with suppress(OSError):
                if time.time() - path.stat().st_mtime > _KEEP_S and not cls(path).is_running:
                    shutil.rmtree(path)
        path = _home() / f"{_study_mark(data)}-{time.time_ns()}-{os.getpid()}"
        path.mkdir(mode=0o700, parents=True)
        return cls(path)

    @classmethod
    def of_study(cls, data: Path) -> "list[LiveFolder]":
        """Return the folders of a study's sittings, the latest first."""
        return [cls(path) for path in sorted(_home().glob(f"{_study_mark(data)}-*"), reverse=True)]

    @classmethod
    def running(cls, data: Path) -> "LiveFolder | None":
        return next((folder for folder in cls.of_study(data) if folder.is_running), None)

    @classmethod
    def latest(cls, data: Path) -> "LiveFolder | None":
        """Return the one that is running, or else the last to have run."""
        return cls.running(data) or next(iter(cls.of_study(data)), None)

    @property
    def lock(self) -> Path:
        return self.path / "lock"

    @property
    def state_file(self) -> Path:
        return self.path / "state.json"

    @property
    def orders(self) -> Path:
        return self.path / "orders.txt"

    @property
    def output(self) -> Path:
        """Return the file of what the command printed, if a desk started it."""
        return self.path / "output.txt"

    @property
    def messages(self) -> Path:
        """Return the file of the command's warnings and error, if a desk started it."""
        return self.path / "messages.jsonl"

    @property
    def is_running(self) -> bool:
        return self.state_file.exists() and is_locked(self.lock)

    def state(self) -> LiveState:
        # Windows refuses to open a file in the instant that it is being replaced.
        for _ in range(5):
            with suppress(OSError, ValidationError):
                return LiveState.model_validate_json(self.state_file.read_bytes())
            time.sleep(0.01)
        return LiveState()

    def order(self, order: Order) -> None:
        with self.orders.open("ab") as file:
            file.write(f"{order}\n".encode())


def start_lock(data: Path) -> BaseFileLock:
    """Return the lock that a desk holds from asking if a session runs until its own has begun."""
    return FileLock(_home() / f"{_study_mark(data)}.lock")


def _home() -> Path:
    return cache_folder() / "sittings"


def _study_mark(data: Path) -> str:
    return local_mark(os.path.normcase(data.resolve()))


class Broadcast(Observer):
    """The session's side: it publishes its state, and obeys the desk's orders.

    A thread does all the reading and writing, and no failure of it reaches the session.
    """

    def __init__(self, data: Path) -> None:
        self.controls = Controls()
        self._data, self._named, self._is_closing = data, LiveState(), False
        self._ending, self._written, self._orders_done = threading.Event(), "", 0
        self._thread = threading.Thread(target=self._serve, daemon=True)

    def __enter__(self) -> Self:
        with suppress(OSError):
            given = os.environ.pop(FOLDER_VARIABLE, None)
            self.controls.is_from_desk = bool(given)
            self._folder = LiveFolder(Path(given)) if given else LiveFolder.create(self._data)
            self._lock = FileLock(self._folder.lock, timeout=5)
            self._lock.acquire()
            self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        """Keep the lock until the process ends, by when it has logged its last message."""
        self._ending.set()
        if self._thread.is_alive():
            self._thread.join(2)
            _HELD_TO_THE_END.append(self._lock)

    def before_sitting(self, manifest: Manifest, records: Sequence[TrialRecord]) -> None:
        self._named = LiveState(participant=manifest.participant, session=manifest.session)

    def before_page(self, page: Page) -> None:
        self._is_closing = ESCAPE_KEY in (page.keys or ())

    def _serve(self) -> None:
        is_last = False
        while True:
            with suppress(OSError):
                self._publish()
                self._obey()
            if is_last:
                return
            is_last = self._ending.wait(_TICK_S)

    def _publish(self) -> None:
        controls, page = self.controls, self.controls.page
        idle_s = time.monotonic() - controls.active_s
        now = {
            "shapes": controls.shapes,
            "calls": page.calls if page else None,
            "can_override": bool(page and page.override_key),
            "can_pause": self._named.participant is not None and not self._is_closing,
            "is_pausing": controls.pause_asked_s is not None,
            "idle_s": int(idle_s // _IDLE_STEP_S * _IDLE_STEP_S),
        }
        if (text := self._named.model_copy(update=now).model_dump_json()) != self._written:
            draft = self._folder.state_file.with_suffix(".new")
            draft.write_text(text, encoding="utf-8")
            draft.replace(self._folder.state_file)
            self._written = text

    def _obey(self) -> None:
        controls = self.controls
        actions: dict[str, Callable[[], None]] = {
            "pause": controls.pause,
            "carry-on": controls.carry_on,
            "override": controls.override,
            "stop": lambda: controls.stop(BY_THE_DESK),
        }
        orders = self._folder.orders.read_text(encoding="utf-8").split("\n")[:-1]
        for order in orders[self._orders_done :]:
            self._orders_done += 1
            if order in actions:
                actions[order]()
