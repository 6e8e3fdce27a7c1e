"""How a model listener answers: as random draws, and as the chance of each answer.

The simulated rig draws one trial at a time, and `batches` whole blocks. The chances serve to fit a
pilot and to run many staircases. tests/power/test_listener.py holds all three together, for every
parameter of `Listener`.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtr

from experiment.simulation.listeners import Floats, HearingModel
from experiment.tasks.base import Answer, Task


def draw_evidence(hearing: HearingModel, levels_db: Floats, rng: np.random.Generator) -> Floats:
    """Draw the evidence that a listener gets from each of these levels. NaN is silence."""
    return hearing.evidence(levels_db, rng.standard_normal(levels_db.shape))


class Lapses(NamedTuple):
    """The trials on which listeners press a key at random, whatever they heard."""

    is_lapse: NDArray[np.bool_]
    """Has the axes [listener, trial]."""
    chosen: NDArray[np.int_]
    """For each lapse in turn, a place among the answers."""


def draw_lapses(
    lapse_rates: ArrayLike, trials: int, answers: Sequence[Answer], rng: np.random.Generator
) -> Lapses:
    """Draw the lapses of listeners with these rates, over so many trials."""
    rates = np.reshape(lapse_rates, (-1, 1))
    is_lapse = rng.random((len(rates), trials)) < rates
    return Lapses(is_lapse, rng.integers(len(answers), size=np.count_nonzero(is_lapse)))


def heeds_criterion(task: Task, answers: Sequence[Answer]) -> bool:
    """Return whether a criterion sways the task's model listener, so that it can shift at all."""
    steps = np.linspace(-1, 3, 9).tolist()
    heard = [[first, second][: task.intervals] for first in steps for second in steps]
    return any(
        task.decide(answers, evidence, 0.25) != task.decide(answers, evidence, 1.75)
        for evidence in heard
    )


def p_response(
    hearing: HearingModel,
    levels_db: Floats,
    said_yes: ArrayLike,
    answers: Sequence[Answer],
    c: ArrayLike,
    lapse_rate: ArrayLike,
) -> Floats:
    """Return the chance of a yes to one sound where `said_yes`, and of any other answer elsewhere.

    P(yes) = lapse x g + (1 - lapse) Phi((mean - d'/2 - c) / SD), with the mean and SD of the
    evidence at each level, and g the share of the answers that mean yes. On a rating scale, c is
    the boundary below the lowest yes. `c` and `lapse_rate` broadcast against the levels.
    """
    mean = hearing.evidence(levels_db, 0)
    sd = hearing.evidence(levels_db, 1) - mean
    z = (mean - hearing.d_prime / 2 - np.asarray(c)) / sd
    p_guessed = np.where(said_yes, yes_share(answers), 1 - yes_share(answers))
    return _with_lapses(ndtr(np.where(said_yes, z, -z)), p_guessed, lapse_rate)


def yes_share(answers: Sequence[Answer]) -> float:
    """Return the chance that a key pressed at random means yes."""
    return sum(answer.response == "yes" for answer in answers) / len(answers)


def p_correct_pair(
    d_prime: ArrayLike, lapse_rate: ArrayLike, sigma: float = 1, kept: ArrayLike = 1
) -> Floats:
    """Return two-interval accuracy for a signal against the background alone, with lapses.

    It is Phi(difference of the means / SD of the difference) (Green & Swets 1966), which is
    Phi(d' / sqrt 2) without habits. `sigma` and the share `kept` are as in `SessionHabits`.
    """
    share = np.asarray(kept)
    sd = np.sqrt(2 + share**2 * (sigma**2 - 1))
    return _with_lapses(ndtr(share * np.asarray(d_prime) / sd), 0.5, lapse_rate)


def _with_lapses(p_attending: Floats, p_guessed: ArrayLike, lapse_rate: ArrayLike) -> Floats:
    rate = np.asarray(lapse_rate)
    return np.asarray(rate * p_guessed + (1 - rate) * p_attending)
