"""What a trial's markers say, and the two ways by which they leave."""

import json
import platform
import time
from contextlib import suppress
from typing import Any, NamedTuple, Self

from experiment.errors import TwigsnapError
from experiment.protocol.schedule import Trial
from experiment.rigs.base import Feedback
from experiment.rigs.lab.serial_line import Clock, TriggerBox
from experiment.session.equipment import LSL_NAME, LSL_TYPE, MarkerCodes
from experiment.tasks.base import Answer
from experiment.tasks.follow_up import Choice, FollowUp

_FIND_S = 5


class Marker(NamedTuple):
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
        *("onset", f"onset{'2' * place}_{sound.stimulus}", trial),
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
        *("response", f"response_{answer.response or 'unsure'}", trial),
        key=answer.key,
        response=answer.response,
        rating=answer.rating,
    )


def follow_up_marker(trial: Trial, follow_up: FollowUp, choice: Choice) -> Marker:
    return _marker("follow_up", "follow_up", trial, name=follow_up.name, value=choice.value)


def feedback_marker(trial: Trial, feedback: Feedback) -> Marker:
    verdict = {True: "right", False: "wrong", None: "neither"}[feedback.is_right]
    return _marker("feedback", f"feedback_{verdict}", trial, verdict=verdict)


class LslStream:
    def __init__(self, clock: Clock) -> None:
        try:
            import pylsl

            # With one source_id for this computer, a recorder finds a resumed session again.
            source = f"{LSL_NAME}-{platform.node()}"
            info = pylsl.StreamInfo(LSL_NAME, LSL_TYPE, 1, pylsl.IRREGULAR_RATE, "string", source)
            self._outlet = pylsl.StreamOutlet(info)
        except (ImportError, RuntimeError, OSError) as error:
            raise TwigsnapError(
                "lsl_unavailable",
                f"The LSL stream cannot be opened ({str(error).partition(chr(10))[0]}). Run "
                "bootstrap.py install, and let Python through the firewall; or turn lsl off.",
            ) from error
        self._clock, self._lsl_clock = clock, pylsl.local_clock
        self._had_recorder = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.has_recorder:
            # Closing drops whatever has yet to leave.
            time.sleep(0.3)
        del self._outlet

    @property
    def has_recorder(self) -> bool:
        has_one = bool(self._outlet.have_consumers())
        self._had_recorder |= has_one
        return has_one

    @property
    def is_lost(self) -> bool:
        return not self.has_recorder and self._had_recorder

    def reconnect(self) -> None:
        """Only the recorder can do that, and a lab may stop it on purpose between blocks."""
        self._had_recorder = False

    def reaches_an_inlet(self) -> bool:
        """Finds the stream as a recorder would, and reads a marker from it."""
        import pylsl

        for info in pylsl.resolve_byprop("uid", self._outlet.get_info().uid(), timeout=_FIND_S):
            with suppress(RuntimeError):
                inlet = pylsl.StreamInlet(info, recover=False)
                inlet.open_stream(_FIND_S)
                self.push({"event": "test", "trial": 0}, self._clock())
                return inlet.pull_sample(_FIND_S)[0] is not None
        return False

    def push(self, content: dict[str, Any], time_s: float) -> None:
        # The two clocks drift apart, so they are compared afresh. The quickest try is the truest.
        tries = [(self._clock(), self._lsl_clock(), self._clock()) for _ in range(3)]
        before_s, lsl_s, after_s = min(tries, key=lambda each: each[2] - each[0])
        self._outlet.push_sample([json.dumps(content)], time_s + lsl_s - (before_s + after_s) / 2)


class Markers:
    """A trigger is of use only at its moment. An LSL marker can wait for its exact time."""

    def __init__(
        self, codes: MarkerCodes, lsl: LslStream | None, triggers: TriggerBox | None
    ) -> None:
        self._codes, self.lsl, self.triggers = codes, lsl, triggers

    def trigger(self, marker: Marker, time_s: float) -> None:
        if self.triggers and (code := getattr(self._codes, marker.code_name)):
            self.triggers.send(code, time_s)

    def stamp(self, marker: Marker, time_s: float) -> None:
        if self.lsl:
            self.lsl.push(marker.content | {"code": getattr(self._codes, marker.code_name)}, time_s)

    def mark(self, marker: Marker, time_s: float) -> None:
        self.trigger(marker, time_s)
        self.stamp(marker, time_s)
