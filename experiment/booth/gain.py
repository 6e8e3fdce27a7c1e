"""Which calibration holds for a device at its present volume, and so how loud a sitting plays."""

import datetime
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from experiment.errors import TwigsnapError
from experiment.protocol.loading import Materials
from experiment.protocol.model import Protocol
from experiment.protocol.sections import Safety
from experiment.session.record import Calibration, Device
from experiment.session.volume import Volume
from experiment.sound.safety import highest_exposure, safe_sounds
from experiment.sound.sound_set import NOMINAL_FULL_SCALE_DB, SoundSet

SESSION_BEGAN = "when this session began"


@dataclass(frozen=True)
class Gain:
    sounds: SoundSet
    calibration: Calibration | None
    volume: Volume | None
    """The system's volume at which the sounds have their levels, if that is settled yet."""
    warning: str


def calibrated_gain(
    materials: Materials, device: Device, volume: Volume | None, standing: Sequence[Calibration]
) -> Gain:
    """Return the device's calibrated gain, or the nominal one if it has no calibration.

    A calibration is refused at any other system volume than its own.
    """
    protocol = materials.protocol
    calibration, warning = calibration_for(standing, device.name, protocol.safety, device.output)
    if calibration is None:
        return Gain(safe_sounds(materials, device.rate_hz), None, None, warning)
    if volume and calibration.volume and not volume.matches(calibration.volume):
        change = volume.change_from(calibration.volume, "at the calibration")
        raise TwigsnapError("TODO", f"{change} Or run twigsnap calibrate.")
    doubts = warning, _volume_warning(calibration, volume), one_ear_warning(calibration, protocol)
    scales_db = calibration.full_scale_db, calibration.right_full_scale_db
    sounds = safe_sounds(materials, device.rate_hz, *scales_db)
    return Gain(sounds, calibration, calibration.volume or volume, " ".join(filter(None, doubts)))


def nominal_gain(
    materials: Materials,
    device: Device,
    volume: Volume | None,
    standing: Sequence[Calibration],
    began_at: Volume | None,
) -> Gain:
    """Return the gain at which a session that began uncalibrated sounds as it did then.

    A volume that a calibration has moved since is made up for. Any other must be put back, since
    making up for it would undo the choice of someone who found the sounds too loud.
    """
    same = (e for e in standing if e.is_of(device.name, device.output))
    since = next((e for e in same if not (e.volume and volume) or volume.matches(e.volume)), None)
    sounds = safe_sounds(materials, device.rate_hz)
    if began_at and volume and not volume.matches(began_at):
        refusal = TwigsnapError("TODO", volume.change_from(began_at, SESSION_BEGAN))
        if since is None or since.volume is None or began_at.is_muted:
            raise refusal
        moved_db = volume.left_db - began_at.left_db, volume.right_db - began_at.right_db
        left_db, right_db = (NOMINAL_FULL_SCALE_DB + each for each in moved_db)
        try:
            sounds = safe_sounds(materials, device.rate_hz, left_db, right_db)
        except TwigsnapError as error:  # They would clip.
            raise refusal from error
    warning = " ".join(_nominal_warnings(sounds, since, began_at))
    return Gain(sounds, None, volume if began_at else None, warning)


def _nominal_warnings(
    sounds: SoundSet, since: Calibration | None, began_at: Volume | None
) -> Iterator[str]:
    yield "This session began uncalibrated, and keeps its nominal levels."
    if since is None:
        yield "The limits cannot protect an ear."
    else:
        loudest_db = highest_exposure(sounds).rms_db + since.full_scale_db - sounds.full_scale_db
        limit_db = sounds.protocol.safety.max_rms_db
        over = f", which is over the limit of {limit_db:g}" if loudest_db > limit_db else ""
        yield f"By the booth's calibration, its loudest sound is {loudest_db:.0f} dB SPL{over}."
    if began_at is None:
        yield "Check that the volume is as it was."


def calibration_for(
    standing: Sequence[Calibration], device: str, safety: Safety, output: str | None = None
) -> tuple[Calibration | None, str]:
    """Return the calibration to use on this device, if any, and a warning about it, if any."""
    # Windows cuts long names short, often after a space, which a YAML file does not keep.
    named = [each for each in standing if each.device.strip() == device.strip()]
    if calibration := next((each for each in named if each.output in (None, output)), None):
        warnings = _age_warning(calibration, safety), alias_warning(device, calibration.output)
        return calibration, " ".join(filter(None, warnings))
    other = next((each for each in standing if output and each.output == output), None)
    if named and not other:
        cause = (
            f"'{device}' led to '{named[0].output}' when it was calibrated, and now leads to "
            f"'{output or 'another output'}'. The calibration is not used"
        )
    elif standing:
        cause = f"The calibration is for '{(other or standing[0]).device}', not '{device}', and is "
        cause += "not used"
        cause += f" (both lead to one output: give --device {other.device})" if other else ""
    else:
        name = f" '{device}'" if device else ""
        cause = f"The sound device{name} has not been calibrated"
    if safety.require_calibration:
        raise TwigsnapError("TODO", f"{cause}. This protocol requires one: run twigsnap calibrate.")
    return None, (
        f"{cause}, so levels are nominal and the limits cannot protect an ear. Start with the "
        "volume low, or run twigsnap calibrate."
    )


def _volume_warning(calibration: Calibration, volume: Volume | None) -> str:
    if volume is None:
        return "The system does not tell this device's volume. Check that it has not moved."
    if calibration.volume is None:
        return (
            "The calibration does not record the system's volume, so it cannot be checked. Run "
            "twigsnap calibrate."
        )
    return ""


def one_ear_warning(calibration: Calibration | None, protocol: Protocol) -> str:
    """Where the ears get different sounds, a gap between the earpieces is part of the result."""
    if calibration is None or calibration.right_full_scale_db is not None:
        return ""
    if all(each.sounds.is_diotic for each in protocol.variants):
        return ""
    cause = "The ears get different sounds, but only one earpiece was calibrated"
    if protocol.safety.require_calibration:
        raise TwigsnapError(
            "TODO",
            f"{cause}. This protocol requires a calibration: run twigsnap calibrate --each-ear.",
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
