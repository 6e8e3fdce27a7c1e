"""The session's QUEST+ staircase, run for many simulated listeners at once."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import entr, ndtr

from experiment.protocol.staircase import StaircaseError, Threshold, ThresholdTracker
from experiment.simulation.listeners import Hearing

Floats = NDArray[np.float64]


class Staircases(ThresholdTracker):
    """The tracker's own grid, likelihoods and verdict, with one posterior per listener."""

    def thresholds_db(self, hearings: Sequence[Hearing], rng: np.random.Generator) -> Floats:
        """The threshold that each listener's staircase finds, or NaN where it fails."""
        d_primes = np.array([hearing.evidence(self._levels_db, 0) for hearing in hearings])
        lapse_rates = np.array([[hearing.listener.lapse_rate] for hearing in hearings])
        accuracy = lapse_rates / 2 + (1 - lapse_rates) * ndtr(d_primes / np.sqrt(2))
        people = np.arange(len(hearings))
        return self.run(len(people), lambda at: rng.random(len(people)) < accuracy[people, at])

    def run(self, people: int, is_right: Callable[[NDArray[np.intp]], NDArray[np.bool_]]) -> Floats:
        """`is_right` answers one trial for everyone, given each one's place among the levels.

        The level that minimises the posterior's expected entropy (Watson 2017) is the one that
        maximises H(answer) - E[H(answer | parameters)], which takes only two matrix products.
        """
        prior = self._quest.prior.transpose("threshold", ...)
        table = self._quest.likelihoods.sel(response="correct").transpose("intensity", *prior.dims)
        right = table.to_numpy().reshape(len(self._levels_db), -1)
        entropy = _entropy(right)
        posterior = np.tile(prior.to_numpy().ravel(), (people, 1))
        for _ in range(self._settings.staircase.trials):
            at = (_entropy(posterior @ right.T) - posterior @ entropy.T).argmax(1)
            posterior *= np.where(is_right(at)[:, None], right[at], 1 - right[at])
            posterior /= posterior.sum(1, keepdims=True)
        grid_db = prior["threshold"].to_numpy()
        weights = posterior.reshape(people, len(grid_db), -1).sum(2)
        means_db = weights @ grid_db
        sds_db = np.sqrt((weights * (grid_db - means_db[:, None]) ** 2).sum(1))
        return np.array(list(map(self._level_db, means_db.round(1), sds_db.round(2))))

    def _level_db(self, mean_db: float, sd_db: float) -> float:
        try:
            return self._usable(Threshold(mean_db, sd_db)).level_db
        except StaircaseError:
            return np.nan


def _entropy(chance: Floats) -> Floats:
    return np.asarray(entr(chance) + entr(1 - chance))
