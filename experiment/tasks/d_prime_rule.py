"""How a task's hit and false-alarm rates become d', on the scale of one sound against another.

A rule travels with the data to the estimators, which know nothing else of the task.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from statistics import NormalDist
from typing import ClassVar

_NORMAL = NormalDist()
MACMILLAN_CREELMAN = (
    "Macmillan, N. A., & Creelman, C. D. (2005). Detection theory: A user's guide (2nd ed.). "
    "Erlbaum."
)


@dataclass(frozen=True)
class DPrimeRule(ABC):
    """A model of how sensitivity shows in a task's answers. Rules of one class are equal."""

    name: ClassVar[str]
    """What a sentence calls such trials, as in "two-interval trials have no ROC"."""
    methods: ClassVar[str]
    """A sentence for a paper: which trials the rule is for, how it finds d′, and its source."""
    reference: ClassVar[str] = MACMILLAN_CREELMAN
    """That source in full, for the list of references."""
    scale: ClassVar[float | None] = None
    """The factor, where d' is a multiple of z(H) - z(F). Only then do other d's convert too."""

    @abstractmethod
    def d_prime(self, hit_rate: float, false_alarm_rate: float) -> float:
        """Return d' for two rates strictly between 0 and 1. It is negative where H < F."""

    def standard_error(
        self, hit_rate: float, false_alarm_rate: float, signal_trials: int, noise_trials: int
    ) -> float:
        """Return the standard error of d', by the delta method (Gourevitch & Galanter, 1967).

        The slope is taken over one standard error of z(H) - z(F) on either side, since a rule may
        be infinitely steep at chance. For a rule with a `scale`, that changes nothing.
        """
        z_hit, z_false_alarm = _NORMAL.inv_cdf(hit_rate), _NORMAL.inv_cdf(false_alarm_rate)
        hit_variance = _variance_of_z(hit_rate, signal_trials)
        false_alarm_variance = _variance_of_z(false_alarm_rate, noise_trials)
        spread = math.sqrt(hit_variance + false_alarm_variance)
        low, high = (
            self.d_prime(
                _NORMAL.cdf(z_hit + side * hit_variance / spread),
                _NORMAL.cdf(z_false_alarm - side * false_alarm_variance / spread),
            )
            for side in (-1, 1)
        )
        return (high - low) / 2

    def estimate(
        self, hits: int, misses: int, false_alarms: int, correct_rejections: int
    ) -> tuple[float, float]:
        """Return d' and its standard error, from rates corrected as (k + 0.5) / (n + 1).

        The correction is that of Hautus (1995). Both are NaN without trials of both classes.
        """
        signal_trials, noise_trials = hits + misses, false_alarms + correct_rejections
        if not (signal_trials and noise_trials):
            return math.nan, math.nan
        rates = (hits + 0.5) / (signal_trials + 1), (false_alarms + 0.5) / (noise_trials + 1)
        return self.d_prime(*rates), self.standard_error(*rates, signal_trials, noise_trials)


class YesNoRule(DPrimeRule):
    """One sound on each trial: d' = z(H) - z(F). Only under this rule do the rates trace an ROC."""

    name = "yes/no"
    methods = "d′ was z(H) − z(F) (Macmillan & Creelman, 2005)."
    scale = 1.0

    def d_prime(self, hit_rate: float, false_alarm_rate: float) -> float:
        return _NORMAL.inv_cdf(hit_rate) - _NORMAL.inv_cdf(false_alarm_rate)


class TwoIntervalRule(DPrimeRule):
    """One sound of each kind: d' = (z(H) - z(F)) / sqrt 2 (Macmillan & Creelman, 2005, chapter 7).

    A bias toward one interval does not lower it. Accuracy estimates the area under the ROC.
    """

    name = "two-interval"
    methods = (
        "For two-interval choices, d′ was (z(H) − z(F))/√2, and c was the bias between "
        "the intervals (Macmillan & Creelman, 2005)."
    )
    scale = 1 / math.sqrt(2)

    def d_prime(self, hit_rate: float, false_alarm_rate: float) -> float:
        return YES_NO.d_prime(hit_rate, false_alarm_rate) / math.sqrt(2)


YES_NO, TWO_INTERVAL = YesNoRule(), TwoIntervalRule()


def _variance_of_z(rate: float, trials: int) -> float:
    return rate * (1 - rate) / trials / _NORMAL.pdf(_NORMAL.inv_cdf(rate)) ** 2
