"""How a model listener answers. The simulated rig asks for one trial, and power for whole blocks.

`probabilities` has the same rules as formulas, and tests/power/test_listener.py holds the two
together for every parameter of `Listener`.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from experiment.protocol.schedule import Trial
from experiment.simulation.listeners import Floats, HearingModel
from experiment.tasks import TASKS
from experiment.tasks.base import Answer


class Decisions(NamedTuple):
    """One listener's, on each of some trials."""

    chosen: list[int]
    """As places among the answers."""
    evidence: list[list[float]]
    """For each interval."""
    criterion: float


class Lapses(NamedTuple):
    is_lapse: NDArray[np.bool_]
    """[listener, trial]."""
    chosen: NDArray[np.int_]
    """For each lapse in turn, a place among the answers."""


def decide(
    hearing: HearingModel,
    trials: Sequence[Trial],
    levels_db: Floats,
    answers: Sequence[Answer],
    rng: np.random.Generator,
) -> Decisions:
    """Without lapses, on trials of one block, played at these levels of [trial, interval]."""
    rule, criterion = TASKS[trials[0].task].decide, hearing.criterion(trials[0].condition)
    evidence = hearing.evidence(levels_db, rng.standard_normal(levels_db.shape)).tolist()
    place_of = {answer.key: place for place, answer in enumerate(answers)}
    chosen = [place_of[rule(answers, each, criterion).key] for each in evidence]
    return Decisions(chosen, evidence, criterion)


def draw_lapses(
    lapse_rates: ArrayLike,
    trials: Sequence[Trial],
    answers: Sequence[Answer],
    rng: np.random.Generator,
) -> Lapses:
    """The trials on which each listener presses a key at random, whatever was heard."""
    rates = np.reshape(lapse_rates, (-1, 1))
    is_lapse = rng.random((len(rates), len(trials))) < rates
    return Lapses(is_lapse, rng.integers(len(answers), size=np.count_nonzero(is_lapse)))
