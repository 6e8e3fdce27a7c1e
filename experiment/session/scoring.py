"""What an answer is worth, both when it is given and when its log is read."""

from collections.abc import Iterable, Sequence

from experiment.protocol.blocks import Block
from experiment.protocol.conditions import Condition
from experiment.session.record import TrialRecord
from experiment.tasks import TASKS
from experiment.tasks.base import Answer, Outcome, Stimulus


def outcome_and_payoff(
    task: str, stimulus: Stimulus, answer: Answer | TrialRecord | None, payoffs: Condition
) -> tuple[Outcome, float]:
    """The outcome and its payoff, whether or not the trial counts. No answer is a timeout."""
    if answer is None or (answer.response is None and answer.rating is None):
        return "timeout", payoffs.timeout_points
    return TASKS[task].score(stimulus, answer.response, payoffs)


def score(record: TrialRecord, payoffs: Condition) -> tuple[Outcome, float]:
    outcome, points = outcome_and_payoff(record.task, record.stimulus, record, payoffs)
    return outcome, points if record.phase == "main" else 0.0


def total_points(records: Iterable[TrialRecord], blocks: Sequence[Block]) -> float:
    return round(
        sum((score(each, blocks[each.block - 1].condition)[1] for each in records), 0.0), 6
    )
