"""What a logged answer was worth, worked out again from the stored payoffs."""

from collections.abc import Iterable

from experiment.protocol.model import Protocol
from experiment.protocol.payoffs import Condition
from experiment.session.record import TrialRecord
from experiment.tasks import TASKS
from experiment.tasks.base import Outcome


def score(record: TrialRecord, payoffs: Condition) -> tuple[Outcome, float]:
    outcome: Outcome = "timeout"
    points = payoffs.timeout_points
    if record.response is not None or record.rating is not None:
        outcome, points = TASKS[record.task].score(record.stimulus, record.response, payoffs)
    return outcome, points if record.phase == "main" else 0.0


def total_points(records: Iterable[TrialRecord], protocol: Protocol) -> float:
    scored = [record for record in records if record.phase == "main"]
    payoffs = {name: protocol.condition(name) for name in {each.condition for each in scored}}
    return round(sum((score(each, payoffs[each.condition])[1] for each in scored), 0.0), 6)
