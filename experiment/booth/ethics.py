"""What an ethics form asks of a protocol: its duration, its loudest sounds and its bonus."""

from collections.abc import Iterable
from dataclasses import dataclass

from experiment.protocol.loading import Materials
from experiment.protocol.model import Protocol
from experiment.protocol.sections import bonus_amount
from experiment.protocol.settings import points_range
from experiment.run.progress import session_minutes
from experiment.sound.safety import highest_exposure
from experiment.sound.sound_set import SoundSet
from stimuli.tone import TONE_HZ


@dataclass(frozen=True)
class Fact:
    """One answer for the form, in two parts so that a page can set the second in smaller type."""

    figure: str
    remark: str = ""

    def __str__(self) -> str:
        return self.figure + self.remark


def ethics_facts(materials: Materials, is_calibrated: bool) -> dict[str, Fact]:
    """Return each fact, keyed by its heading."""
    protocol = materials.protocol
    sounds = SoundSet(protocol, materials.recording_paths)
    exposure = highest_exposure(sounds)
    scale = " SPL" if is_calibrated else " (nominal: not calibrated)"
    visits = protocol.visit_names or (None,)
    durations = sorted(session_minutes(sounds, visit) for visit in visits)
    duration = f"about {span(f'{minutes:.0f}' for minutes in durations)} minutes"
    points = [end for visit in visits for end in points_range(protocol.at_visit(visit))]
    least, most = (bonus_amount(end, protocol.bonus) for end in (min(points), max(points)))
    bonus = f"{least} to {most} {protocol.bonus.currency}"
    if len(visits) > 1:
        duration += f" at each of {len(visits)} visits"
        bonus += " at each visit"
    facts = {
        "Duration": Fact(duration),
        "Highest RMS level": Fact(f"{exposure.rms_db:.1f} dB", f"{scale}, over 150 ms"),
        "Highest peak level": Fact(f"{exposure.peak_db:.1f} dB", scale),
        "Background level": _background(protocol, scale),
        "Bonus": Fact(bonus),
    }
    variants = protocol.variants
    if any(variant.plays_tone and variant.sounds.tone_hz != TONE_HZ for variant in variants):
        facts["Tones"] = Fact("levels assume that the headphones are as strong there as at 1 kHz")
    return facts


def span(ordered: Iterable[str]) -> str:
    """Return "first to last", or the one value if those are the same."""
    values = list(ordered)
    return " to ".join(dict.fromkeys([values[0], values[-1]]))


def _background(protocol: Protocol, scale: str) -> Fact:
    settings = [variant.sounds for variant in protocol.variants]
    levels_db = sorted(sounds.background_db for sounds in settings if sounds.masker != "absent")
    if not levels_db:
        return Fact("none")
    levels = span(f"{level_db:.1f}" for level_db in levels_db)
    is_steady = all(sounds.masker == "steady" for sounds in settings)
    return Fact(f"{levels} dB", f"{scale}, {'throughout' if is_steady else 'for part of the time'}")
