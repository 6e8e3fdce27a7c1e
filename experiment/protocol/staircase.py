"""Finding a listener's threshold with QUEST+ (Watson 2017), and placing levels around it."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from experiment.errors import Message, Remedy, TwigsnapError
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
    """The level at which a listener is right on 80% of two-interval trials, and its SD."""

    level_db: float
    sd_db: float

    def rounded(self) -> "Threshold":
        """Return it as it is logged, judged and used."""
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
        """Return Watson's Weibull function, as [level, threshold, slope].

        1 - lapse - (1 - guess - lapse) exp(-10^(slope x (level - threshold) / 20)).
        """
        above_db = np.subtract.outer(levels_db, self.thresholds_db)
        weibull = np.exp(-(10 ** (np.multiply.outer(above_db, SLOPES) / 20)))
        return np.asarray(1 - LAPSE_RATE - (1 - GUESS_RATE - LAPSE_RATE) * weibull)

    def posterior(
        self, levels_db: NDArray[np.float64], is_correct: NDArray[np.bool]
    ) -> NDArray[np.float64]:
        """Return the probability of each threshold, after all these answers."""
        p_correct = self.p_correct(levels_db)
        p_answers = np.where(is_correct[:, None, None], p_correct, 1 - p_correct)
        log_likelihood = np.log(p_answers).sum(0)
        weights = np.exp(log_likelihood - log_likelihood.max()).sum(1)
        return np.asarray(weights / weights.sum())

    def estimate(self, posterior: NDArray[np.float64]) -> Threshold:
        """Return the mean and SD of a posterior over the thresholds."""
        mean_db = float(posterior @ self.thresholds_db)
        return Threshold(mean_db, float(np.sqrt(posterior @ (self.thresholds_db - mean_db) ** 2)))

    def problem(self, threshold: Threshold) -> Message | None:
        """Return why a session cannot go on from this threshold, as a clause, if it cannot."""
        limits = self._settings.staircase
        if threshold.level_db + max(self._settings.offsets_db) > limits.max_db:
            why = f"its trials would pass the limit of {limits.max_db:g} dB (max_db)"
            return Message("threshold_too_high", why)
        if threshold.sd_db > limits.settled_sd_db:
            why = f"it did not settle to within {limits.settled_sd_db:g} dB (settled_sd_db)"
            return Message("threshold_unsettled", why)
        if threshold.level_db < limits.min_db:
            why = f"that is below the quietest level tried, {limits.min_db:g} dB (min_db)"
            return Message("threshold_too_low", why)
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
        """Return the trial with its signal at a real level, in whichever intervals it sounds."""
        drawn_db = (interval.level_db for interval in trial.intervals)
        offset_db = next((level_db for level_db in drawn_db if level_db is not None), None)
        if trial.phase == "staircase":
            level_db, offset_db = self.next_level_db(), None
        else:
            level_db = round(self.threshold().level_db + (offset_db or 0), 3)
        intervals = tuple(
            interval if interval.level_db is None else replace(interval, level_db=level_db)
            for interval in trial.intervals
        )
        return replace(trial, intervals=intervals, offset_db=offset_db)

    def threshold(self) -> Threshold:
        """Return the result of a finished staircase, or raise StaircaseError if it is unusable."""
        if self._threshold is None:
            posterior = self._quest.posterior.sum(["slope", "lower_asymptote", "lapse_rate"])
            estimate = self._model.estimate(posterior.to_numpy()).rounded()
            if problem := self._model.problem(estimate):
                raise StaircaseError(
                    "staircase_failed",
                    f"The staircase put the threshold at {estimate.level_db:g} dB (SD "
                    f"{estimate.sd_db:g}), but {problem}. Its trials are saved. Check the "
                    "headphones and that the task was understood, or change detection.staircase.",
                    Remedy(
                        "new_session",
                        "Then run again with a new --session number, or with --visit if the "
                        "protocol has visits.",
                    ),
                    cause=problem.kind,
                    threshold_db=estimate.level_db,
                    sd_db=estimate.sd_db,
                )
            self._threshold = estimate
        return self._threshold
