"""What one protocol played, and in which ear."""

from collections.abc import Sequence

from analysis.importers.sessions.loading import Session
from analysis.importers.sessions.presentations import sound_sets
from analysis.methods.wording import (
    gap,
    level_unit,
    listed,
    mean_and_sd,
    number,
    paragraph,
    quoted,
)
from analysis.progress.quality import scale_of_sessions
from experiment.protocol.model import Protocol
from experiment.protocol.sounds import Sounds
from experiment.protocol.staircase import THRESHOLD_ACCURACY
from stimuli.levels import LEVEL_WINDOW_S
from stimuli.noise import WHITE_BAND_HZ
from stimuli.snap import BAND_HZ, MODES_HZ
from stimuli.tone import TONE_HZ, gate_ramp_s

_WINDOW = f"{number(1000 * LEVEL_WINDOW_S)} ms"


def _band(band_hz: tuple[float, float]) -> str:
    return f"{number(band_hz[0] / 1000)} to {number(band_hz[1] / 1000)} kHz"


_SOUNDS = {
    "snap": f"a synthesised twig snap ({_WINDOW}; one sharp crack and two to five smaller ones, "
    f"{_band(BAND_HZ)}, with damped resonances near {listed(map(number, MODES_HZ))} Hz)",
    "wind": "synthesised wind (steady low-pass noise with a broad resonance near 760 Hz)",
    "white": f"white noise ({_band(WHITE_BAND_HZ)})",
}
_EARS = {
    "both": "both ears in phase",
    "left": "the left ear only",
    "right": "the right ear only",
    "antiphase": "both ears in antiphase",
}


def stimuli(sessions: Sequence[Session]) -> str:
    """The protocol's own sounds, and then only the sentences that differ for a condition."""
    protocol, unit = sessions[0].manifest.protocol, level_unit(sessions)
    variants, sets = protocol.variants, sound_sets(protocol)
    names_ears = not all(each.sounds.is_diotic for each in variants)
    usual = _sentences(protocol, unit, names_ears)
    sentences = [*usual, _staircase(sessions, unit) if protocol.levels.staircase_trials else ""]
    for alike in sets:
        own = _sentences(protocol.under(alike[0]), unit, names_ears)
        if changed := [each for each in own if each not in usual]:
            names = quoted(each.name for each in alike)
            sentences.append(f"For {names}, this differed as follows. {' '.join(changed)}")
    tones = [each.sounds for each in variants if each.plays_tone]
    is_short = any(each.tone_s < LEVEL_WINDOW_S for each in tones)
    is_off_band = any(each.tone_hz != TONE_HZ for each in tones) and unit == "dB SPL"
    return paragraph(
        *sentences,
        f"Levels of brief sounds are RMS over their loudest {_WINDOW}"
        + (", or over the whole of a shorter tone." if is_short else "."),
        "Each level is that in one ear." if names_ears else "",
        "" if unit == "dB SPL" else "Without a calibration they are nominal (see Apparatus).",
        "Tone levels were not corrected for the headphones' frequency response. "
        + gap("that response at the tones' frequencies, relative to 1 kHz")
        if is_off_band
        else "",
    )


def _sentences(protocol: Protocol, unit: str, names_ears: bool) -> list[str]:
    sounds = protocol.sounds
    sentences = {"loudness": _loudness, "detection": _detection}[protocol.design](protocol, unit)
    background = f"The background, {_sound(sounds.background, sounds)}, was"
    level = f"{number(sounds.background_db)} {unit}"
    sentences.append(
        {
            "steady": f"{background} continuous at {level}.",
            "gated": f"{background} at {level}, gated on and off with the brief sound on signal "
            "and noise trials alike, and cut from a new place in its loop each time.",
            "absent": "No background was played.",
        }[sounds.masker]
    )
    if names_ears:
        masker = f", and the background to {_EARS[sounds.masker_ears]}"
        sentences.append(
            f"The brief sounds went to {_EARS[sounds.ears]}{masker * (sounds.masker != 'absent')}."
        )
    return sentences


def _sound(name: str, sounds: Sounds) -> str:
    if name == "tone":
        hz = sounds.tone_hz
        pitch = f"{number(hz / 1000)} kHz" if hz >= 1000 else f"{number(hz)} Hz"
        length, ramp = (number(1000 * each) for each in (sounds.tone_s, gate_ramp_s(sounds.tone_s)))
        return f"a {pitch} tone ({length} ms, with {ramp} ms raised-cosine ramps)"
    return _SOUNDS.get(name) or f"the recording “{name}” {gap('its content and source')}"


def _loudness(protocol: Protocol, unit: str) -> list[str]:
    sounds, levels = protocol.sounds, protocol.loudness
    if sounds.signal == sounds.noise:
        what = (
            f"Signal and noise trials had the same waveform, {_sound(sounds.signal, sounds)}, "
            "so that level was the only cue."
        )
    else:
        what = (
            f"Signal trials had {_sound(sounds.signal, sounds)}, and noise trials "
            f"{_sound(sounds.noise, sounds)}, so level was not the only cue."
        )
    noise, signal = (
        f"{number(each.mean_db)} {unit} (SD {number(each.sd_db)} dB)"
        for each in (levels.noise, levels.signal)
    )
    sampling = {
        "stratified": "Sampling was stratified: within a block, each source's scored levels were "
        "drawn one from each of as many equally probable slices of its distribution, and shuffled.",
        "random": "Each level was drawn independently.",
    }
    return [
        what,
        f"Levels came from normal distributions with means of {noise} for noise and {signal} for "
        f"signal, truncated at ±{number(levels.truncate_sd)} SD.",
        sampling[levels.sampling],
    ]


def _detection(protocol: Protocol, unit: str) -> list[str]:
    sounds, settings = protocol.sounds, protocol.detection
    levels, signal = settings.fixed_db or settings.offsets_db, _sound(sounds.signal, sounds)
    where = unit if settings.fixed_db else "dB relative to the listener's threshold"
    sentences = [
        f"Noise trials were silent, and signal trials had {signal}."
        if sounds.masker == "absent"
        else f"Noise trials had the background alone, and signal trials added {signal}.",
        f"Its level was {listed(map(number, levels), 'or')} {where}"
        + (", in random order and as equally often as a block allowed." if levels[1:] else "."),
    ]
    if settings.fixed_db and sounds.is_tone_in_white_noise:
        ratios = (number(round(sounds.e_over_n0_db(each), 1)) for each in levels)
        sentences.append(f"This corresponds to an E/N₀ of {listed(ratios, 'or')} dB.")
    return sentences


def _staircase(sessions: Sequence[Session], unit: str) -> str:
    limits = sessions[0].manifest.protocol.detection.staircase
    settled_db = {e.manifest.protocol.detection.staircase.settled_sd_db for e in sessions}
    found_db = [e.details["level_db"] for s in sessions for e in s.events if e.kind == "threshold"]
    is_averaged = found_db and scale_of_sessions(sessions).is_common
    return paragraph(
        f"The threshold, the level giving {THRESHOLD_ACCURACY:.0%} correct, was the posterior mean "
        f"after {limits.trials} two-interval trials placed by QUEST+ (Watson, 2017) between "
        f"{number(limits.min_db)} and {number(limits.max_db)} {unit}. A session stopped if the "
        f"posterior SD exceeded {listed(map(number, sorted(settled_db)), 'or')} dB, or if the "
        "threshold or the loudest signal fell outside that range.",
        f"The threshold found was {mean_and_sd(found_db, f' {unit}', 1)}." if is_averaged else "",
    )
