"""The population of model listeners under which some sessions' answers are most likely.

Each person's own parameters are integrated out, by averaging their likelihood over a fixed set of
quasi-random listeners. Averaging one fit per person instead would make short sessions look far
more sensitive, and more varied, than they are.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.ndimage import map_coordinates
from scipy.optimize import minimize
from scipy.special import logsumexp, ndtri
from scipy.stats import qmc

from analysis.importers.sessions.loading import Session
from analysis.progress.quality import scale_of_sessions
from experiment.session.record import TrialRecord
from experiment.simulation import listeners
from experiment.simulation.listeners import Floats, Listener, hearing_of, vary_responding
from experiment.simulation.probabilities import p_response
from experiment.tasks import TASKS

_FEWEST_FOR_VARIATION = 3
_LISTENERS_LOG2, _SENSITIVITY_STEPS = 11, 64
_CRITERIA = np.linspace(-3.5, 3.5, 71)
_LAPSE_RATES = np.geomspace(0.001, 0.8, 12)
_USUAL_LAPSE_PLACE = 5  # About 2%.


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


class _SessionLikelihood:
    """One session's log-likelihood, as a table per condition of [sensitivity, c, lapse rate].

    A rating is a yes if it is on the signal's side of the scale.
    """

    def __init__(self, session: Session, parameter: str) -> None:
        protocol, scale = session.manifest.protocol, _SCALES[parameter]
        conditions = _answers_by_condition(session)
        played_db = np.array([each.level_db for own in conditions for each in own], float)
        self.grid = np.linspace(*scale.limits(played_db), _SENSITIVITY_STEPS)
        hearings = [
            hearing_of(Listener(**{parameter: scale.to_value(each)}), protocol)
            for each in self.grid
        ]
        self._conditions, betas = [], set()
        for records in conditions:
            block = session.blocks[records[0].block - 1]
            answers = TASKS[block.task].answers(protocol, "right")
            levels_db = np.array([each.level_db for each in records], float)
            said_yes = np.array([each.response == "yes" for each in records])
            c, lapse_rate = _CRITERIA[:, None, None], _LAPSE_RATES[:, None]
            table = [
                np.log(p_response(hearing, levels_db, said_yes, answers, c, lapse_rate)).sum(-1)
                for hearing in hearings
            ]
            optimal_c = [hearing.optimal_c(block.condition) for hearing in hearings]
            self._conditions.append((np.array(table), np.array(optimal_c)))
            betas.add(round(block.condition.optimal_beta, 9))
        self.shows_shift = len(betas) > 1
        at_best_c = sum(table[..., _USUAL_LAPSE_PLACE].max(1) for table, _ in self._conditions)
        self.rough_sensitivity = self.grid[np.argmax(at_best_c)]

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


def _answers_by_condition(session: Session) -> list[list[TrialRecord]]:
    """The scored, answered one-interval trials with no gap in the sound, by their factors."""
    groups = defaultdict(list)
    for record in session.records:
        block = session.blocks[record.block - 1]
        is_answered = record.phase == "main" and record.outcome != "timeout"
        if is_answered and not record.underruns and TASKS[block.task].intervals == 1:
            groups[tuple(block.factors.items())].append(record)
    return [groups[factors] for factors in sorted(groups)]


def fit_population(sessions: Sequence[Session]) -> dict[str, float]:
    """The fields of `Population` that these sessions, all of one design, can tell."""
    protocol = sessions[0].manifest.protocol
    parameter = hearing_of(Listener(), protocol).sensitivity_parameter
    scale, people = _SCALES[parameter], [_SessionLikelihood(each, parameter) for each in sessions]
    shows_shift = any(person.shows_shift for person in people)
    shows_variation = len(people) >= _FEWEST_FOR_VARIATION
    # A staircase takes differences in threshold out of the results, so their SD is fitted alone.
    # The same fit takes up the differences between scales, on which no threshold can be averaged.
    is_unscaled = parameter == "threshold_db" and not scale_of_sessions(sessions).is_common
    has_own_sd = is_unscaled or bool(protocol.levels.staircase_trials)
    uniform = qmc.Sobol(4, scramble=False).random_base2(_LISTENERS_LOG2).T
    uniform += 0.5**_LISTENERS_LOG2 / 2
    normal = ndtri(uniform)
    draws = normal[1], normal[2], 2 * uniform[3] - 1

    def negative_log_likelihood(values: Floats) -> float:
        sensitivity, shift, root_lapse, variation, bias, threshold_sd_db = values
        sd = threshold_sd_db if has_own_sd else variation * scale.sd
        shifts, biases, lapse_rates = vary_responding(shift, root_lapse**2, variation, draws)
        drawn = sensitivity + sd * normal[0], shifts, bias + biases, lapse_rates
        return -sum(person.log_likelihood(*drawn) for person in people) / len(people)

    rough = [person.rough_sensitivity for person in people]
    starts, bounds = zip(
        (np.median(rough), (min(p.grid[0] for p in people), max(p.grid[-1] for p in people))),
        (0.3, (-3, 3) if shows_shift else (0, 0)),
        (0.2, (0.03, 0.7)),
        (1, (0.05, 5) if shows_variation else (1, 1)),
        (0, (-3, 3)),
        (np.std(rough) + 0.5, (0.1, 30) if has_own_sd else (0, 0)),
        strict=True,
    )
    options = {"eps": 1e-4, "ftol": 1e-7}
    found = minimize(
        negative_log_likelihood, starts, method="L-BFGS-B", bounds=bounds, options=options
    )
    sensitivity, shift, root_lapse, variation, *_ = found.x.tolist()
    estimates = {parameter: float(scale.to_value(sensitivity)), "lapse_rate": root_lapse**2}
    if shows_shift:
        estimates["shift_fraction"] = shift
    if shows_variation:
        estimates["variation"] = variation
    if is_unscaled:
        del estimates[parameter]
    return estimates


def _places(grid: Floats, values: Floats) -> Floats:
    """Fractional indices into an even grid, held within its ends."""
    return np.asarray(np.clip((values - grid[0]) / (grid[1] - grid[0]), 0, len(grid) - 1))
