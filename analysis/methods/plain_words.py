"""A protocol in a few plain sentences, for whoever is about to run it."""

from collections.abc import Iterable

from analysis.methods.wording import listed
from experiment.protocol.model import Protocol
from experiment.sound.audition import conditions_with_own_sounds
from experiment.tasks import TASKS

_FEEDBACK = {
    "trial": "after every answer",
    "block": "after each block",
    "off": "only at the end",
}
_CHECKS = {"keys": "keys", "listening": "listening", "headphones": "headphones", "quiz": "payoffs"}


def plain_words(protocol: Protocol) -> dict[str, str]:
    """By topic."""
    timing = protocol.timing
    tasks = dict.fromkeys(protocol.under(each).task for each in protocol.conditions)
    actions = listed((TASKS[each].methods_wording(protocol).action for each in tasks), "or")
    then = " They then say how sure they are." * any(TASKS[each].follow_ups for each in tasks)
    limit = "with no time limit" if timing.untimed else f"within {timing.answer_limit_s:g} s"
    topics = {
        "Sounds": _sounds(protocol),
        "Task": f"Listeners {actions}, {limit}.{then} They learn their points "
        f"{_FEEDBACK[protocol.feedback]}.",
        "Trials": " ".join(_trials(protocol, visit) for visit in protocol.visit_names or (None,)),
        "Before the trials": _openings(protocol),
        "Groups": _groups(protocol),
    }
    return {topic: words for topic, words in topics.items() if words}


def _sounds(protocol: Protocol) -> str:
    sounds, levels, detection = protocol.sounds, protocol.loudness, protocol.detection
    if protocol.design == "loudness":
        words = (
            f"Every trial has a sound. The noise ({sounds.noise}) averages "
            f"{levels.noise.mean_db:g} dB, and the signal ({sounds.signal}) "
            f"{levels.signal.mean_db:g} dB."
        )
    elif detection.fixed_db:
        words = f"Some trials have the signal ({sounds.signal}), at {_levels(detection.fixed_db)}."
    else:
        words = (
            f"Some trials have the signal ({sounds.signal}), at {_levels(detection.offsets_db)} "
            "from the listener's own threshold."
        )
    if sounds.masker != "absent":
        words += f" The background is {sounds.background}, at {sounds.background_db:g} dB."
    own = [each.name for each in conditions_with_own_sounds(protocol).values()]
    return f"{words} Sounds or levels differ in {listed(own)}." if own else words


def _trials(protocol: Protocol, visit: str | None) -> str:
    plan = protocol.at_visit(visit)
    blocks, whose = plan.blocks(), f"The visit “{visit}”" if visit else "A session"
    pairs = sum(each.scored_trials for each in blocks if TASKS[each.task].intervals == 2)
    return (
        f"{whose} has {sum(each.trials for each in blocks)} trials in {len(blocks)} "
        f"block{'s' * (len(blocks) > 1)}, and {plan.scored_trials} are scored."
        + f" Of those, {pairs} ask which of two sounds was the signal."
        * bool(pairs)
    )


def _openings(protocol: Protocol) -> str:
    steps = ["consent"] if protocol.consent else []
    steps += [f"questions ({len(protocol.intake)})"] if protocol.intake else []
    steps.append("a volume check")
    if checked := [word for name, word in _CHECKS.items() if getattr(protocol.checks, name)]:
        steps.append(f"checks of {listed(checked)}")
    return f"{listed(steps).capitalize()}."


def _groups(protocol: Protocol) -> str:
    if protocol.groups is None:
        return ""
    how = {"random": "drawn at random", "intake": "as they answer"}
    names = listed(protocol.group_names, "or")
    return f"Each person is in {names}, {how.get(protocol.groups.assignment, 'as you choose')}."


def _levels(levels_db: Iterable[float]) -> str:
    return listed((f"{each:g}".replace("-", "−") for each in levels_db), "or") + " dB"
