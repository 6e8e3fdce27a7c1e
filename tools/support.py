"""Which Pythons twigsnap installs on, what works on each, and how to get a better one."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum


class Ability(IntEnum):
    """How much of twigsnap works with a Python. Only EVERYTHING runs participants."""

    NOTHING = 0
    ANALYSIS = 1
    EVERYTHING = 2


@dataclass(frozen=True)
class Support:
    """The Python versions that have every wheel, on one system and processor."""

    everything: tuple[str, ...]
    analysis: tuple[str, ...]
    # Of macOS, or of Linux's C library. PsychoPy's dependencies have no wheels for older ones.
    oldest_system: tuple[int, ...] = ()


# pyproject.toml says the same in markers, and tools/pins.py checks that the two agree.
SUPPORT = {
    ("Windows", "x64"): Support(("3.11",), ("3.12", "3.13", "3.14")),
    ("Windows", "arm64"): Support((), ("3.13", "3.14")),
    ("macOS", "arm64"): Support(("3.11", "3.12"), ("3.13", "3.14"), (13, 0)),
    ("macOS", "x64"): Support(("3.11", "3.12"), ("3.13", "3.14"), (14, 0)),
    ("Linux", "x64"): Support(("3.11", "3.12"), ("3.13", "3.14"), (2, 34)),
    ("Linux", "arm64"): Support((), ("3.11", "3.12", "3.13", "3.14"), (2, 34)),
}

# These have no wheel, but their source is pure Python, so installing them compiles nothing.
PURE_PYTHON_SOURCES = ("esprima",)
WHEELS_ONLY = "--only-binary=:all:"
NO_COMPILING = (WHEELS_ONLY, *(f"--no-binary={name}" for name in PURE_PYTHON_SOURCES))

# The last release of 3.11 that has installers.
_INSTALLERS = "https://www.python.org/downloads/release/python-3119/"
_HOW_TO_GET_PYTHON = {
    "Windows": (
        "  winget install --exact --id Python.Python.3.11 --architecture x64\n"
        f'or, also on an ARM computer, run "Windows installer (64-bit)" from\n  {_INSTALLERS}'
    ),
    "macOS": f'  Run "macOS 64-bit universal2 installer" from\n  {_INSTALLERS}',
    "Linux": (
        "  sudo apt install pipx\n  pipx run uv python install 3.11\n"
        "Without apt, install pipx with your system's package manager."
    ),
}


@dataclass(frozen=True)
class Build:
    """What decides the wheels that a Python can take."""

    version: str
    system: str
    processor: str
    system_version: tuple[int, ...] = ()
    # Wheels are made for ordinary CPython, so not for "PyPy" or a "free-threaded" build.
    variant: str = ""

    def __str__(self) -> str:
        return f"{self.variant} Python {self.version} for {self.system} {self.processor}".lstrip()

    @property
    def ability(self) -> Ability:
        support = SUPPORT.get((self.system, self.processor))
        if support is None or self.variant:
            return Ability.NOTHING
        if self.version in support.everything and self.system_version >= support.oldest_system:
            return Ability.EVERYTHING
        return Ability.ANALYSIS if self.version in support.analysis else Ability.NOTHING


def remedy(build: Build) -> str:
    """Say how to get a Python that does all that the build's computer can do."""
    # Every Windows computer runs the x64 build, whichever build it has now.
    support = SUPPORT.get((build.system, "x64" if build.system == "Windows" else build.processor))
    if support is None:
        return "twigsnap needs Windows, macOS or Linux, and a 64-bit Intel, AMD or ARM processor."
    again = "Then run this command again. The new Python is found, and the others can stay."
    get_python = f"install Python 3.11:\n{_HOW_TO_GET_PYTHON[build.system]}\n{again}"
    if support.everything and build.system_version >= support.oldest_system:
        return f"To run participants, and for all else, {get_python}"
    if not support.everything:
        obstacle = "Running participants on Linux needs an Intel or AMD processor."
    elif build.system == "macOS":
        obstacle = f"To run participants, update this Mac to macOS {support.oldest_system[0]}."
    else:
        glibc = ".".join(map(str, support.oldest_system))
        obstacle = f"Running participants needs glibc {glibc}, as in Debian 12 or Ubuntu 22.04."
    if build.ability:
        return obstacle
    return f"{obstacle}\nTo analyse and simulate here, install Python {support.analysis[0]}."
