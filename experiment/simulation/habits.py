"""How real listeners break the model. Each habit is off by default."""

import math
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import accumulate

import numpy as np
from numpy.typing import ArrayLike

from experiment.simulation.listeners import Floats, HearingModel, require_within
from experiment.tasks.base import Response

DRIFT_HALF_LIFE_TRIALS = 50
_PULL_AFTER = {"yes": -1, "no": 1, None: 0}


@dataclass(frozen=True)
class Habits:
    """The size of each habit. All the listeners of one group and visit have the same."""

    sigma: float = 1.0
    """Stretches the evidence from a signal about its mean."""
    drift: float = 0.0
    """The criterion's standard deviation as it wanders, in standard deviations of the evidence."""
    repeat: float = 0.0
    """How far the criterion moves in favour of the last answer, in the same unit."""
    fatigue: float = 0.0
    """The share of d' that is lost, at an even rate, by the session's last trial."""

    def __post_init__(self) -> None:
        require_within("sigma", self.sigma, 0.25, 4)
        require_within("drift", self.drift, 0, 3)
        require_within("tendency to repeat", self.repeat, -3, 3)
        require_within("fatigue", self.fatigue, 0, 1)

    @property
    def in_use(self) -> dict[str, float]:
        """The habits that are switched on, with their sizes."""
        return {name: size for name, size in asdict(self).items() if size != getattr(Habits, name)}

    def kept_share(self, numbers: ArrayLike, session_trials: int) -> Floats:
        """Return the share of d' that fatigue has left on the trials with these numbers."""
        return np.asarray(1 - self.fatigue * np.asarray(numbers) / session_trials)


@dataclass(frozen=True)
class SessionHabits:
    """One listener's habits, as they run their course over a session of so many trials."""

    habits: Habits
    seed: int
    trials: int

    def evidence(
        self,
        hearing: HearingModel,
        heard: Floats,
        is_signal: ArrayLike,
        levels_db: Floats,
        numbers: ArrayLike,
        rng: np.random.Generator,
    ) -> Floats:
        """Return what sigma and fatigue make of the evidence `heard`, as [trial, interval].

        Fatigue keeps a share k of d', and leaves the noise's spread and a neutral criterion as
        they were: e' = d'/2 + k (e - d'/2) + sqrt(1 - k^2) z, for a standard normal z.
        """
        evidence = heard
        if self.habits.sigma != 1:
            mean = hearing.signal_mean(levels_db)
            evidence = np.where(is_signal, mean + self.habits.sigma * (heard - mean), heard)
        if not self.habits.fatigue:
            return evidence
        kept, middle = self.habits.kept_share(numbers, self.trials)[:, None], hearing.d_prime / 2
        fresh = np.sqrt(1 - kept**2) * rng.standard_normal(evidence.shape)
        return np.asarray(middle + kept * (evidence - middle) + fresh)

    def criterion_offset(self, number: int, last: Response | None) -> float:
        """Return how far drift and the last answer have moved the criterion on a trial."""
        pull = _PULL_AFTER[last] * self.habits.repeat
        return pull + self.habits.drift * self._wander[number - 1] if self.habits.drift else pull

    @cached_property
    def _wander(self) -> list[float]:
        """A first-order autoregression with a standard deviation of 1, a value for each trial."""
        carried = 0.5 ** (1 / DRIFT_HALF_LIFE_TRIALS)
        fresh = math.sqrt(1 - carried**2)
        draws = np.random.default_rng([self.seed, 4]).standard_normal(self.trials).tolist()
        return list(accumulate(draws, lambda before, draw: carried * before + fresh * draw))
