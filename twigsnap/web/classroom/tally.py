"""Keeping the class's results fresh, in a process of its own so that no trial waits for a fit."""

import multiprocessing
import os
import signal
import sys
import threading
from contextlib import suppress
from multiprocessing.connection import Connection

import psutil

from analysis.report.class_results import ClassAnalysis, ClassResults
from experiment.errors import Message, TwigsnapError, explained
from experiment.session.layout import SessionFolder, conflicted_copies
from twigsnap.web.classroom.room import Room

_PAUSE_S = 1
_RESTARTING = Message("analysis_restarted", "The analysis stopped, and is starting again.")


class Tally:
    """The class's latest results.

    Nothing is fitted until the teacher reveals the results, or a student has finished.
    """

    def __init__(self, room: Room) -> None:
        self._room, self.is_revealed = room, False
        self.results = ClassResults()
        self.problem: Message | None = None
        self._closing = threading.Event()
        self._pipe: Connection | None = None
        threading.Thread(target=self._keep_fresh, daemon=True).start()

    def close(self) -> None:
        self._closing.set()

    def _keep_fresh(self) -> None:
        done: object = None
        while not self._closing.wait(_PAUSE_S):
            folders, seats = self._room.register.folders, self._room.seats
            over = frozenset(seat.name for seat in seats if seat.is_over)
            changes = [_judged_bytes(SessionFolder(path)) for path in folders if path.exists()]
            state = over, changes, [seat.progress for seat in seats]
            if state != done and changes and (over or self.is_revealed):
                done = state if self._update((folders, over)) else None
        if self._pipe:
            self._pipe.close()

    def _update(self, job: object) -> bool:
        """Have the helper fit the class, and tell whether it answered."""
        try:
            self._pipe = self._pipe or _start_helper()
            self._pipe.send(job)
            reply = self._pipe.recv()
        except (EOFError, OSError):
            self._pipe, self.problem = None, _RESTARTING
            return False
        if isinstance(reply, Message):
            self.problem = reply
        else:
            self.results, self.problem = reply, None
        return True


def _judged_bytes(folder: SessionFolder) -> int:
    """Return a size that grows when the teacher excludes someone, or undoes that."""
    with suppress(OSError):
        logs = folder.judgements, *conflicted_copies(folder.judgements)
        return sum(log.stat().st_size for log in logs if log.exists())
    return 0


def _start_helper() -> Connection:
    # The matrices are small, and threads would only compete with the server.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    context.Process(target=_help, args=(theirs,), daemon=True).start()
    theirs.close()
    return ours


def _help(pipe: Connection) -> None:
    """Fit the class on request until the pipe closes, however the server ends."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with suppress(psutil.Error):
        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS if sys.platform == "win32" else 10)
    analysis = ClassAnalysis()
    with suppress(EOFError, ConnectionError):
        while True:
            folders, over = pipe.recv()
            try:
                reply: ClassResults | Message = analysis.results(folders, over)
            except (TwigsnapError, OSError) as error:
                reply = explained(error)
            pipe.send(reply)
