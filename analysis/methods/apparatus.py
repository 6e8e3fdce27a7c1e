"""The sound device, its calibration and the software, as each sitting recorded them."""

import platform
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib import metadata
from typing import Any

from analysis.importers.sessions.loading import Session
from analysis.methods.equipment import equipment_sentences, input_words
from analysis.methods.wording import gap, listed, named, number, of_people, paragraph
from experiment.session.equipment import LabEquipment

_PROGRAMS = {
    "twigsnap": "twigsnap",
    "psychopy": "PsychoPy",
    "psychtoolbox": "Psychtoolbox",
    "questplus": "questplus",
    "python": "Python",
    "numpy": "NumPy",
    "scipy": "SciPy",
    "pandas": "pandas",
}


@dataclass(frozen=True)
class Equipment:
    """What a sitting ran on. Device and calibration are in words, and "" where there is none."""

    device: str
    device_name: str
    """Only for telling devices apart. It is often a person's, and is never written."""
    calibration: str
    versions: Mapping[str, str]
    lab: LabEquipment


def equipment_used(session: Session) -> list[Equipment]:
    """The manifest's, then that of each sitting that logged one."""
    first = session.manifest.model_dump(include={"device", "calibration", "versions", "equipment"})
    later = [first | event.details for event in session.events if event.kind == "sitting"]
    return [
        Equipment(
            _device(each["device"]),
            each["device"]["name"] if each["device"] else "",
            _calibration(each["calibration"]),
            each["versions"],
            LabEquipment.model_validate(each["equipment"] or {}),
        )
        for each in (first, *later)
    ]


def _device(device: Mapping[str, Any] | None) -> str:
    if device is None:
        return ""
    rate_khz = number(device["rate_hz"] / 1000)
    return f"{gap('make and model')} ({device['host_api']}, {rate_khz} kHz)"


def _calibration(calibration: Mapping[str, Any] | None) -> str:
    if calibration is None:
        return ""
    right_db = calibration.get("right_full_scale_db")
    return (
        f"headphones: {calibration['headphones'] or gap('the headphones')}, "
        f"meter: {calibration['meter'] or gap('the meter')}, "
        f"full scale: {number(calibration['full_scale_db'])} dB SPL"
        + (f" on the left and {number(right_db)} on the right" if right_db else "")
        + (", at a recorded system volume" if calibration.get("volume") else "")
    )


def apparatus(sessions: Sequence[Session]) -> str:
    people = of_people(sessions)
    in_browser = [each for each in people if each.manifest.in_browser]
    in_booth = [each for each in people if not each.manifest.in_browser]
    simulated = "No sound was played to simulated listeners, so their levels are nominal."
    return paragraph(
        _booth(in_booth) if in_booth else "",
        _browser(f"In {named(in_browser)}, the" if in_booth else "The") if in_browser else "",
        simulated if len(people) < len(sessions) else "",
    )


def _browser(opening: str) -> str:
    return paragraph(
        f"{opening} task ran in a web browser on each participant's own device, and answers were "
        "given by key or by touch. Sounds were played through Web Audio, and answers were timed on "
        "the sound's clock, so network delay entered no reaction time. Times may include the "
        "device's output delay, and gaps in the sound were not monitored.",
        "Participants set their own volume. Levels were therefore uncalibrated and are nominal: "
        "the sound pressure at the ear is unknown, and no level limit could be enforced there.",
        gap("the room, and the devices and headphones that were used"),
    )


def _booth(people: Sequence[Session]) -> str:
    used = [equipment for session in people for equipment in equipment_used(session)]
    devices = list(dict.fromkeys(equipment.device or gap("make and model") for equipment in used))
    calibrations = list(
        dict.fromkeys(equipment.calibration for equipment in used if equipment.calibration)
    )
    nominal = [
        each
        for each in people
        if not all(equipment.calibration for equipment in equipment_used(each))
    ]
    is_diotic = all(e.sounds.is_diotic for each in people for e in each.manifest.protocol.variants)
    device_count = len({(equipment.device_name, equipment.device) for equipment in used})
    noun = f"{device_count} sound devices," if device_count > 1 else "the sound device"
    inputs = dict.fromkeys(input_words(each.lab) for each in used)
    sentences = [
        f"The task ran in PsychoPy, and answers were given on {listed(inputs, 'or')}. "
        + ("The same signal was sent to both ears," if is_diotic else "Sounds were played")
        + f" through {noun} {listed(devices)}."
    ]
    if calibrations:
        sentences += [
            "Levels were calibrated with a sound level meter, using a band of noise around 1 kHz "
            f"({'; and '.join(calibrations)}).",
            gap("the coupler or artificial ear, and the meter's weighting"),
        ]
    if not is_diotic and not all("on the right" in each for each in calibrations):
        sentences.append("One earpiece's calibration was applied to both.")
    if nominal:
        which = f"In {named(nominal)}, levels" if calibrations else "Levels"
        sentences += [
            f"{which} were not calibrated and are nominal: differences in dB hold, but the sound "
            "pressure at the ear is unknown.",
            gap("the headphones, and how the volume was set"),
        ]
    sentences += equipment_sentences([each.lab for each in used])
    sentences.append(gap("the room, computer and display"))
    return paragraph(*sentences)


def software(sessions: Sequence[Session]) -> str:
    people = of_people(sessions)
    simulated = [session for session in sessions if session.manifest.simulated]
    now = {name: metadata.version(name) for name in ("twigsnap", "numpy", "scipy", "pandas")}
    return paragraph(
        f"Data were collected with {_recorded_programs(people)}." if people else "",
        f"Data were simulated with {_recorded_programs(simulated)}." if simulated else "",
        f"The analysis used {_programs([now | {'python': platform.python_version()}])}.",
    )


def _recorded_programs(sessions: Sequence[Session]) -> str:
    versions = [
        dict(equipment.versions) for session in sessions for equipment in equipment_used(session)
    ]
    if not any(record.phase == "staircase" for each in sessions for record in each.records):
        versions = [{k: v for k, v in each.items() if k != "questplus"} for each in versions]
    systems = sorted({each["system"] for each in versions if each.get("system")})
    systems = ["macOS" if each == "Darwin" else each for each in systems]
    return _programs(versions) + (f" on {listed(systems)}" if systems else "")


def _programs(versions: Iterable[Mapping[str, str]]) -> str:
    seen: dict[str, dict[str, None]] = defaultdict(dict)
    for each in versions:
        for name, version in each.items():
            seen[name][version] = None
    found = [f"{title} {' or '.join(seen[n])}" for n, title in _PROGRAMS.items() if n in seen]
    return listed(found) if found else gap("the software's versions")
