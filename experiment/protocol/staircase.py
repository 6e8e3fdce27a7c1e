"""Finding a listener's threshold with QUEST+ (Watson 2017), and placing levels around it."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from experiment.errors import TwigsnapError
from experiment.protocol.schedule import Trial
from experiment.protocol.sections import Detection

LAPSE_RATE, SLOPES = 0.02, (1.5, 2.5, 3.5)
# The Weibull function's value at its threshold parameter.
THRESHOLD_ACCURACY = float(1 - LAPSE_RATE - (0.5 - LAPSE_RATE) / np.e)
# Thresholds past the playable range must be possible, or the estimate could not end up there.
_MARGIN_DB = 6


class StaircaseError(TwigsnapError):
    """The staircase gave no threshold that the session can use."""


@dataclass(frozen=True)
class Threshold:
    level_db: float
    sd_db: float


def possible_thresholds_db(settings: Detection) -> NDArray[np.float64]:
    limits = settings.staircase
    return np.arange(limits.min_db - _MARGIN_DB, limits.max_db + _MARGIN_DB + 1e-9, 1.0, float)


class ThresholdTracker:
    """Its state is a function of the logged trials alone, so a resumed session rebuilds it."""

    def __init__(self, settings: Detection) -> None:
        from questplus import QuestPlus  # Brings xarray, which only this design needs.

        self._settings = settings
        low_db, high_db = settings.staircase.min_db, settings.staircase.max_db
        self._levels_db = np.arange(low_db, high_db + 1e-9, 1.0).round(3)
        self._quest = QuestPlus(
            stim_domain={"intensity": self._levels_db},
            param_domain={
                "threshold": possible_thresholds_db(settings),
                "slope": list(SLOPES),
                "lower_asymptote": [0.5],
                "lapse_rate": [LAPSE_RATE],
            },
            outcome_domain={"response": ["correct", "incorrect"]},
            func="weibull",
            stim_scale="dB",
        )
        self._threshold: Threshold | None = None

    def update(self, level_db: float | None, is_correct: bool) -> None:
        outcome = "correct" if is_correct else "incorrect"
        self._quest.update(stim={"intensity": level_db}, outcome={"response": outcome})

    def place(self, trial: Trial) -> Trial:
        """The trial with its signal at a real level."""
        offset_db = next((i.level_db for i in trial.intervals if i.level_db is not None), None)
        if trial.phase == "staircase":
            level_db, offset_db = float(self._quest.next_stim["intensity"]), None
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
            levels_db, weights = posterior["threshold"].to_numpy(), posterior.to_numpy()
            mean_db = float(weights @ levels_db)
            sd_db = float(np.sqrt(weights @ (levels_db - mean_db) ** 2))
            self._threshold = self._usable(Threshold(round(mean_db, 1), round(sd_db, 2)))
        return self._threshold

    def _usable(self, found: Threshold) -> Threshold:
        limits = self._settings.staircase
        if found.level_db + max(self._settings.offsets_db) > limits.max_db:
            problem = f"its trials would pass the limit of {limits.max_db:g} dB (max_db)"
        elif found.sd_db > limits.settled_sd_db:
            problem = f"it did not settle to within {limits.settled_sd_db:g} dB (settled_sd_db)"
        elif found.level_db < limits.min_db:
            problem = f"that is below the quietest level tried, {limits.min_db:g} dB (min_db)"
        else:
            return found
        raise StaircaseError(
            f"The staircase put the threshold at {found.level_db:g} dB (SD {found.sd_db:g}), but "
            f"{problem}. Its trials are saved. Check the headphones and that the task was "
            "understood, or change detection.staircase; then run again with a new --session number."
        )
