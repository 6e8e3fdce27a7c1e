"""A command's warnings and error as JSON lines, for the program that started the command."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from experiment.errors import Message

LOG_VARIABLE = "TWIGSNAP_MESSAGES"
"""The environment variable that names the file. Without it, nothing is logged."""


@dataclass(frozen=True)
class Logged:
    warnings: tuple[Message, ...]
    error: Message | None


def log_message(severity: Literal["warning", "error"], message: Message) -> None:
    if name := os.environ.get(LOG_VARIABLE):
        with Path(name).open("a", encoding="utf-8") as log:
            log.write(json.dumps({"severity": severity} | message.to_json(), default=str) + "\n")


def read_messages(path: Path) -> Logged:
    # The last piece is empty, or a line that a running command has not finished.
    lines = path.read_text("utf-8").split("\n")[:-1] if path.exists() else []
    by_severity: dict[str, list[Message]] = {"warning": [], "error": []}
    for stored in map(json.loads, lines):
        by_severity[stored["severity"]].append(Message.from_json(stored))
    return Logged(tuple(by_severity["warning"]), next(iter(by_severity["error"]), None))
