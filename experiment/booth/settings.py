"""`rig.yaml`: this computer's screen, sound device and calibration, and any other equipment."""

import datetime
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from pydantic import Field

from experiment.booth.calibration import (
    STEPS_DB,
    implied_full_scale_db,
    measured_full_scale_db,
    measured_right_full_scale_db,
)
from experiment.disk import replace
from experiment.errors import TwigsnapError
from experiment.protocol.commented import commented_yaml
from experiment.protocol.model import Protocol
from experiment.protocol.sections import Safety
from experiment.protocol.yaml_file import YamlFile, read_yaml
from experiment.session.equipment import LabEquipment
from experiment.session.record import Calibration, Device
from experiment.sound.sound_set import NOMINAL_FULL_SCALE_DB

RIG_FILE = Path("rig.yaml")
WITHDRAWN_FILE = Path("rig-withdrawn.yaml")
_HEADING = """\
# This computer's screen and sound device, written by twigsnap calibrate. Do not share this file,
# and do not edit the calibration: it sets how loud every sound really is.
"""


class BoothSettings(LabEquipment):
    device: str | None = None
    """The sound device to use, by name. twigsnap check lists them."""
    screen: Annotated[int, Field(ge=1)] = 1
    """The participant's monitor, counted from 1. twigsnap check lists them."""
    calibration: Calibration | None = None


def load_booth(path: Path = RIG_FILE) -> BoothSettings:
    return booth_in(read_yaml(path)) if path.exists() else BoothSettings()


def booth_in(file: YamlFile) -> BoothSettings:
    booth, path = file.validated(BoothSettings), file.path
    for ear in ("", "right_") if booth.calibration else ():
        stated_db, readings_db = (
            getattr(booth.calibration, ear + name) for name in ("full_scale_db", "readings_db")
        )
        if len(readings_db) == len(STEPS_DB):
            implied_db = implied_full_scale_db(readings_db)
            if stated_db is None or abs(stated_db - implied_db) > 0.1:
                stated = "missing" if stated_db is None else f"{stated_db:g}"
                raise TwigsnapError(
                    f"{path}: {ear}full_scale_db is {stated}, but its readings give "
                    f"{implied_db:g}. Put it back, or run twigsnap calibrate."
                )
    return booth


def booth_to_calibrate() -> BoothSettings:
    """Every setting but the calibration, which may no longer be readable."""
    try:
        file = read_yaml(RIG_FILE)
        file.values.pop("calibration", None)
        return file.validated(BoothSettings)
    except TwigsnapError:
        # Writing the file afresh would drop these, and sessions would then run with no markers.
        if RIG_FILE.is_file() and re.search(b"markers|response_box", RIG_FILE.read_bytes()):
            raise
    return BoothSettings()


def withdraw_calibration() -> bool:
    """For when the volume is about to move. Returns whether there was anything to set aside."""
    with suppress(TwigsnapError):
        if load_booth().calibration is None:
            return False
    kept = booth_to_calibrate().model_copy(update={"device": None})
    RIG_FILE.replace(WITHDRAWN_FILE)
    if kept != BoothSettings():
        _write(kept, RIG_FILE)
    return True


def save_calibration(
    device: Device,
    readings_db: Sequence[float],
    headphones: str,
    meter: str,
    right_readings_db: Sequence[float] = (),
) -> Calibration:
    """Also makes this the booth's device. Readings that disagree are refused."""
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
    )
    changed = {"device": device.name, "calibration": calibration}
    save_booth(booth_to_calibrate().model_copy(update=changed))
    return calibration


def save_booth(booth: BoothSettings, path: Path = RIG_FILE) -> None:
    _write(booth, path)
    path.with_name(WITHDRAWN_FILE.name).unlink(missing_ok=True)


def _write(booth: BoothSettings, path: Path) -> None:
    unused = {name for name, default in LabEquipment() if getattr(booth, name) == default}
    replace(path, commented_yaml(booth, _HEADING, unused).encode())


def full_scale_db(calibration: Calibration | None) -> float:
    return NOMINAL_FULL_SCALE_DB if calibration is None else calibration.full_scale_db


def calibration_for(
    booth: BoothSettings, device: str, safety: Safety, output: str | None = None
) -> tuple[Calibration | None, str]:
    """The calibration to use on this device, if any, and a warning about it, if any."""
    calibration = booth.calibration
    if calibration is None:
        named = f" '{device}'" if device else ""
        cause = f"The sound device{named} has not been calibrated"
    # Windows cuts long names short, often after a space, which rig.yaml does not keep.
    elif calibration.device.strip() != device.strip():
        cause = f"The calibration is for '{calibration.device}', not '{device}', and is not used"
        if output is not None and output == calibration.output:
            cause = f"{cause} (both lead to one output: give --device {calibration.device})"
    elif calibration.output not in (None, output):
        cause = (
            f"'{device}' led to '{calibration.output}' when it was calibrated, and now leads to "
            f"'{output or 'another output'}'. The calibration is not used"
        )
    else:
        warnings = _age_warning(calibration, safety), alias_warning(device, calibration.output)
        return calibration, " ".join(filter(None, warnings))
    if safety.require_calibration:
        raise TwigsnapError(f"{cause}. This protocol requires one: run twigsnap calibrate.")
    return None, (
        f"{cause}, so levels are nominal and the limits cannot protect an ear. Start with the "
        "volume low, or run twigsnap calibrate."
    )


def one_ear_warning(calibration: Calibration | None, protocol: Protocol) -> str:
    """Where the ears get different sounds, a gap between the earpieces is part of the result."""
    if calibration is None or calibration.right_full_scale_db is not None:
        return ""
    if all(each.sounds.is_diotic for each in protocol.variants):
        return ""
    cause = "The ears get different sounds, but only one earpiece was calibrated"
    if protocol.safety.require_calibration:
        raise TwigsnapError(
            f"{cause}. This protocol requires a calibration: run twigsnap calibrate --each-ear."
        )
    return f"{cause}, so the other's level is unknown. Run twigsnap calibrate --each-ear."


def _age_warning(calibration: Calibration, safety: Safety) -> str:
    age_days = (datetime.date.today() - calibration.date).days
    if age_days < -1:
        return (
            f"The calibration is dated {calibration.date}, in the future. Check this computer's "
            "clock, or run twigsnap calibrate."
        )
    if age_days > safety.calibration_warn_days:
        return f"The calibration is {age_days} days old. Run twigsnap calibrate."
    return ""


def alias_warning(device: str, output: str | None) -> str:
    """`output` is what the device is known to lead to."""
    aliases = r"sound mapper|primary sound|^(default|sysdefault|dmix|pulse|pulseaudio|pipewire)$"
    if output is None and re.search(aliases, device, re.I):
        return (
            f"'{device}' follows the system's sound settings, so other headphones would go "
            "unnoticed. Run twigsnap calibrate, and choose the sound card itself if it is listed."
        )
    return ""


def bluetooth_warning(device: str) -> str:
    """Judged by name, which is all that the audio library tells us."""
    if re.search(r"bluetooth|bluez|bluealsa|a2dp|airpods|hands-?free|\bbt\b|buds", device, re.I):
        return f"'{device}' looks like Bluetooth, which delays sound by about 0.2 s. Use a cable."
    return ""
