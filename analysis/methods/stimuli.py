"""What one protocol played, and what it paid."""

from collections.abc import Sequence

from analysis.data.sessions import Session
from analysis.methods.wording import (
    gap,
    level_unit,
    listed,
    mean_and_sd,
    number,
    of_people,
    paragraph,
    percent,
)
from experiment.protocol.model import Protocol
from experiment.protocol.payoffs import Condition
from experiment.protocol.staircase import THRESHOLD_ACCURACY
from experiment.tasks import TASKS
from stimuli.levels import LEVEL_WINDOW_S
from stimuli.noise import WHITE_BAND_HZ
from stimuli.snap import BAND_HZ, MODES_HZ
from stimuli.tone import TONE_HZ, energy_to_noise_db

_WINDOW = f"{number(1000 * LEVEL_WINDOW_S)} ms"


def _band(band_hz: tuple[float, float]) -> str:
    return f"{number(band_hz[0] / 1000)} to {number(band_hz[1] / 1000)} kHz"


_SOUNDS = {
    "snap": f"a synthesised twig snap ({_WINDOW}; one sharp crack and two to five smaller ones, "
    f"{_band(BAND_HZ)}, with damped resonances near {listed(map(number, MODES_HZ))} Hz)",
    "tone": f"a {number(TONE_HZ / 1000)} kHz tone ({_WINDOW}, with 10 ms raised-cosine ramps)",
    "wind": "synthesised wind (steady low-pass noise with a broad resonance near 760 Hz)",
    "white": f"white noise ({_band(WHITE_BAND_HZ)})",
}


def stimuli(sessions: Sequence[Session]) -> str:
    protocol, unit = sessions[0].manifest.protocol, level_unit(sessions)
    sounds = protocol.sounds
    describe = {"loudness": _loudness, "detection": _detection}[protocol.design]
    return paragraph(
        describe(sessions, unit),
        f"The background, {_sound(sounds.background)}, was continuous at "
        f"{number(sounds.background_db)} {unit}.",
        f"Levels of brief sounds are RMS over their loudest {_WINDOW}.",
        "" if unit == "dB SPL" else "Without a calibration they are nominal (see Apparatus).",
    )


def _sound(name: str) -> str:
    return _SOUNDS.get(name) or f"the recording “{name}” {gap('its content and source')}"


def _loudness(sessions: Sequence[Session], unit: str) -> str:
    protocol = sessions[0].manifest.protocol
    sounds, levels = protocol.sounds, protocol.loudness
    if sounds.signal == sounds.noise:
        what = (
            f"Signal and noise trials had the same waveform, {_sound(sounds.signal)}, so that "
            "level was the only cue."
        )
    else:
        what = (
            f"Signal trials had {_sound(sounds.signal)}, and noise trials {_sound(sounds.noise)}, "
            "so level was not the only cue."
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
    return (
        f"{what} Levels came from normal distributions with means of {noise} for noise and "
        f"{signal} for signal, truncated at ±{number(levels.truncate_sd)} SD. "
        f"{sampling[levels.sampling]}"
    )


def _detection(sessions: Sequence[Session], unit: str) -> str:
    protocol = sessions[0].manifest.protocol
    sounds, settings = protocol.sounds, protocol.detection
    levels = settings.fixed_db or settings.offsets_db
    where = unit if settings.fixed_db else "dB relative to the listener's threshold"
    sentences = [
        f"Noise trials had the background alone, and signal trials added {_sound(sounds.signal)}.",
        f"Its level was {listed(map(number, levels), 'or')} {where}"
        + (", in random order and as equally often as a block allowed." if levels[1:] else "."),
    ]
    if not settings.fixed_db:
        sentences.append(_staircase(sessions, unit))
    elif sounds.is_tone_in_white_noise:
        ratios = (number(round(energy_to_noise_db(x, sounds.background_db), 1)) for x in levels)
        sentences.append(f"This corresponds to an E/N₀ of {listed(ratios, 'or')} dB.")
    return paragraph(*sentences)


def _staircase(sessions: Sequence[Session], unit: str) -> str:
    limits = sessions[0].manifest.protocol.detection.staircase
    found_db = [e.details["level_db"] for s in sessions for e in s.events if e.kind == "threshold"]
    return paragraph(
        f"The threshold, the level giving {THRESHOLD_ACCURACY:.0%} correct, was the posterior mean "
        f"after {limits.trials} two-interval trials placed by QUEST+ (Watson, 2017) between "
        f"{number(limits.min_db)} and {number(limits.max_db)} {unit}. A session stopped if the "
        f"posterior SD exceeded {number(limits.settled_sd_db)} dB, or if the threshold or the "
        "loudest signal fell outside that range.",
        f"The threshold found was {mean_and_sd(found_db, f' {unit}', 1)}." if found_db else "",
    )


def payoffs(sessions: Sequence[Session]) -> str:
    protocol = sessions[0].manifest.protocol
    conditions = protocol.conditions
    sentences = [
        "There was one condition."
        if len(conditions) == 1
        else f"There were {len(conditions)} conditions, varied within listeners.",
        "Points are given in the order hit, miss, false alarm and correct rejection.",
    ]
    shares = {each.signal_probability for each in conditions}
    for each in conditions:
        points = (each.hit, each.miss, each.false_alarm, each.correct_rejection)
        prior = f", with the signal on {_signal_share(each, protocol)}" if shares != {0.5} else ""
        sentences.append(
            f"The “{each.name}” condition paid {listed(map(number, points))}{prior} "
            f"(optimal β = {number(float(f'{each.optimal_beta:.3g}'))})."
        )
    if shares == {0.5}:
        sentences.append(f"The signal came on {_signal_share(conditions[0], protocol)}.")
    sentences.append(TASKS[protocol.task].methods_wording(protocol).payment)
    sentences.append("An unanswered trial earned the condition's lowest payoff.")
    if of_people(sessions):
        told = "" if shares == {0.5} else "the share of signal trials and "
        sentences += [
            f"Before each block, participants were told {told}which answer, if either, paid better "
            "when in doubt. The payoff table stayed on screen.",
            _bonus(protocol),
        ]
    return paragraph(*sentences)


def _signal_share(condition: Condition, protocol: Protocol) -> str:
    scored = protocol.trials.scored_per_block
    signals = condition.signal_trials(scored)
    return f"{signals} of each block's {scored} scored trials, or {percent(signals / scored)}"


def _bonus(protocol: Protocol) -> str:
    bonus = protocol.bonus
    rate, floor, cap = (
        f"{number(amount)} {bonus.currency}".strip()
        for amount in (bonus.per_point, bonus.floor, bonus.cap)
    )
    rule = f"{rate} per point, from a minimum of {floor} to a maximum of {cap}"
    if bonus.announce:
        return (
            f"A bonus of {rule}, was announced at the start. "
            f"{gap('whether the bonus was paid, and any other payment')}"
        )
    return "The program announced no money. " + gap(
        f"any payment, and whether the protocol's bonus of {rule}, was offered and paid"
    )
