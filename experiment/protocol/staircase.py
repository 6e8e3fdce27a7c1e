"""Finding a listener's threshold with QUEST+ (Watson 2017), and placing levels around it."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from experiment.errors import TwigsnapError
from experiment.protocol.schedule import Trial
from experiment.protocol.sections import Detection

GUESS_RATE, LAPSE_RATE, SLOPES = 0.5, 0.02, (1.5, 2.5, 3.5)
# The Weibull function's value at its threshold parameter.
THRESHOLD_ACCURACY = float(1 - LAPSE_RATE - (1 - GUESS_RATE - LAPSE_RATE) / np.e)
# Thresholds past the playable range must be possible, or the estimate could not end up there.
_MARGIN_DB = 6


class StaircaseError(TwigsnapError):
    """The staircase gave no threshold that the session can use."""


@dataclass(frozen=True)
class Threshold:
    level_db: float
    sd_db: float

    def rounded(self) -> "Threshold":
        """As it is logged, judged and used."""
        return Threshold(round(self.level_db, 1), round(self.sd_db, 2))


class QuestModel:
    """The grid, likelihood, estimate and verdict, for running, checking or simulating a staircase.

    The prior is flat over the thresholds and slopes.
    """

    def __init__(self, settings: Detection) -> None:
        self._settings, self.trials = settings, settings.staircase.trials
        low_db, high_db = settings.staircase.min_db, settings.staircase.max_db
        self.levels_db = np.arange(low_db, high_db + 1e-9, 1.0, float).round(3)
        self.thresholds_db = np.arange(low_db - _MARGIN_DB, high_db + _MARGIN_DB + 1e-9, 1.0, float)

    def p_correct(self, levels_db: NDArray[np.float64]) -> NDArray[np.float64]:
        """Watson's Weibull function, as [level, threshold, slope].

        1 - lapse - (1 - guess - lapse) exp(-10^(slope x (level - threshold) / 20)).
        """
        above_db = np.subtract.outer(levels_db, self.thresholds_db)
        weibull = np.exp(-(10 ** (np.multiply.outer(above_db, SLOPES) / 20)))
        return np.asarray(1 - LAPSE_RATE - (1 - GUESS_RATE - LAPSE_RATE) * weibull)

    def posterior(
        self, levels_db: NDArray[np.float64], is_correct: NDArray[np.bool]
    ) -> NDArray[np.float64]:
        """The probability of each threshold, after all these answers."""
        p_correct = self.p_correct(levels_db)
        p_answers = np.where(is_correct[:, None, None], p_correct, 1 - p_correct)
        log_likelihood = np.log(p_answers).sum(0)
        weights = np.exp(log_likelihood - log_likelihood.max()).sum(1)
        return np.asarray(weights / weights.sum())

    def estimate(self, posterior: NDArray[np.float64]) -> Threshold:
        """The mean and SD of a posterior over the thresholds."""
        mean_db = float(posterior @ self.thresholds_db)
        return Threshold(mean_db, float(np.sqrt(posterior @ (self.thresholds_db - mean_db) ** 2)))

    def problem(self, found: Threshold) -> str | None:
        """Why a session cannot go on from this threshold, if it cannot."""
        limits = self._settings.staircase
        if found.level_db + max(self._settings.offsets_db) > limits.max_db:
            return f"its trials would pass the limit of {limits.max_db:g} dB (max_db)"
        if found.sd_db > limits.settled_sd_db:
            return f"it did not settle to within {limits.settled_sd_db:g} dB (settled_sd_db)"
        if found.level_db < limits.min_db:
            return f"that is below the quietest level tried, {limits.min_db:g} dB (min_db)"
        return None


class ThresholdTracker:
    """A session's staircase, whose levels the questplus package picks.

    Its state is a function of the logged trials alone, so a resumed session rebuilds it.
    """

    def __init__(self, settings: Detection) -> None:
        from questplus import QuestPlus  # Brings xarray, which only this design needs.

        self._model = QuestModel(settings)
        self._quest = QuestPlus(
            stim_domain={"intensity": self._model.levels_db},
            param_domain={
                "threshold": self._model.thresholds_db,
                "slope": list(SLOPES),
                "lower_asymptote": [GUESS_RATE],
                "lapse_rate": [LAPSE_RATE],
            },
            outcome_domain={"response": ["correct", "incorrect"]},
            func="weibull",
            stim_scale="dB",
        )
        self._threshold: Threshold | None = None

    def next_level_db(self) -> float:
        return float(self._quest.next_stim["intensity"])

    def update(self, level_db: float | None, is_correct: bool) -> None:
        outcome = "correct" if is_correct else "incorrect"
        self._quest.update(stim={"intensity": level_db}, outcome={"response": outcome})

    def place(self, trial: Trial) -> Trial:
        """The trial with its signal at a real level."""
        offset_db = next((i.level_db for i in trial.intervals if i.level_db is not None), None)
        if trial.phase == "staircase":
            level_db, offset_db = self.next_level_db(), None
        else:
            level_db = round(self.threshold().level_db + (offset_db or 0), 3)
        intervals = tuple(
            each if each.level_db is None else replace(each, level_db=level_db)
            for each in trial.intervals
        )
        return replace(trial, intervals=intervals, offset_db=offset_db)

    def threshold(self) -> Threshold:
        """The posterior's mean and SD, once the staircase is over and only if it can be used."""
        if self._threshold is None:
            posterior = self._quest.posterior.sum(["slope", "lower_asymptote", "lapse_rate"])
            found = self._model.estimate(posterior.to_numpy()).rounded()
            if problem := self._model.problem(found):
                raise StaircaseError(
                    "TODO",
                    f"The staircase put the threshold at {found.level_db:g} dB (SD "
                    f"{found.sd_db:g}), but {problem}. Its trials are saved. Check the headphones "
                    "and that the task was understood, or change detection.staircase; then run "
                    "again with a new --session number, or with --visit if the protocol has visits.",
                )
            self._threshold = found
        return self._threshold
