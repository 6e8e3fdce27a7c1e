"""The population of model listeners under which some sessions' answers are most likely.

Each person's own parameters are integrated out, by averaging their likelihood over a fixed set of
quasi-random listeners. Averaging one fit per person instead would make short sessions look far
more sensitive, and more varied, than they are.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy.ndimage import map_coordinates
from scipy.optimize import minimize
from scipy.special import logsumexp, ndtr, ndtri
from scipy.stats import qmc

from analysis.data.sessions import Session
from analysis.power.staircases import Floats
from experiment.simulation import listeners
from experiment.simulation.listeners import Listener, hearing_of
from experiment.tasks import TASKS

_FEWEST_FOR_VARIATION = 3
_LISTENERS_LOG2, _SENSITIVITY_STEPS = 11, 64
_CRITERIA = np.linspace(-3.5, 3.5, 71)
_LAPSE_RATES = np.geomspace(0.001, 0.8, 12)


class _Scale(NamedTuple):
    """A scale on which a sensitivity parameter is normal across people."""

    to_value: Callable[[float], Any]
    sd: float
    limits: Callable[[Floats], tuple[float, float]]
    """Given the levels played."""


_SCALES = {
    "internal_noise_db": _Scale(np.exp, listeners.LOG_NOISE_SD, lambda _: (-1.4, 3.7)),
    "threshold_db": _Scale(
        float, listeners.THRESHOLD_SD_DB, lambda db: (np.nanmin(db) - 8, np.nanmax(db) + 10)
    ),
}


class _Person:
    """One session's log-likelihood, as a table per condition of [sensitivity, c, lapse rate].

    P(yes) = lapse x guess + (1 - lapse) Phi((evidence - criterion) / spread). A rating is a yes if
    it is on the signal's side of the scale.
    """

    def __init__(self, session: Session, limited_by: str) -> None:
        protocol, scale, trials = session.manifest.protocol, _SCALES[limited_by], session.trials
        trials = trials.query("phase == 'main' and task == @protocol.task and outcome != 'timeout'")
        self.grid = np.linspace(*scale.limits(trials.level_db.to_numpy()), _SENSITIVITY_STEPS)
        optimal = Listener(shift_fraction=1)
        hearings = [
            hearing_of(replace(optimal, **{limited_by: scale.to_value(each)}), protocol)
            for each in self.grid
        ]
        offered = [each.response for each in TASKS[protocol.task].answers(protocol, "right")]
        guess, lapses = offered.count("yes") / len(offered), _LAPSE_RATES[:, None]
        self._conditions, betas = [], set()
        for name, own in trials.groupby("condition"):
            condition, levels_db = protocol.condition(str(name)), own.level_db.to_numpy()
            sign = np.where(own.response == "yes", 1, -1)
            table = np.empty((len(hearings), len(_CRITERIA), len(_LAPSE_RATES)))
            for row, hearing in zip(table, hearings, strict=True):
                evidence = hearing.evidence(levels_db, 0)
                spread = hearing.evidence(levels_db, 1) - evidence
                above = evidence - hearing.d_prime / 2 - _CRITERIA[:, None, None]
                guessed = lapses * np.where(sign > 0, guess, 1 - guess)
                row[:] = np.log(guessed + (1 - lapses) * ndtr(sign * above / spread)).sum(-1)
            optimal_c = [each.criterion(condition) - each.d_prime / 2 for each in hearings]
            self._conditions.append((table, np.array(optimal_c)))
            betas.add(round(condition.optimal_beta, 9))
        self.shows_shift = len(betas) > 1
        alone = sum(table[..., 5].max(1) for table, _ in self._conditions)
        self.rough_sensitivity = self.grid[np.argmax(alone)]

    def log_likelihood(
        self, sensitivity: Floats, shift: Floats, bias: Floats, lapse_rate: Floats
    ) -> float:
        """Averaged over these listeners."""
        row = _places(self.grid, sensitivity)
        layer = _places(np.log(_LAPSE_RATES), np.log(lapse_rate + 1e-9))
        total = np.zeros_like(row)
        for table, optimal_c in self._conditions:
            c = bias + shift * np.interp(sensitivity, self.grid, optimal_c)
            total += map_coordinates(table, [row, _places(_CRITERIA, c), layer], order=1)
        return float(logsumexp(total) - np.log(len(total)))


def fit_population(sessions: Sequence[Session]) -> dict[str, float]:
    """The fields of `Population` that these sessions, all of one design, can tell."""
    protocol = sessions[0].manifest.protocol
    limited_by = hearing_of(Listener(), protocol).limited_by
    scale, people = _SCALES[limited_by], [_Person(each, limited_by) for each in sessions]
    shows_shift = any(person.shows_shift for person in people)
    shows_variation = len(people) >= _FEWEST_FOR_VARIATION
    # A staircase takes differences in threshold out of the results, so they get an SD apart.
    is_adaptive = bool(protocol.levels.staircase_trials)
    even = qmc.Sobol(4, scramble=False).random_base2(_LISTENERS_LOG2).T + 0.5**_LISTENERS_LOG2 / 2
    normal = ndtri(even)

    def misfit(values: Floats) -> float:
        sensitivity, shift, root_lapse, variation, bias, sd_apart = values
        sd = sd_apart if is_adaptive else variation * scale.sd
        drawn = (
            sensitivity + sd * normal[0],
            shift * (1 + variation * listeners.RELATIVE_SHIFT_SD * normal[1]),
            bias + variation * listeners.BIAS_SD * normal[2],
            root_lapse**2 * (1 + min(variation, 1) * (2 * even[3] - 1)),
        )
        return -sum(person.log_likelihood(*drawn) for person in people) / len(people)

    rough = [person.rough_sensitivity for person in people]
    starts, bounds = zip(
        (np.median(rough), (min(p.grid[0] for p in people), max(p.grid[-1] for p in people))),
        (0.3, (-3, 3) if shows_shift else (0, 0)),
        (0.2, (0.03, 0.7)),
        (1, (0.05, 5) if shows_variation else (1, 1)),
        (0, (-3, 3)),
        (np.std(rough) + 0.5, (0.1, 30) if is_adaptive else (0, 0)),
        strict=True,
    )
    options = {"eps": 1e-4, "ftol": 1e-7}
    found = minimize(misfit, starts, method="L-BFGS-B", bounds=bounds, options=options)
    sensitivity, shift, root_lapse, variation, *_ = found.x.tolist()
    estimates = {limited_by: float(scale.to_value(sensitivity)), "lapse_rate": root_lapse**2}
    estimates |= {"shift_fraction": shift} if shows_shift else {}
    return estimates | ({"variation": variation} if shows_variation else {})


def _places(grid: Floats, values: Floats) -> Floats:
    """Fractional indices into an even grid, held within its ends."""
    return np.asarray(np.clip((values - grid[0]) / (grid[1] - grid[0]), 0, len(grid) - 1))
