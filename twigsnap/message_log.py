"""A command's messages as JSON lines, for the program that started the command."""

import json
import os
import traceback
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from experiment.errors import Message

LOG_VARIABLE = "TWIGSNAP_MESSAGES"
"""The environment variable that names the file. Without it, nothing is logged."""

Severity = Literal["warning", "notice", "error"]


@dataclass(frozen=True)
class Logged:
    """What one command has logged so far."""

    warnings: tuple[Message, ...] = ()
    error: Message | None = None
    notice: Message | None = None
    """Why it ended early, where that was nobody's mistake."""


def log_message(severity: Severity, message: Message) -> None:
    """Append the message, if a log is named. A log that cannot be written stops no session."""
    if name := os.environ.get(LOG_VARIABLE):
        with suppress(OSError), Path(name).open("a", encoding="utf-8") as log:
            log.write(json.dumps({"severity": severity} | message.to_json(), default=str) + "\n")


def read_messages(path: Path) -> Logged:
    logged: dict[str, list[Message]] = {severity: [] for severity in get_args(Severity)}
    for line in path.read_bytes().splitlines() if path.exists() else ():
        # A line is torn while it is being written, and stays so if the disk was full.
        with suppress(json.JSONDecodeError):
            stored = json.loads(line)
            logged[stored["severity"]].append(Message.from_json(stored))
    error, notice = (next(iter(logged[severity]), None) for severity in ("error", "notice"))
    return Logged(tuple(logged["warning"]), error, notice)


def crash_message(error: BaseException) -> Message:
    """Return the message for an error that no code expected. Its `trace` is for a bug report."""
    return Message(
        "crash",
        f"twigsnap failed unexpectedly, with {error!r}. This is probably a bug.",
        trace="".join(traceback.format_exception(error)),
    )
