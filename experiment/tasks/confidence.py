"""The confidence task: yes or no, and then how sure. Only the first answer earns points."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from experiment.tasks.base import Choice, FollowUp, TaskSettings
from experiment.tasks.yes_no import YesNoTask

# The labels of a scale of each length.
SCALES = {
    2: ("guess", "certain"),
    3: ("guess", "fairly", "certain"),
    4: ("guess", "unsure", "fairly", "certain"),
    5: ("guess", "unsure", "fairly", "very", "certain"),
    6: ("guess", "unsure", "slightly", "fairly", "very", "certain"),
}
ConfidencePoints = Annotated[int, Field(ge=min(SCALES), le=max(SCALES))]
# A model listener's steps are evenly spaced up to this many standard deviations from its criterion.
_SPAN = 2.0
_TEXTS = {
    **YesNoTask.texts,
    "how_confidence": "When the circle lights up, listen, and press the key for your answer. Then "
    "press a number for how sure you are. Try to use the whole scale.",
    "question_confidence": "How sure are you?",
    "confidence_guess": "Guessing",
    "confidence_unsure": "Unsure",
    "confidence_slightly": "A little sure",
    "confidence_fairly": "Fairly sure",
    "confidence_very": "Very sure",
    "confidence_certain": "Certain",
}


class Confidence(FollowUp):
    name = "confidence"
    meaning = "their confidence in that answer, upward from 1 (guessing)"

    def choices(self, protocol: TaskSettings) -> tuple[Choice, ...]:
        steps = enumerate(SCALES[protocol.confidence_points], start=1)
        return tuple(Choice(str(step), f"confidence_{word}", step) for step, word in steps)

    def decide(
        self, choices: Sequence[Choice], evidence: Sequence[float], criterion: float
    ) -> Choice:
        step = int(len(choices) * abs(evidence[0] - criterion) / _SPAN)
        return choices[min(step, len(choices) - 1)]

    def limit_s(self, protocol: TaskSettings) -> float:
        return protocol.timing.limit_s(protocol.timing.confidence_limit_s)


class ConfidenceTask(YesNoTask):
    name = "confidence"
    settings = ("confidence_points",)
    texts = _TEXTS
    follow_ups = (Confidence(),)

    @property
    def question(self) -> str:
        return "question_yes_no"
