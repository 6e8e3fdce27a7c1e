"""`rig.yaml`: the screen, sound device and other equipment that a study uses on this computer."""

import datetime
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from pydantic import Field

from experiment.booth.calibration import (
    log_calibration,
    measured_full_scale_db,
    measured_right_full_scale_db,
    require_own_readings,
    standing_calibrations,
)
from experiment.disk import replace
from experiment.errors import TwigsnapError
from experiment.protocol.yaml_file import YamlFile, read_yaml
from experiment.protocol.yaml_writing import commented_yaml
from experiment.session.equipment import LabEquipment, Volume
from experiment.session.record import Calibration, Device

RIG_FILE = Path("rig.yaml")
_HEADING = """\
# This study's screen, sound device and other equipment, on this computer. Do not share this file.
# twigsnap check lists the sound devices and the monitors.
"""


class BoothSettings(LabEquipment):
    """The contents of rig.yaml."""

    device: str | None = None
    """The sound device to use, by name."""
    screen: Annotated[int, Field(ge=1)] = 1
    """The participant's monitor, counted from 1."""
    calibration: Calibration | None = None
    """For this study alone, and only until its device is calibrated on this computer."""

    def calibrations(self) -> list[Calibration]:
        """Return the calibrations that count for this study, the newest first."""
        return standing_calibrations(self.calibration)

    def usual_device(self) -> str | None:
        """Return the device that is named here, or else the one that was calibrated last."""
        return self.device or next((made.device for made in self.calibrations()), None)

    def usual_calibration(self) -> Calibration | None:
        """Return the usual device's newest calibration, as far as is known without opening it."""
        device = (self.usual_device() or "").strip().casefold()
        return next(
            (made for made in self.calibrations() if made.device.strip().casefold() == device), None
        )


def load_booth(path: Path = RIG_FILE) -> BoothSettings:
    """Return the settings in rig.yaml, or the defaults if there is no such file."""
    return booth_in(read_yaml(path)) if path.exists() else BoothSettings()


def booth_in(file: YamlFile) -> BoothSettings:
    """Return the settings that a file holds, and refuse a calibration that was edited."""
    booth = file.validated(BoothSettings)
    if booth.calibration:
        require_own_readings(booth.calibration, file.path)
    return booth


def booth_to_calibrate() -> BoothSettings:
    """Return every setting but the calibration, which need not be readable to be replaced."""
    try:
        file = read_yaml(RIG_FILE)
        file.values.pop("calibration", None)
        return file.validated(BoothSettings)
    except TwigsnapError:
        # Writing the file afresh would drop these, and sessions would then run with no markers.
        if RIG_FILE.is_file() and re.search(b"markers|response_box", RIG_FILE.read_bytes()):
            raise
    return BoothSettings()


def save_calibration(
    device: Device,
    readings_db: Sequence[float],
    headphones: str,
    meter: str,
    right_readings_db: Sequence[float] = (),
    *,
    volume: Volume | None = None,
) -> Calibration:
    """Log a calibration for the whole computer, and make its device this study's.

    Readings that disagree are refused.
    """
    scale_db, right_db = measured_full_scale_db(readings_db), None
    if right_readings_db:
        right_db = measured_right_full_scale_db(right_readings_db, scale_db)
    calibration = Calibration(
        device=device.name,
        output=device.output,
        full_scale_db=scale_db,
        date=datetime.date.today(),
        headphones=headphones.strip() or "not stated",
        meter=meter.strip() or "not stated",
        readings_db=tuple(readings_db),
        right_full_scale_db=right_db,
        right_readings_db=tuple(right_readings_db),
        volume=volume,
    )
    log_calibration(calibration)
    booth = booth_to_calibrate().model_copy(update={"device": device.name})
    unused = {name for name, default in LabEquipment() if getattr(booth, name) == default}
    replace(RIG_FILE, commented_yaml(booth, _HEADING, {"calibration", *unused}).encode())
    return calibration
