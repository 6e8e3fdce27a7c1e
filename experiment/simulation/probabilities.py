"""The chance of each answer that `answers` draws, for fitting listeners and for many staircases."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr

from experiment.simulation.listeners import Floats, HearingModel
from experiment.tasks.base import Answer


def p_response(
    hearing: HearingModel,
    levels_db: Floats,
    said_yes: ArrayLike,
    answers: Sequence[Answer],
    c: ArrayLike,
    lapse_rate: ArrayLike,
) -> Floats:
    """The chance of a yes where `said_yes`, and of any other answer elsewhere.

    P(yes) = lapse x g + (1 - lapse) Phi((mean - d'/2 - c) / SD), with the mean and SD of the
    evidence at each level, and g the share of the answers that mean yes. On a rating scale, c is
    the boundary below the lowest yes. `c` and `lapse_rate` broadcast against the levels.
    """
    mean, sd = _evidence_distribution(hearing, levels_db)
    z = (mean - hearing.d_prime / 2 - np.asarray(c)) / sd
    yes_share = sum(answer.response == "yes" for answer in answers) / len(answers)
    p_guessed = np.where(said_yes, yes_share, 1 - yes_share)
    return _with_lapses(ndtr(np.where(said_yes, z, -z)), p_guessed, lapse_rate)


def p_correct_pair(hearing: HearingModel, signal_db: Floats) -> Floats:
    """Two-interval accuracy for a signal at each level, against the background alone.

    Phi(difference of the means / SD of the difference) (Green & Swets 1966), with lapses.
    """
    signal_mean, signal_sd = _evidence_distribution(hearing, signal_db)
    noise_mean, noise_sd = _evidence_distribution(hearing, np.array(np.nan))
    p_attending = ndtr((signal_mean - noise_mean) / np.hypot(signal_sd, noise_sd))
    return _with_lapses(p_attending, 0.5, hearing.listener.lapse_rate)


def _evidence_distribution(hearing: HearingModel, levels_db: Floats) -> tuple[Floats, Floats]:
    mean = hearing.evidence(levels_db, 0)
    return mean, hearing.evidence(levels_db, 1) - mean


def _with_lapses(p_attending: Floats, p_guessed: ArrayLike, lapse_rate: ArrayLike) -> Floats:
    rate = np.asarray(lapse_rate)
    return np.asarray(rate * p_guessed + (1 - rate) * p_attending)
