"""Running twigsnap's own commands, each in a process of its own."""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from typing import Any

from experiment.booth.live import FOLDER_VARIABLE, LiveFolder, start_lock
from experiment.errors import TwigsnapError
from twigsnap.web.desk.state import DATA

# Without -P, a study's own stimuli.py or analysis.py would be imported in place of ours.
_TWIGSNAP = (sys.executable, "-P", "-m", "twigsnap")
_START_LIMIT_S = 60


def run_command(words: Sequence[str]) -> list[str]:
    """Returns its warnings."""
    done = subprocess.run(
        [*_TWIGSNAP, *words],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    if done.returncode:
        raise TwigsnapError(error_in(done.stderr) or "The command ended with no result.")
    return [each.strip() for each in f"\n{done.stderr}".split("\nWarning: ")[1:]]


def error_in(output: str) -> str:
    _, _, message = f"\n{output}".partition("\nError: ")
    _, start, crash = output.partition("Traceback (most recent call last)")
    return message.strip() or start + crash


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
                [*_TWIGSNAP, "run", *words],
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
                raise TwigsnapError("The session did not start within a minute. Try again.")
            time.sleep(0.05)
