"""Tasks that twigsnap does not ship, each added as a new one would be: a class and one entry.

`python -m tests.example_tasks ...` is the twigsnap command with them all in it.
"""

from types import MappingProxyType

from experiment.tasks import TASKS
from experiment.tasks.base import Answer, Choice, FollowUp, Task
from experiment.tasks.yes_no import YesNoTask
from tests.same_different import SameDifferentTask


class YesUnsureNo(Task):
    name = "yes_unsure_no"
    texts = MappingProxyType(
        {
            "how_yes_unsure_no": "Listen, and then press 1, 2 or 3.",
            "question_yes_unsure_no": "Tiger, prairie, or no idea?",
        }
    )

    def answers(self, protocol, signal_side):
        choices = [("noise", "no", 1), ("rating_unsure", None, 2), ("signal", "yes", 3)]
        in_order = choices[::-1] if signal_side == "left" else choices
        return tuple(Answer(key, *choice) for key, choice in zip("123", in_order, strict=True))

    def decide(self, answers, evidence, criterion):
        rating = 1 + sum(evidence[0] > criterion + step for step in (-0.3, 0.3))
        return next(answer for answer in answers if answer.rating == rating)


class Confidence(FollowUp):
    name = "confidence"
    meaning = "their confidence, as 1 (a guess) or 2 (sure)"

    def choices(self, protocol):
        return Choice("1", "example_guess", 1), Choice("2", "example_sure", 2)

    def decide(self, choices, evidence, criterion):
        return choices[1] if abs(evidence[0] - criterion) > 0.7 else choices[0]


class AnswerThenConfidence(YesNoTask):
    name = "then_sure"
    follow_ups = (Confidence(),)
    story_texts = MappingProxyType({})
    texts = MappingProxyType(
        {
            "how_then_sure": "Listen and answer. Then say how sure you are.",
            "question_then_sure": "Tiger or prairie?",
            "question_confidence": "How sure are you?",
            "example_guess": "A guess",
            "example_sure": "Sure",
        }
    )


EXAMPLE_TASKS = {
    task.name: task for task in (YesUnsureNo(), AnswerThenConfidence(), SameDifferentTask())
}

if __name__ == "__main__":
    from twigsnap.cli import main

    TASKS.update(EXAMPLE_TASKS)
    main()
