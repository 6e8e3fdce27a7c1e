"""What an ethics form asks of a protocol."""

from collections.abc import Iterable

from experiment.protocol.bonus import bonus_amount, points_range
from experiment.protocol.loading import Materials
from experiment.protocol.model import Protocol
from experiment.run.duration import session_minutes
from experiment.sound.safety import highest_exposure
from experiment.sound.sound_set import SoundSet
from stimuli.tone import TONE_HZ


def ethics_facts(materials: Materials, is_calibrated: bool) -> dict[str, str]:
    protocol = materials.protocol
    sounds = SoundSet(protocol, materials.recording_paths)
    exposure = highest_exposure(sounds)
    unit = "dB SPL" if is_calibrated else "dB (nominal: not calibrated)"
    visits = protocol.visit_names or (None,)
    each_visit = " at each visit" if len(visits) > 1 else ""
    minutes = span(f"{each:.0f}" for each in sorted(session_minutes(sounds, v) for v in visits))
    points = [end for visit in visits for end in points_range(protocol.at_visit(visit))]
    least, most = (bonus_amount(end(points), protocol.bonus) for end in (min, max))
    facts = {
        "Duration": f"about {minutes} minutes"
        + (each_visit and f" at each of {len(visits)} visits"),
        "Highest RMS level": f"{exposure.rms_db:.1f} {unit}, over 150 ms",
        "Highest peak level": f"{exposure.peak_db:.1f} {unit}",
        "Background level": _background(protocol, unit),
        "Bonus": f"{least} to {most} {protocol.bonus.currency}{each_visit}",
    }
    if any(each.plays_tone and each.sounds.tone_hz != TONE_HZ for each in protocol.variants):
        facts["Tones"] = "levels assume that the headphones are as strong there as at 1 kHz"
    return facts


def span(ordered: Iterable[str]) -> str:
    values = list(ordered)
    return " to ".join(dict.fromkeys([values[0], values[-1]]))


def _background(protocol: Protocol, unit: str) -> str:
    heard = [each.sounds for each in protocol.variants if each.sounds.masker != "absent"]
    if not heard:
        return "none"
    levels = span(f"{level_db:.1f}" for level_db in sorted(each.background_db for each in heard))
    is_steady = all(each.sounds.masker == "steady" for each in protocol.variants)
    return f"{levels} {unit}, {'throughout' if is_steady else 'for part of the time'}"
