"""A file to double-click, which opens the desk. bootstrap.py runs this module."""

import shlex
import sys
from pathlib import Path

from experiment.disk import replace

_MARK = "Opens the twigsnap desk."


def launcher(system: str, python: str, study: str) -> tuple[str, str]:
    """Its name and text. It finds the study from its own place, so the folder may be moved."""
    if system == "win32":
        lines = [
            *("@echo off", f"rem {_MARK}", "setlocal DisableDelayedExpansion"),
            # cmd reads each line in the code page then in force, and a path may be in any script.
            "chcp 65001 >nul",
            f'"{python.replace("%", "%%")}" -P -m twigsnap desk "%~dp0{study}"',
            "if errorlevel 1 pause",
        ]
        return "desk.bat", "".join(f"{line}\r\n" for line in lines)
    command = f'exec {shlex.quote(python)} -P -m twigsnap desk "$(dirname "$0")/{study}"'
    return "desk.command" if system == "darwin" else "desk.sh", f"#!/bin/sh\n# {_MARK}\n{command}\n"


def write_launcher(folder: Path, study: str = ".") -> Path:
    """A file of that name that somebody else wrote is left alone."""
    name, text = launcher(sys.platform, sys.executable, study)
    path = folder / name
    while path.exists() and not (path.is_file() and _MARK.encode() in path.read_bytes()):
        path = path.with_name(f"twigsnap-{path.name}")
    replace(path, text.encode(errors="surrogateescape"))
    path.chmod(0o755)
    return path


if __name__ == "__main__":
    print(f"To open the desk, double-click {write_launcher(Path(), sys.argv[1])} in this folder.")
