"""The session's QUEST+ staircase, run for many simulated listeners at once."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import entr

from experiment.protocol.staircase import QuestModel
from experiment.simulation.listeners import Floats, HearingModel
from experiment.simulation.probabilities import p_correct_pair


def simulate_staircases(
    model: QuestModel, hearings: Sequence[HearingModel], rng: np.random.Generator
) -> Floats:
    """The threshold in dB that each listener's staircase finds, or NaN where it fails."""
    accuracy = np.array([p_correct_pair(hearing, model.levels_db) for hearing in hearings])
    people = np.arange(len(hearings))
    return run_staircases(
        model, len(people), lambda places: rng.random(len(people)) < accuracy[people, places]
    )


def run_staircases(
    model: QuestModel, people: int, is_correct: Callable[[NDArray[np.intp]], NDArray[np.bool_]]
) -> Floats:
    """`is_correct` answers one trial for everyone, given each one's place among the levels.

    The level that minimises the posterior's expected entropy (Watson 2017) is the one that
    maximises H(answer) - E[H(answer | parameters)], which takes only two matrix products.
    """
    p_correct = model.p_correct(model.levels_db).reshape(len(model.levels_db), -1)
    entropy = _entropy(p_correct)
    posterior = np.full((people, p_correct.shape[1]), 1 / p_correct.shape[1])
    for _ in range(model.trials):
        places = (_entropy(posterior @ p_correct.T) - posterior @ entropy.T).argmax(1)
        expected = p_correct[places]
        posterior *= np.where(is_correct(places)[:, None], expected, 1 - expected)
        posterior /= posterior.sum(1, keepdims=True)
    by_threshold = posterior.reshape(people, len(model.thresholds_db), -1).sum(2)
    found = [model.estimate(weights).rounded() for weights in by_threshold]
    return np.array([np.nan if model.problem(each) else each.level_db for each in found])


def _entropy(chance: Floats) -> Floats:
    return np.asarray(entr(chance) + entr(1 - chance))
