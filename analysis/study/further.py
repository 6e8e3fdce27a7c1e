"""The analyses of the whole sample that need more than one estimate from each person."""

from collections.abc import Sequence
from dataclasses import dataclass

from analysis.study.factorial import Factorial, analyse_factors
from analysis.study.history import History, trial_history
from analysis.study.learning import Learning, learning
from analysis.study.own_factors import OwnEffect, own_effects
from analysis.study.person import Person
from analysis.study.scores import ScoreCorrelation, correlations


@dataclass(frozen=True)
class Further:
    """Each is empty, or None, where the data do not allow it."""

    factorial: dict[str, Factorial]
    history: History | None
    learning: dict[str, Learning]
    correlations: tuple[ScoreCorrelation, ...]
    own_effects: tuple[OwnEffect, ...]


def analyse_further(people: Sequence[Person]) -> Further:
    if not people:
        return Further({}, None, {}, (), ())
    history = trial_history([each.data for each in people])
    return Further(
        analyse_factors(people),
        history,
        learning(people),
        correlations(people),
        own_effects(people),
    )
