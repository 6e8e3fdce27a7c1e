"""What the log and the analysis need of a task. A mistake must show before a session begins."""

from collections.abc import Iterator, Sequence
from typing import Annotated

from pydantic import AfterValidator
from pydantic_core import PydanticKnownError

from experiment.protocol.english import english_values
from experiment.protocol.fields import AnyCase
from experiment.tasks import TASKS
from experiment.tasks.base import (
    MAX_INTERVALS,
    MAX_RATING_STEPS,
    STIMULI,
    Answer,
    Choice,
    Task,
    TaskSettings,
)
from experiment.tasks.d_prime_rule import YES_NO


def _known_task(name: str) -> str:
    *names, last = [f"'{task.name}'" for task in TASKS.values()]
    if f"'{name}'" not in (*names, last):
        raise PydanticKnownError("literal_error", {"expected": f"{', '.join(names)} or {last}"})
    return name


TaskName = Annotated[str, AnyCase, AfterValidator(_known_task)]


def task_problems(task: Task, protocol: TaskSettings) -> Iterator[str]:
    if {kind.stimulus for kind in task.kinds} != set(STIMULI):
        yield "needs a kind of trial that counts as signal, and one that counts as noise"
    if len({kind.name for kind in task.kinds}) < len(task.kinds):
        yield "gives one name to two kinds of trial"
    if {len(kind.sources) for kind in task.kinds} != {task.intervals} or not (
        1 <= task.intervals <= MAX_INTERVALS
    ):
        yield f"must give every kind of trial as many intervals, and at most {MAX_INTERVALS}"
    if task.d_prime_rule == YES_NO and any(kind.sources != (kind.stimulus,) for kind in task.kinds):
        yield "needs a d_prime_rule of its own: the default is for one sound, signal or noise"
    answers = task.answers(protocol, "right")
    if not {"yes", "no"} <= {each.response for each in answers}:
        yield "needs an answer whose response is yes, and one whose response is no"
    ratings = sorted(each.rating or 0 for each in answers)
    if any(each.rating is not None for each in answers):
        if ratings != list(range(1, len(answers) + 1)) or len(answers) > MAX_RATING_STEPS:
            yield f"must number its ratings 1, 2, 3 and so on, to at most {MAX_RATING_STEPS}"
    elif any(each.response is None for each in answers):
        yield "has an answer with no response and no rating, which would be scored as a timeout"
    questions: dict[str, Sequence[Answer | Choice]] = {task.question: answers}
    questions |= {f"question_{each.name}": each.choices(protocol) for each in task.follow_ups}
    if any(len({each.key for each in offered}) < len(offered) for offered in questions.values()):
        yield "gives one key to two answers"
    texts = {f"how_{task.name}", *questions}
    texts |= {prefix + task.text_of(stimulus) for stimulus in STIMULI for prefix in ("", "was_")}
    texts |= {each.label for offered in questions.values() for each in offered}
    if missing := sorted(texts - english_values().keys()):
        yield f"lacks the texts {', '.join(missing)}"
