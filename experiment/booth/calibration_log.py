"""This computer's calibrations, which all of its studies share.

Each entry is a new file. So every login can add one, even where it may not change another's.
"""

import datetime
import platform
import re
import sys
from contextlib import suppress
from pathlib import Path

from platformdirs import site_data_path, user_data_path

from experiment.booth.calibration import require_own_readings
from experiment.disk import replace
from experiment.errors import TwigsnapError
from experiment.protocol.commented import commented_yaml
from experiment.protocol.fields import Section
from experiment.protocol.yaml_file import read_yaml
from experiment.session.record import Calibration, Device

_HEADING = """\
# Written by twigsnap calibrate, for every study on this computer. Do not edit or share this file:
# it sets how loud every sound really is. A file with a higher number outranks it.
"""


class _Entry(Section):
    device: str
    """The device whose earlier calibrations no longer count."""
    output: str | None = None
    """What it led to."""
    calibration: Calibration | None = None
    """null: a calibration was begun, in which the volume may have moved."""


def log_folder() -> Path:
    """Return where the entries are. Linux has no such folder that every user may write to."""
    if sys.platform == "win32":
        return site_data_path("twigsnap", appauthor=False) / "calibrations"
    if sys.platform == "darwin":
        return Path("/Users/Shared/twigsnap-calibrations")
    # Computers can share a home folder.
    computer = re.sub(r"[^\w.-]", "_", platform.node())
    return user_data_path("twigsnap") / "calibrations" / computer


def standing_calibrations(*older: Calibration | None) -> list[Calibration]:
    """Return those that still count, the newest first.

    The `older` ones, oldest first, are a session's or a rig.yaml's. Any entry outranks them.
    """
    standing: list[Calibration] = []
    for entry in (*map(_entry_of, filter(None, older)), *map(_read, _paths())):
        kept = [each for each in standing if not each.is_of(entry.device, entry.output)]
        standing = [entry.calibration, *kept] if entry.calibration else kept
    return standing


def withdraw_calibration(device: Device) -> None:
    """Void the device's calibration, as a knob that no system can see is about to be turned."""
    _add(_Entry(device=device.name, output=device.output))


def log_calibration(calibration: Calibration) -> None:
    _add(_entry_of(calibration))


def _entry_of(calibration: Calibration) -> _Entry:
    return _Entry(device=calibration.device, output=calibration.output, calibration=calibration)


def _paths() -> list[Path]:
    return sorted(log_folder().glob("[0-9]" * 6 + "-*.yaml"))


def _read(path: Path) -> _Entry:
    try:
        entry = read_yaml(path).validated(_Entry)
        if entry.calibration:
            require_own_readings(entry.calibration, path)
    except TwigsnapError as error:
        raise TwigsnapError(
            "damaged_calibration",
            f"{error.message.problem} Failing that, delete it and calibrate again.",
            file=str(path),
            cause=error.kind,
        ) from error
    return entry


def _add(entry: _Entry) -> None:
    """It is numbered, since a computer's clock can be set back."""
    folder, number = log_folder(), max((int(each.name[:6]) for each in _paths()), default=0) + 1
    folder.mkdir(parents=True, exist_ok=True)
    if sys.platform == "darwin":
        with suppress(OSError):
            folder.chmod(0o1777)
    path = folder / f"{number:06d}-{datetime.date.today()}.yaml"
    replace(path, commented_yaml(entry, _HEADING).encode())
