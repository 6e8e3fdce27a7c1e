"""Which calibration holds for a device at its present volume, and so how loud a sitting plays."""

import datetime
import re
from collections.abc import Sequence
from dataclasses import dataclass

from experiment.errors import Message, Remedy, TwigsnapError
from experiment.protocol.loading import Materials
from experiment.protocol.model import Protocol
from experiment.protocol.sections import Safety
from experiment.session.equipment import Volume
from experiment.session.record import Calibration, Device
from experiment.sound.safety import highest_exposure, safe_sounds
from experiment.sound.sound_set import NOMINAL_FULL_SCALE_DB, SoundSet

CALIBRATE = Remedy("calibrate", "Run twigsnap calibrate.")
_OR_CALIBRATE = Remedy("calibrate", "Or run twigsnap calibrate.")
_CALIBRATE_EACH_EAR = Remedy("calibrate", "Run twigsnap calibrate --each-ear.", {"each_ear": True})


@dataclass(frozen=True)
class Gain:
    """A protocol's sounds, scaled for one device, and what that scale rests on."""

    sounds: SoundSet
    calibration: Calibration | None
    volume: Volume | None
    """The system's volume at which the sounds have their levels, if that is settled yet."""
    warnings: tuple[Message, ...]


def calibrated_gain(
    materials: Materials, device: Device, volume: Volume | None, standing: Sequence[Calibration]
) -> Gain:
    """Return the device's calibrated gain, or the nominal one if it has no calibration.

    A calibration is refused at any other system volume than its own.
    """
    protocol = materials.protocol
    calibration, warnings = calibration_for(standing, device.name, protocol.safety, device.output)
    if calibration is None:
        return Gain(safe_sounds(materials, device.rate_hz), None, None, warnings)
    if volume and calibration.volume and not volume.matches(calibration.volume):
        raise volume_moved(volume, calibration.volume, "at the calibration", _OR_CALIBRATE)
    doubts = _volume_warning(calibration, volume), one_ear_warning(calibration, protocol)
    warnings += tuple(filter(None, doubts))
    scales_db = calibration.full_scale_db, calibration.right_full_scale_db
    sounds = safe_sounds(materials, device.rate_hz, *scales_db)
    return Gain(sounds, calibration, calibration.volume or volume, warnings)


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
    holding = (
        made
        for made in standing
        if made.is_of(device.name, device.output)
        and (not (made.volume and volume) or volume.matches(made.volume))
    )
    since = next(holding, None)
    sounds = safe_sounds(materials, device.rate_hz)
    if began_at and volume and not volume.matches(began_at):
        refusal = volume_moved(volume, began_at)
        if since is None or since.volume is None or began_at.is_muted:
            raise refusal
        left_db = NOMINAL_FULL_SCALE_DB + (volume.left_db - began_at.left_db)
        right_db = NOMINAL_FULL_SCALE_DB + (volume.right_db - began_at.right_db)
        try:
            sounds = safe_sounds(materials, device.rate_hz, left_db, right_db)
        except TwigsnapError as error:  # They would clip.
            raise refusal from error
    warning = _nominal_warning(sounds, since, began_at)
    return Gain(sounds, None, volume if began_at else None, (warning,))


def volume_moved(
    now: Volume, before: Volume, when: str = "when this session began", *remedies: Remedy
) -> TwigsnapError:
    """Return the refusal to play at another volume. `when` completes "than it was"."""
    gap_db = now.above_db(before)
    size = "far" if abs(gap_db) > 200 else f"{abs(gap_db):.1f} dB"
    change = f"{size} {'higher' if gap_db > 0 else 'lower'} than it was {when}"
    return TwigsnapError(
        "volume_moved",
        f"The system's volume is {'muted' if now.is_muted else change}. {before.how_to_restore}",
        *remedies,
        above_db=gap_db,
        is_muted=now.is_muted,
        percent=before.percent,
    )


def _nominal_warning(
    sounds: SoundSet, since: Calibration | None, began_at: Volume | None
) -> Message:
    """Say how loud an uncalibrated session is, if the booth has been calibrated `since`."""
    sentences, loudest_db = ["This session began uncalibrated, and keeps its nominal levels."], None
    limit_db = sounds.protocol.safety.max_rms_db
    if since is None:
        sentences.append("The limits cannot protect an ear.")
    else:
        loudest_db = highest_exposure(sounds).rms_db + since.full_scale_db - sounds.full_scale_db
        over = f", which is over the limit of {limit_db:g}" if loudest_db > limit_db else ""
        sentences.append(
            f"By the booth's calibration, its loudest sound is {loudest_db:.0f} dB SPL{over}."
        )
    if began_at is None:
        sentences.append("Check that the volume is as it was.")
    return Message("stays_nominal", " ".join(sentences), loudest_db=loudest_db)


def calibration_for(
    standing: Sequence[Calibration], device: str, safety: Safety, output: str | None = None
) -> tuple[Calibration | None, tuple[Message, ...]]:
    """Return the calibration to use on this device, if any, and the warnings about it."""
    # Windows cuts long names short, often after a space, which a YAML file does not keep.
    named = [made for made in standing if made.device.strip() == device.strip()]
    if calibration := next((made for made in named if made.output in (None, output)), None):
        warnings = _age_warning(calibration, safety), alias_warning(device, calibration.output)
        return calibration, tuple(filter(None, warnings))
    same_output = next((made for made in standing if output and made.output == output), None)
    remedies = [CALIBRATE]
    if named and not same_output:
        cause = "other_output"
        why = (
            f"'{device}' led to '{named[0].output}' when it was calibrated, and now leads to "
            f"'{output or 'another output'}'. The calibration is not used"
        )
    elif standing:
        cause, calibrated = "other_device", (same_output or standing[0]).device
        why = f"The calibration is for '{calibrated}', not '{device}', and is not used"
        if same_output:
            why += " (both lead to one output)"
            choose = Remedy("choose_device", f"Give --device {calibrated}.", {"device": calibrated})
            remedies = [choose, _OR_CALIBRATE]
    else:
        cause, name = "never", f" '{device}'" if device else ""
        why = f"The sound device{name} has not been calibrated"
    if safety.require_calibration:
        problem = f"{why}. This protocol requires a calibration."
        raise TwigsnapError("calibration_required", problem, *remedies, cause=cause)
    problem = (
        f"{why}, so levels are nominal and the limits cannot protect an ear. Start with the "
        "volume low."
    )
    return None, (Message("uncalibrated", problem, *remedies[:-1], _OR_CALIBRATE, cause=cause),)


def one_ear_warning(calibration: Calibration | None, protocol: Protocol) -> Message | None:
    """Warn, or refuse, where the ears get different sounds and only one earpiece was measured.

    A gap between the earpieces would then be part of the result.
    """
    if calibration is None or calibration.right_full_scale_db is not None:
        return None
    if all(variant.sounds.is_diotic for variant in protocol.variants):
        return None
    why = "The ears get different sounds, but only one earpiece was calibrated"
    if protocol.safety.require_calibration:
        problem = f"{why}. This protocol requires a calibration."
        raise TwigsnapError("calibration_required", problem, _CALIBRATE_EACH_EAR, cause="one_ear")
    problem = f"{why}, so the other's level is unknown."
    return Message("one_ear_calibrated", problem, _CALIBRATE_EACH_EAR)


def alias_warning(device: str, output: str | None) -> Message | None:
    """Warn of a name that stands for whatever is plugged in, unless its `output` is known."""
    aliases = r"sound mapper|primary sound|^(default|sysdefault|dmix|pulse|pulseaudio|pipewire)$"
    if output is None and re.search(aliases, device, re.I):
        return Message(
            "device_is_alias",
            f"'{device}' follows the system's sound settings, so other headphones would go "
            "unnoticed. Choose the sound card itself, if it is listed, when you calibrate.",
            CALIBRATE,
        )
    return None


def bluetooth_warning(device: str) -> Message | None:
    """Warn of a Bluetooth device. It is judged by name, which is all that PortAudio tells."""
    if re.search(r"bluetooth|bluez|bluealsa|a2dp|airpods|hands-?free|\bbt\b|buds", device, re.I):
        return Message(
            "bluetooth",
            f"'{device}' looks like Bluetooth, which delays sound by about 0.2 s. Use a cable.",
        )
    return None


def _volume_warning(calibration: Calibration, volume: Volume | None) -> Message | None:
    if volume is None:
        return Message(
            "volume_unknown",
            "The system does not tell this device's volume. Check that it has not moved.",
        )
    if calibration.volume is None:
        return Message(
            "calibration_lacks_volume",
            "The calibration does not record the system's volume, so it cannot be checked.",
            CALIBRATE,
        )
    return None


def _age_warning(calibration: Calibration, safety: Safety) -> Message | None:
    age_days = (datetime.date.today() - calibration.date).days
    if age_days < -1:
        return Message(
            "calibration_in_future",
            f"The calibration is dated {calibration.date}, in the future. Check this computer's "
            "clock.",
            _OR_CALIBRATE,
        )
    if age_days > safety.calibration_warn_days:
        problem = f"The calibration is {age_days} days old."
        return Message("calibration_old", problem, CALIBRATE)
    return None
