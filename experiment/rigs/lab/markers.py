"""What each of a trial's markers says. `peripherals` sends them."""

from typing import Any, NamedTuple

from experiment.protocol.schedule import Trial
from experiment.rigs.base import Feedback
from experiment.tasks.base import Answer, Choice, FollowUp


class Marker(NamedTuple):
    """One event: the name of its code in `MarkerCodes`, and the JSON that LSL carries."""

    code_name: str
    content: dict[str, Any]


def _marker(event: str, code_name: str, trial: Trial, **details: Any) -> Marker:
    place = {"trial": trial.number, "block": trial.block}
    return Marker(code_name, {"event": event, **place, **details})


def block_marker(trial: Trial) -> Marker:
    return _marker("block", "block", trial, condition=trial.condition.name, task=trial.task)


def interruption_marker(trial: Trial) -> Marker:
    return _marker("interrupted", "interrupted", trial)


def onset_marker(trial: Trial, place: int) -> Marker:
    sound = trial.intervals[place]
    return _marker(
        "onset",
        f"onset{'2' if place else ''}_{sound.stimulus}",
        trial,
        interval=place + 1,
        stimulus=sound.stimulus,
        level_db=sound.level_db,
        condition=trial.condition.name,
        phase=trial.phase,
    )


def response_marker(trial: Trial, answer: Answer | None) -> Marker:
    if answer is None:
        return _marker("timeout", "timeout", trial)
    return _marker(
        "response",
        f"response_{answer.response or 'unsure'}",
        trial,
        key=answer.key,
        response=answer.response,
        rating=answer.rating,
    )


def follow_up_marker(trial: Trial, follow_up: FollowUp, choice: Choice) -> Marker:
    return _marker("follow_up", "follow_up", trial, name=follow_up.name, value=choice.value)


def feedback_marker(trial: Trial, feedback: Feedback) -> Marker:
    verdict = {True: "right", False: "wrong", None: "neither"}[feedback.is_right]
    return _marker("feedback", f"feedback_{verdict}", trial, verdict=verdict)
