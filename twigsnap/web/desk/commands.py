"""Starting a sitting, in a process of its own."""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from typing import Any

from experiment.booth.live import FOLDER_VARIABLE, LiveFolder, start_lock
from experiment.errors import TwigsnapError
from twigsnap.web.commands import TWIGSNAP
from twigsnap.web.desk.state import DATA

_START_LIMIT_S = 60


def start_sitting(words: Sequence[str]) -> None:
    """Unless one is running. It outlives the desk, and the desk's terminal."""
    apart: dict[str, Any] = {"start_new_session": True}
    if sys.platform == "win32":
        apart = {"creationflags": subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP}
    with start_lock(DATA):
        if LiveFolder.running(DATA):
            return
        live = LiveFolder.create(DATA)
        with live.output.open("wb") as output:
            process = subprocess.Popen(
                [*TWIGSNAP, "run", *words],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env=os.environ | {FOLDER_VARIABLE: str(live.path)},
                **apart,
            )
        deadline = time.monotonic() + _START_LIMIT_S
        while process.poll() is None and not live.is_running:
            if time.monotonic() > deadline:
                process.kill()
                raise TwigsnapError("TODO", "The session did not start within a minute. Try again.")
            time.sleep(0.05)
