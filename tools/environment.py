"""The .venv folder: whether to keep what is there, and making it afresh."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from tools.pythons import Python, examine
from tools.support import NO_COMPILING, WHEELS_ONLY


def call(*command: str | Path, cwd: Path) -> None:
    """Print a command and run it. If it fails, stop."""
    words = [str(part) for part in command]
    shown = " ".join(word or '""' for word in words)
    print(f"> {shown}", flush=True)
    if subprocess.run(words, cwd=cwd, check=False).returncode:
        sys.exit(f"This step failed, for the reason above: {shown}")


@dataclass(frozen=True)
class Environment:
    """The virtual environment in a project's folder."""

    project: Path

    @property
    def folder(self) -> Path:
        return self.project / ".venv"

    @property
    def _stamp(self) -> Path:
        """The file that marks the folder as ours. Once the folder is whole, it holds its path."""
        return self.folder / "made-by-bootstrap"

    def program(self, name: str) -> Path:
        return self.folder / (f"Scripts/{name}.exe" if os.name == "nt" else f"bin/{name}")

    def python(self) -> Python | None:
        """Return the Python inside, unless the folder is absent, broken, half made or moved."""
        if self._stamp.is_file() and self._stamp.read_bytes() != bytes(self.folder):
            return None
        inside = examine(self.program("python"))
        # With no pyvenv.cfg it is the system's own Python, which must not be installed into.
        return inside if inside and inside.prefix == self.folder.resolve() else None

    def may_be_replaced(self) -> bool:
        """Tell whether the folder is absent, empty or ours, and so holds nothing of the user's."""
        if self.folder.is_symlink():
            return False
        if self.folder.is_dir():
            return self._stamp.is_file() or not any(self.folder.iterdir())
        return not self.folder.exists()

    def create(self, python: Python) -> None:
        """Make the folder afresh, with pip and nothing else."""
        if not self.may_be_replaced():
            sys.exit(
                f"{self.folder} is in the way of an environment for {python.build}, and may hold "
                "files of yours. Rename or delete it, and run this command again."
            )
        if self.folder.exists():
            if self.folder.resolve() in (Path(sys.prefix).resolve(), python.prefix):
                sys.exit(
                    f"{self.folder} must be made afresh, but this is running from it. "
                    "Run this command again in a new terminal, without activating twigsnap."
                )
            print(f"Making {self.folder} afresh.")
            shutil.rmtree(self.folder)
        self.folder.mkdir()
        self._stamp.touch()
        call(python.path, "-m", "venv", "--without-pip", self.folder, cwd=self.project)
        self.add_pip(python)
        self._stamp.write_bytes(bytes(self.folder))

    def add_pip(self, python: Python) -> None:
        if "ensurepip" in python.modules:
            call(self.program("python"), "-m", "ensurepip", "--default-pip", cwd=self.project)
        else:
            # Debian packs ensurepip apart, so there the pip outside may have to do the work.
            self._install((python.path, "-m", "pip", "--python", self.folder), WHEELS_ONLY, "pip")

    def install(self, extras: str) -> None:
        """Install the project at the pinned versions. `extras` is such as "[test]", or empty."""
        pip = (self.program("python"), "-m", "pip")
        # The pinned pip comes first, because older ones cannot pin what packs the sources.
        self._install(pip, WHEELS_ONLY, "pip")
        packing = "--build-constraint=constraints.txt"
        self._install(pip, *NO_COMPILING, packing, "--editable", f".{extras}")

    def _install(self, pip: tuple[str | Path, ...], *wanted: str) -> None:
        call(*pip, "install", "--quiet", "--constraint=constraints.txt", *wanted, cwd=self.project)
