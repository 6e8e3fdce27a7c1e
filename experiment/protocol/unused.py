"""Settings that were changed but do nothing, because another setting switches them off."""

from collections.abc import Iterator, Sequence
from operator import attrgetter

from experiment.errors import Message
from experiment.protocol.model import Protocol
from experiment.tasks import TASKS
from experiment.tasks.d_prime_rule import YES_NO

_DEFAULT = Protocol()


def unused_setting_warnings(protocol: Protocol) -> list[Message]:
    """Warn of settings that will not do what was meant.

    Only a change from the default counts, since a new study's file lists every setting.
    """
    warnings = []
    for cause, keys in _switched_off(protocol):
        changed = [key for key in keys if attrgetter(key)(protocol) != attrgetter(key)(_DEFAULT)]
        if changed:
            verb, them = ("has", "it") if len(changed) == 1 else ("have", "them")
            problem = (
                f"{', '.join(changed)} {verb} no effect while {cause}. "
                f"Change that, or remove {them}."
            )
            warnings.append(Message("unused_setting", problem, settings=changed, cause=cause))
    return warnings + list(dict.fromkeys(_doubts(protocol)))


def idle_settings(protocol: Protocol) -> list[str]:
    """Return the dotted names of the settings, or whole sections, that do nothing here."""
    return [key for _, keys in _switched_off(protocol) for key in keys]


def idle_sound_settings(variant: Protocol) -> list[str]:
    """Return the settings of `sounds` that do nothing under one condition."""
    names = [name for _, names in _silenced([variant]) for name in names]
    if variant.design == "detection":
        names.append("noise")
    return [f"sounds.{name}" for name in names]


def _doubts(protocol: Protocol) -> Iterator[Message]:
    """Warn of a condition's idle settings, of pairs that test nothing, and of an unmasked tone."""
    for condition in protocol.conditions:
        for cause, keys in _silenced([protocol.under(condition)]):
            if idle := [key for key in keys if key in condition.own("sounds")]:
                problem = f"In '{condition.name}', {', '.join(idle)} has no effect while {cause}."
                yield Message("unused_setting", problem, settings=idle, condition=condition.name)
    if protocol.trials.two_interval:
        alike = [
            variant for variant in protocol.variants[1:] if variant.stimuli == protocol.stimuli
        ]
        if not any(TASKS[variant.task].d_prime_rule == YES_NO for variant in alike):
            which = "no condition plays one at a time" if alike else "no condition has"
            yield Message(
                "pairs_test_nothing",
                f"The two-interval trials play the protocol's own levels and sounds, which "
                f"{which}, so they cannot test the area theorem. Set trials.two_interval to 0.",
            )
    for sounds in (variant.sounds for variant in protocol.variants if variant.plays_tone):
        is_white = sounds.background == "white" and sounds.masker != "absent"
        if is_white and not sounds.is_tone_in_white_band:
            yield Message(
                "tone_outside_noise",
                f"The tone of {sounds.tone_hz:g} Hz lies outside the white noise (0.1 to 8 kHz).",
            )


def _silenced(variants: Sequence[Protocol]) -> Iterator[tuple[str, list[str]]]:
    """Yield each reason why some settings of `sounds` do nothing, with their names."""
    if not any(variant.plays_tone for variant in variants):
        yield "no sound is a tone", ["tone_hz", "tone_s"]
    if all(variant.sounds.masker == "absent" for variant in variants):
        yield "masker is absent", ["background", "background_db", "background_ears"]


def _switched_off(protocol: Protocol) -> Iterator[tuple[str, list[str]]]:
    """Yield each switch that is off, with the settings behind it."""
    in_use = {setting for task in protocol.tasks for setting in task.settings}
    for setting in dict.fromkeys(setting for task in TASKS.values() for setting in task.settings):
        # A task may also borrow another's setting, and sessions that differ in it must not pool.
        if setting not in in_use and not _shapes_the_answers(protocol, setting):
            yield f"task is {protocol.task}", [setting]
    if not any(task.follow_ups for task in protocol.tasks):
        yield f"task is {protocol.task}", ["timing.confidence_limit_s"]
    if protocol.timing.untimed:
        yield "timing.untimed is true", ["timing.answer_limit_s", "timing.confidence_limit_s"]
        has_unscored_feedback = protocol.trials.practice or protocol.levels.staircase_trials
        if protocol.feedback != "trial" and not has_unscored_feedback:
            yield "no trial has feedback", ["timing.feedback_s"]
    for cause, names in _silenced(protocol.variants):
        yield cause, [f"sounds.{name}" for name in names]
    if protocol.design == "loudness":
        yield "design is loudness", _keys_of("detection")
    else:
        keys = _keys_of("loudness")
        # Naming the same sound for both sources is what the file's comment advises.
        if protocol.sounds.noise != protocol.sounds.signal:
            keys.append("sounds.noise")
        yield "design is detection", keys
        if protocol.detection.fixed_db:
            yield "detection.fixed_db is set", ["detection.offsets_db", "detection.staircase"]
    if not protocol.trials.two_interval:
        # Asking for no warm-up gets just that.
        keys = ["trials.two_interval_warmup"] if protocol.trials.two_interval_warmup else []
        keys += ["trials.two_interval_points", "trials.two_interval_order", "equivalence_margin"]
        if not protocol.has_pairs:
            keys.append("timing.gap_s")
        yield "trials.two_interval is 0", keys
    if not (_shapes_the_answers(protocol, "keys") or protocol.checks.listening):
        yield f"task is {protocol.task}", _keys_of("keys")
    if not (protocol.checks.listening or protocol.checks.headphones):
        yield "checks.listening and checks.headphones are false", ["checks.level_db"]


def _shapes_the_answers(protocol: Protocol, setting: str) -> bool:
    """Return whether some task would take other keys with this setting at its default."""
    unchanged = protocol.model_copy(update={setting: getattr(_DEFAULT, setting)})
    return any(
        task.keys(protocol, "right") != task.keys(unchanged, "right") for task in protocol.tasks
    )


def _keys_of(section: str) -> list[str]:
    return [f"{section}.{name}" for name, _ in getattr(_DEFAULT, section)]
