"""One twigsnap at a time has a display, and one a sound device.

Each hold is a lock in the user's cache, which the system frees however its process ends.
"""

import hashlib
import json
import os
import platform
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import takewhile
from pathlib import Path

import psutil
from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from experiment.errors import TwigsnapError

_HELD = {"display": "This screen", "sound": "The sound device"}


def cache_folder() -> Path:
    """Return the folder in which twigsnap's processes on this computer find one another."""
    return user_cache_path("twigsnap", appauthor=False)


def local_mark(*names: str) -> str:
    """Return a file name for something on this computer, which may share its home folder."""
    return hashlib.sha256(json.dumps([platform.node(), *names]).encode()).hexdigest()[:16]


@contextmanager
def holding_display() -> Iterator[None]:
    """Keep any other twigsnap off this display, whose monitors share one keyboard focus."""
    name = os.environ.get("DISPLAY", "") if sys.platform == "linux" else "desktop"
    if not name:
        yield
        return
    # :0, :0.1 and unix:0 are one display.
    with _holding("display", re.sub(r"^unix(?=:)|(?<=\d)\.\d+$", "", name)):
        yield


@contextmanager
def holding_sound(output: str) -> Iterator[None]:
    """Keep any other twigsnap off this sound output."""
    with _holding("sound", output, os.environ.get("PULSE_SERVER", "")):
        yield


@contextmanager
def _holding(held: str, *names: str) -> Iterator[None]:
    what = _HELD[held]
    mark, folder = local_mark(what, *names), cache_folder() / "holds"
    # Its own process may take it again. A desk takes it in one thread, and frees it in another.
    lock = FileLock(folder / f"{mark}.lock", thread_local=False, is_singleton=True)
    holder = folder / f"{mark}.pid"
    try:
        lock.acquire(blocking=False)
    except Timeout:
        who, process = "", None
        with suppress(OSError, ValueError, psutil.Error):
            process = int(holder.read_bytes())
            who = f": {_described(psutil.Process(process))}"
        raise TwigsnapError(
            "device_in_use",
            f"{what} is open in another twigsnap{who}. Finish or stop that one first.",
            held=held,
            process=process,
        ) from None
    except OSError:
        pass  # A cache that cannot be written must keep no participant waiting.
    try:
        with suppress(OSError):
            holder.write_bytes(b"%d" % os.getpid())
        yield
    finally:
        lock.release()


def _described(process: psutil.Process) -> str:
    """Return a process's command, number and folder.

    The system is asked for the command, so that no participant's ID lies in the cache.
    """
    words = process.cmdline()
    starts = (at for at, word in enumerate(words) if re.search(r"twigsnap(\.exe)?$", word))
    arguments = words[next(starts, len(words)) + 1 :]
    # Without its flags, since the desk shows this too.
    command = " ".join(takewhile(lambda word: not word.startswith("-"), arguments))
    return f"{command or 'a check'} (process {process.pid}, in {process.cwd()})"
