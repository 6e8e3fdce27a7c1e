"""What each measure is called, and the one form in which it is shown."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

from analysis import stats
from analysis.formatting import MISSING, Ends, bracketed, percent, stated
from analysis.plots.plot import Axis, Numbers
from analysis.report.look import level_unit
from analysis.study.person import Person


@dataclass(frozen=True)
class Measure:
    name: str
    """In a sentence."""
    title: str
    digits: int = 2
    is_percent: bool = False
    is_level: bool = False
    """In a table's unknown unit, and so to three significant figures, until `of` knows better."""
    unit: str = ""
    """After a value in a sentence."""

    def of(self, people: Iterable[Person]) -> "Measure":
        """In dB, if these people's levels are. Other labs' tables do not say."""
        if not self.is_level or not (own_unit := level_unit(people)):
            return self
        # A difference between levels is true even where the levels are nominal.
        unit = own_unit if self.name == "criterion level" else "dB"
        return Measure(self.name, f"{self.title} ({unit})", 1, unit=" dB")

    def text(self, value: float | None, interval: Ends = None) -> str:
        """For a table."""
        if self.is_percent:
            return percent(value) + (
                f" ({' to '.join(map(percent, interval))})" if interval else ""
            )
        return bracketed(value, interval, self._digits(value, interval))

    def stated(self, value: float | None, interval: Ends) -> str:
        if self.is_percent:
            return self.text(value, interval).replace("(", "(95% CI ")
        return stated(value, interval, self._digits(value, interval), self.unit)

    def mean_text(self, mean: stats.GroupMean | None) -> str:
        return MISSING if mean is None else self.text(mean.mean, mean.mean_ci)

    def axis(self, values: Numbers) -> Axis:
        axis = Axis.spanning(self.title, values)
        if not self.is_percent:
            return axis
        return replace(axis, ticks={at: f"{100 * at:g}%".replace("-", "−") for at in axis.ticks})

    def _digits(self, value: float | None, interval: Ends) -> int:
        if not self.is_level:
            return self.digits
        largest = max(abs(each or 0) for each in (value, *(interval or ())))
        return min(6, max(0, 2 - math.floor(math.log10(largest)))) if largest else 1


def _titled(
    title: str, digits: int = 2, is_percent: bool = False, is_level: bool = False
) -> Measure:
    return Measure(title.lower(), title, digits, is_percent, is_level)


MEASURES = {
    "c": Measure("c", "Criterion c"),
    "d_prime": Measure("d′", "Sensitivity d′"),
    "auc": Measure("AUC", "AUC", 3),
    "auc_unequal_variance": Measure("AUC with σ free", "AUC with σ free", 3),
    "sigma": Measure("σ", "σ (geometric mean)"),
    "auc_empirical": Measure("empirical AUC", "Empirical AUC", 3),
    "auc_ideal": Measure("the ideal observer's AUC", "Ideal observer's AUC", 3),
    "two_interval_accuracy": _titled("Two-interval accuracy", 3),
    "shift_fraction": Measure("the criterion shift", "Share of the optimal shift", is_percent=True),
    "criterion_level": _titled("Criterion level", is_level=True),
    "internal_noise": _titled("Internal noise", is_level=True),
    "lapse_rate": _titled("Lapse rate", 3),
    "efficiency": _titled("Efficiency", is_percent=True),
    "other_cue": _titled("Cue other than level", is_level=True),
    "threshold_db": Measure("threshold", "Threshold (dB)", 1, unit=" dB"),
    "rt_s": Measure("RT", "Median RT (s)", 3, unit=" s"),
    "m_ratio": Measure("M-ratio", "M-ratio"),
}
