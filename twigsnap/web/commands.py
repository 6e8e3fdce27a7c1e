"""Running twigsnap's own commands, each in a process of its own, and reading their messages."""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from experiment.booth.live import FOLDER_VARIABLE, LiveFolder, start_lock
from experiment.errors import Message, TwigsnapError
from twigsnap.message_log import LOG_VARIABLE, Logged, read_messages

# Without -P, a study's own stimuli.py or analysis.py would be imported in place of ours.
TWIGSNAP = (sys.executable, "-P", "-m", "twigsnap")
_START_LIMIT_S = 60


def run_command(words: Sequence[str], folder: Path | None = None) -> tuple[Message, ...]:
    """Run a command to its end. Return its warnings, or raise its error."""
    with TemporaryDirectory() as scratch:
        log = Path(scratch, "messages.jsonl")
        done = subprocess.run(
            [*TWIGSNAP, *words],
            cwd=folder,
            env=os.environ | {LOG_VARIABLE: str(log)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
        logged = read_messages(log)
    if done.returncode:
        raise TwigsnapError.of(logged.error or _died(done.stderr))
    return logged.warnings


def start_sitting(data: Path, words: Sequence[str]) -> None:
    """Start `twigsnap run`, unless a session is running. It outlives the desk and its terminal."""
    apart: dict[str, Any] = {"start_new_session": True}
    if sys.platform == "win32":
        apart = {"creationflags": subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP}
    with start_lock(data):
        if LiveFolder.running(data):
            return
        live = LiveFolder.create(data)
        variables = {FOLDER_VARIABLE: str(live.path), LOG_VARIABLE: str(live.messages)}
        with live.output.open("wb") as output:
            process = subprocess.Popen(
                [*TWIGSNAP, "run", *words, f"--data={data}"],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env=os.environ | variables,
                **apart,
            )
        deadline = time.monotonic() + _START_LIMIT_S
        while process.poll() is None and not live.is_running:
            if time.monotonic() > deadline:
                process.kill()
                raise TwigsnapError(
                    "slow_start", "The session did not start within a minute. Try again."
                )
            time.sleep(0.05)


def ending_of(live: LiveFolder) -> Logged:
    """Return the messages of a sitting that has ended. A terminal's sitting leaves none."""
    logged = read_messages(live.messages)
    is_explained = logged.error or logged.notice or live.state().participant
    if is_explained or not live.output.exists():
        return logged
    return replace(logged, error=_died(live.output.read_text("utf-8", "replace")))


def _died(output: str) -> Message:
    """Return the message for a process that logged no error, as when a driver crashes it."""
    return Message("died", "twigsnap ended unexpectedly, and gave no reason.", trace=output.strip())
