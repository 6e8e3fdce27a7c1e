"""The virtual booth with Windows' own Python and wheels in it, run by Wine 8.

What is slow to make stays in `.windows`, which may be deleted at any time.
"""

import os
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import psutil

from tests.booth.virtual import Booth

ROOT = Path(__file__).parents[2]
WORK = ROOT / ".windows"
PREFIX, PYTHON, PROJECT = WORK / "prefix", WORK / "python", WORK / "a lab's clone"
SCRIPTS = PROJECT / ".venv/Scripts"
DEVICE = "Null Output"


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


def fetch_python():
    if not (PYTHON / "python.exe").exists():
        shutil.rmtree(PYTHON, ignore_errors=True)
        place = ("--root-prefix", WORK / "mamba", "--prefix", PYTHON)
        source = ("--platform", "win-64", "--channel", "conda-forge")
        subprocess.run(["micromamba", "create", "-qy", *place, *source, "python=3.11"], check=True)


class WindowsBooth(Booth):
    def __enter__(self):
        super().__enter__()
        self.env |= {
            "WINEPREFIX": str(PREFIX),
            "WINEDEBUG": "-all",
            "LANG": "C.UTF-8",
            # Nothing may open a dialog or a browser. NumPy needs more of the C library than Wine's.
            "WINEDLLOVERRIDES": "mscoree,mshtml,winedbg.exe,iexplore.exe=;ucrtbase=n,b",
            "WINEPATH": ";".join(map(windows_path, (PYTHON, PYTHON / "Library/bin"))),
        }
        self.env.pop("PYTHONDONTWRITEBYTECODE", None)
        PREFIX.mkdir(parents=True, exist_ok=True)
        # An interrupt makes the server end every Windows process, and then itself.
        server = self.start("/usr/lib/wine/wineserver64", "--foreground", "--persistent")
        self.callback(server.wait, 30)
        self.callback(server.send_signal, 2)
        assert self.start("wine", "winecfg", "-v", "win10").wait(300) == 0
        return self

    def program(self):
        return "wine", SCRIPTS / "twigsnap.exe"

    def python(self, *arguments, python=SCRIPTS / "python.exe", **env):
        return self.converse("wine", python, *arguments, **env)

    def processes(self, word):
        """Return this booth's Windows processes with the word in their command, newest first."""
        ours = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                is_ours = process.environ().get("WINEPREFIX") == str(PREFIX)
                if is_ours and word in " ".join(process.cmdline()):
                    ours.append(process)
        return sorted(ours, key=lambda candidate: candidate.create_time(), reverse=True)


def copy_project():
    """The work tree as it stands, around the .venv of the last run."""
    for old in set(PROJECT.glob("*")) - {SCRIPTS.parent}:
        shutil.rmtree(old) if old.is_dir() else old.unlink()
    listing = ("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    for name in map(os.fsdecode, subprocess.check_output(listing, cwd=ROOT).split(b"\0")):
        if (ROOT / name).is_file():
            (PROJECT / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, PROJECT / name)


def supply_random_bytes():
    """Wheels built in Rust import ProcessPrng, which Wine 8 lacks. RtlGenRandom does the same."""
    (WORK / "forward.def").write_text("EXPORTS ProcessPrng=advapi32.SystemFunction036\n")
    library = PREFIX / "drive_c/windows/system32/bcryptprimitives.dll"
    for tool, *arguments in (
        ("as", os.devnull, "-o", "empty.o"),
        ("ld", "empty.o", "forward.def", "--shared", "--entry=0", "-o", library),
    ):
        subprocess.run([f"x86_64-w64-mingw32-{tool}", *arguments], cwd=WORK, check=True)


def skip_serial_ports():
    """PsychoPy imports pyserial, whose list of ports binds a call that Wine 8 lacks."""
    module = PROJECT / ".venv/Lib/site-packages/serial/tools/list_ports_windows.py"
    module.write_text("def comports(include_links=False):\n    return []\n")
