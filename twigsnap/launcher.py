"""A file to double-click, which opens the desk."""

# bootstrap.py imports this, so it must run on Python 3.7 with nothing installed.
from __future__ import annotations

import shlex
import sys
from pathlib import Path

_MARK = "Opens the twigsnap desk."


def _launcher(python: str, study: str) -> tuple[str, str]:
    """Return its name and text. It finds the study from its own place, so the folder may move."""
    if sys.platform == "win32":
        lines = [
            *("@echo off", f"rem {_MARK}", "setlocal DisableDelayedExpansion"),
            # cmd reads each line in the code page then in force, and a path may be in any script.
            "chcp 65001 >nul",
            f'"{python.replace("%", "%%")}" -P -m twigsnap desk "%~dp0{study}"',
            "if errorlevel 1 pause",
        ]
        return "desk.bat", "".join(f"{line}\r\n" for line in lines)
    command = f'exec {shlex.quote(python)} -P -m twigsnap desk "$(dirname "$0")/{study}"'
    name = "desk.command" if sys.platform == "darwin" else "desk.sh"
    return name, f"#!/bin/sh\n# {_MARK}\n{command}\n"


def write_launcher(folder: Path, python: Path | None = None, study: str = ".") -> Path:
    """Write it, and return its path. Somebody else's file of that name is left alone."""
    name, text = _launcher(str(python or sys.executable), study)
    path = folder / name
    while path.exists() and not (path.is_file() and _MARK.encode() in path.read_bytes()):
        path = path.with_name(f"twigsnap-{path.name}")
    path.write_bytes(text.encode(errors="surrogateescape"))
    path.chmod(0o755)
    return path
