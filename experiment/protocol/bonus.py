"""Points turned into money."""

from decimal import ROUND_HALF_UP, Decimal

from experiment.protocol.model import Protocol
from experiment.protocol.sections import Bonus


def bonus_amount(points: float, rule: Bonus) -> Decimal:
    """points x rate, held between floor and cap, to the nearest hundredth (halves go up)."""
    earned, rate, floor, cap = (
        Decimal(str(round(value, 9))) for value in (points, rule.per_point, rule.floor, rule.cap)
    )
    return min(max(earned * rate, floor), cap).quantize(Decimal("0.01"), ROUND_HALF_UP)


def points_range(protocol: Protocol) -> tuple[float, float]:
    """The least and the most that a finished session can score."""
    least = most = 0.0
    for block in protocol.blocks():
        pays, trials = block.condition, block.scored_trials
        signals = pays.signal_trials(trials)
        least += trials * pays.timeout_points
        most += signals * pays.hit + (trials - signals) * pays.correct_rejection
    return least, most
