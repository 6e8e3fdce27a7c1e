"""Finding the Pythons on this computer, and choosing the one that can do most."""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from glob import escape, glob
from pathlib import Path
from typing import Iterable, Iterator

from tools.support import SUPPORT, Ability, Build

PROBE = Path(__file__).with_name("probe.py")
ANSWER_TIMEOUT_S = 30
VERSIONS = sorted(
    {
        version
        for support in SUPPORT.values()
        for version in (*support.everything, *support.analysis)
    }
)

# Each is a folder and a pattern within it. Installers often leave these off the PATH.
WINDOWS_PLACES = (
    ("$LOCALAPPDATA", "Programs/Python/Python{digits}*/python.exe"),
    ("$LOCALAPPDATA", "Python/pythoncore-{version}*/python.exe"),
    ("$ProgramFiles", "Python{digits}*/python.exe"),
    ("$SystemDrive/", "Python{digits}*/python.exe"),
    ("$APPDATA", "uv/python/cpython-{version}*/python.exe"),
    ("$USERPROFILE", ".pyenv/pyenv-win/versions/{version}*/python.exe"),
)
OTHER_PLACES = (
    ("/Library/Frameworks/Python.framework/Versions", "{version}/bin/python{version}"),
    ("/opt/homebrew/bin", "python{version}"),
    ("/usr/local/bin", "python{version}"),
    ("/usr/bin", "python{version}"),
    ("$HOME", ".local/share/uv/python/cpython-{version}*/bin/python{version}"),
    ("$HOME", ".pyenv/versions/{version}*/bin/python{version}"),
)


@dataclass(frozen=True)
class Python:
    """An installed Python, as it describes itself."""

    path: str
    prefix: Path
    base_prefix: Path
    modules: frozenset[str]
    build: Build

    def __str__(self) -> str:
        return f"{self.build} ({self.path})"

    @property
    def can_install(self) -> bool:
        return "venv" in self.modules and bool({"ensurepip", "pip"} & self.modules)


def _output_of(*command: str | Path) -> str:
    """Return what a program prints, or nothing if it fails, as the Microsoft Store's stub does."""
    # Without the variable, macOS tells some Pythons that it is version 10.16.
    env = {**os.environ, "SYSTEM_VERSION_COMPAT": "0"}
    try:
        done = subprocess.run(
            [str(part) for part in command],
            input=b"",
            capture_output=True,
            env=env,
            timeout=ANSWER_TIMEOUT_S,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return ""
    return done.stdout.decode(errors="replace")


def examine(program: str | Path) -> Python | None:
    """Ask a program what Python it is, because its name and place prove nothing."""
    try:
        facts = json.loads(_output_of(program, PROBE).splitlines()[-1])
    except (IndexError, ValueError):
        return None
    path, modules = facts.pop("path"), frozenset(facts.pop("modules"))
    prefix, base_prefix = (Path(facts.pop(name)).resolve() for name in ("prefix", "base_prefix"))
    facts["system_version"] = tuple(facts["system_version"])
    return Python(path, prefix, base_prefix, modules, Build(**facts))


def launcher_paths(listing: str) -> list[str]:
    """Read the output of `py -0p`, whose other columns differ between launchers."""
    return re.findall(r"[A-Z]:\\.*\.exe", listing, re.IGNORECASE)


def programs() -> Iterator[str]:
    """Yield the programs that may be a suitable Python, starting with the one that is running."""
    yield sys.executable
    # Never plain python or python3: on a new computer those are stubs that offer an installer.
    for version in VERSIONS:
        for folder in os.get_exec_path():
            on_path = shutil.which(f"python{version}", path=folder)
            if on_path:
                yield on_path
        for folder, pattern in WINDOWS_PLACES if os.name == "nt" else OTHER_PLACES:
            within = pattern.format(version=version, digits=version.replace(".", ""))
            whole = Path(escape(os.path.expandvars(folder)), within)
            yield from sorted(glob(str(whole)))  # noqa: PTH207  It skips unreadable folders.
    if os.name == "nt":
        # Listing is harmless, whereas asking the launcher for a version can start a download.
        yield from launcher_paths(_output_of("py", "-0p"))


def installed() -> Iterator[Python]:
    """Yield the Pythons on this computer, examining each only when it is asked for."""
    return filter(None, map(examine, programs()))


def best(pythons: Iterable[Python]) -> Python | None:
    """Return the first of those that can do most, and examine no more of them than that takes."""
    seen = []
    for python in pythons:
        if python.build.ability == Ability.EVERYTHING and python.can_install:
            return python
        seen.append(python)
    return max(seen, key=_merit, default=None)


def _merit(python: Python) -> tuple[Ability, bool]:
    # A Python that can do nothing stays first, so that the refusal names the one that was run.
    return python.build.ability, bool(python.build.ability) and python.can_install
