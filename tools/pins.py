"""Renew constraints.txt, provided that the new pins hold on every supported Python.

Pins that still hold are kept. Other options go to uv: --upgrade moves every pin to the newest
version, and --upgrade-package NAME moves one.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tools.support import NO_COMPILING, SUPPORT, Ability, Build

ROOT = Path(__file__).parents[1]
CONSTRAINTS = ROOT / "constraints.txt"
HEADER = """\
# The versions that bootstrap.py installs, on every supported system and Python.
# To renew: python -m tools.pins
"""
BUILDS = tuple(
    Build(version, system, processor, support.oldest_system)
    for (system, processor), support in SUPPORT.items()
    for version in (*support.everything, *support.analysis)
)
# uv takes 3.11 to mean 3.11.0. Some pins differ on later patches, such as the last installer's.
LATER_PATCHES = {"3.11": ("3.11.2", "3.11.9"), "3.12": ("3.12.3",)}
TARGETS = tuple(
    (build, version)
    for build in BUILDS
    for version in LATER_PATCHES.get(build.version, (build.version,))
)


class PinError(Exception):
    """The pins do not hold."""


def _compile(*options: str | Path, extra_input: str = "", macos: str = "13.0") -> str:
    command = (sys.executable, "-m", "uv", "pip", "compile", "--python", sys.executable)
    sources = ("pyproject.toml", "-") if extra_input else ("pyproject.toml",)
    done = subprocess.run(
        [*command, "--no-header", "--no-annotate", *NO_COMPILING, *sources, *options],
        cwd=ROOT,
        env=os.environ | {"MACOSX_DEPLOYMENT_TARGET": macos},
        input=extra_input,
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    if done.returncode:
        raise PinError(done.stderr)
    return done.stdout


def _requirements(text: str) -> list[Requirement]:
    return [Requirement(line) for line in text.splitlines() if line and not line.startswith("#")]


def resolve(build: Build, version: str, constraints: Path) -> dict[str, str]:
    """Return each package, and its version, that a build installs without compiling."""
    processor = {"x64": "x86_64", "arm64": "aarch64"}[build.processor]
    oldest = [str(part) for part in build.system_version]
    system = {
        "Windows": "pc-windows-msvc",
        "macOS": "apple-darwin",
        "Linux": f"manylinux_{'_'.join(oldest)}",
    }[build.system]
    target = (f"--python-platform={processor}-{system}", f"--python-version={version}")
    options = [*target, "--group=installers"]
    extra_input = []
    if build.ability == Ability.EVERYTHING and build.system == "Linux":
        options.append("--all-extras")
    if build.ability == Ability.EVERYTHING and build.system == "macOS":
        # Most of PyObjC's parts depend on the release of macOS, which uv cannot be told.
        pins = _requirements(constraints.read_text("utf-8"))
        extra_input += [pin.name for pin in pins if pin.name.startswith("pyobjc")]
    macos = ".".join(oldest) if build.system == "macOS" else "13.0"
    listing = _compile(*options, "-c", constraints, extra_input="\n".join(extra_input), macos=macos)
    return {package.name: str(package.specifier) for package in _requirements(listing)}


def check(build: Build, version: str, constraints: Path = CONSTRAINTS) -> None:
    """Raise PinError unless a build gets wheels, all pinned, and PsychoPy if it is promised."""
    resolved = resolve(build, version, constraints)
    markers = {
        "python_full_version": version,
        "python_version": build.version,
        "sys_platform": {"Windows": "win32", "macOS": "darwin", "Linux": "linux"}[build.system],
        "platform_machine": "x86_64" if build.processor == "x64" else "aarch64",
    }
    if (build.system, build.processor) == ("macOS", "arm64"):
        markers["platform_machine"] = "arm64"
    pinned = {
        canonicalize_name(pin.name): str(pin.specifier)
        for pin in _requirements(constraints.read_text("utf-8"))
        if pin.marker is None or pin.marker.evaluate(markers)
    }
    if loose := sorted(name for name, _ in resolved.items() - pinned.items()):
        raise PinError(f"These are not pinned: {', '.join(loose)}.")
    if ("psychopy" in resolved) != (build.ability == Ability.EVERYTHING):
        raise PinError("pyproject.toml and tools/support.py disagree on whether PsychoPy installs.")


def without_needless_markers(pins: str) -> str:
    """Keep markers only on packages that have several pins.

    A pin installs nothing, so the rest need none. PyObjC's would do harm: they compare the
    system's release with a version, on which some pips crash under Linux.
    """
    lines = pins.splitlines()
    counts = Counter(line.split("==")[0] for line in lines)
    kept = (line if counts[line.split("==")[0]] > 1 else line.split(" ;")[0] for line in lines)
    return "".join(f"{line}\n" for line in kept)


def renew(uv_options: list[str]) -> None:
    """Resolve the pins afresh, and replace constraints.txt only once every target takes them."""
    with tempfile.TemporaryDirectory() as folder:
        draft = Path(folder, CONSTRAINTS.name)
        draft.write_bytes(CONSTRAINTS.read_bytes())  # uv prefers what its output file holds.
        oldest = min(build.version for build in BUILDS)
        everywhere = ("--universal", f"--python-version={oldest}", "--all-extras", "--group=pins")
        pins = _compile(*everywhere, "--output-file", draft, *uv_options)
        draft.write_text(HEADER + without_needless_markers(pins), "utf-8", newline="\n")
        for build, version in TARGETS:
            print(f"Checking {replace(build, version=version)}", flush=True)
            check(build, version, draft)
        CONSTRAINTS.write_bytes(draft.read_bytes())


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.pins", description=__doc__)
    try:
        renew(parser.parse_known_args()[1])
    except PinError as error:
        sys.exit(
            f"{error}\nconstraints.txt is unchanged. If a version lacks a wheel, limit that "
            "package for that system in pyproject.toml, and run this command again."
        )
    print("constraints.txt is renewed. Now run: python3 bootstrap.py test")


if __name__ == "__main__":
    main()
