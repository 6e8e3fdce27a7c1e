"""How real listeners break the model. Each habit is off by default."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import accumulate

import numpy as np

from experiment.protocol.schedule import Trial
from experiment.simulation.listeners import HearingModel, require_within
from experiment.tasks.base import Response

DRIFT_HALF_LIFE_TRIALS = 50


@dataclass(frozen=True)
class Habits:
    sigma: float = 1.0
    """Stretches the evidence on signal trials about its mean."""
    drift: float = 0.0
    """The criterion's standard deviation as it wanders, in standard deviations of the evidence."""
    repeat: float = 0.0
    """How far the criterion moves in favour of the last answer, in the same unit."""
    fatigue: float = 0.0
    """The share of d' that is lost, at an even rate, by the session's last trial."""

    def __post_init__(self) -> None:
        require_within(
            ("sigma", self.sigma, 0.25, 4),
            ("drift", self.drift, 0, 3),
            ("tendency to repeat", self.repeat, -3, 3),
            ("fatigue", self.fatigue, 0, 1),
        )

    @property
    def in_use(self) -> dict[str, float]:
        return {k: value for k, value in asdict(self).items() if value != getattr(Habits, k)}


@dataclass(frozen=True)
class SessionHabits:
    """A listener's habits, over one session of so many trials."""

    habits: Habits
    seed: int
    trials: int

    def evidence(
        self, hearing: HearingModel, trial: Trial, heard: Sequence[float], rng: np.random.Generator
    ) -> list[float]:
        """Fatigue keeps a share k of d', and leaves the noise's spread and a neutral criterion:

        e' = d'/2 + k (e - d'/2) + sqrt(1 - k^2) z, for a standard normal z.
        """
        evidence = list(heard)
        for place, interval in enumerate(trial.intervals):
            if interval.stimulus == "signal" and self.habits.sigma != 1:
                mean = hearing.signal_mean(interval.level_db or 0)
                evidence[place] = mean + self.habits.sigma * (evidence[place] - mean)
        if not self.habits.fatigue:
            return evidence
        kept, middle = 1 - self.habits.fatigue * trial.number / self.trials, hearing.d_prime / 2
        return [
            middle + kept * (each - middle) + math.sqrt(1 - kept**2) * rng.standard_normal()
            for each in evidence
        ]

    def criterion_offset(self, trial: Trial, last: Response | None) -> float:
        pull = {"yes": -1, "no": 1, None: 0}[last] * self.habits.repeat
        return pull + (self.habits.drift and self.habits.drift * self._wander[trial.number - 1])

    @cached_property
    def _wander(self) -> list[float]:
        """A first-order autoregression with a standard deviation of 1."""
        carried = 0.5 ** (1 / DRIFT_HALF_LIFE_TRIALS)
        fresh = math.sqrt(1 - carried**2)
        draws = np.random.default_rng([self.seed, 4]).standard_normal(self.trials).tolist()
        return list(accumulate(draws, lambda before, draw: carried * before + fresh * draw))
