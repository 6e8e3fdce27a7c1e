"""Whether one person's conditions differ, where there is no group to test it in."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analysis.stats.result import Z_95, chi_square_p


@dataclass(frozen=True)
class Gap:
    low: str
    high: str
    difference: float
    difference_ci: tuple[float, float]
    chi_square: float
    df: int
    p: float


def widest_gap(names: Sequence[str], values: Sequence[float], errors: Sequence[float]) -> Gap:
    """The two extreme conditions, and a test over all of them, so that choosing is no fishing.

    chi-square = sum of w (value - weighted mean)^2 with w = 1 / SE^2, on k - 1 df: the Wald test
    that independent estimates are equal (for d', Marascuilo 1970).
    """
    estimates, weights = np.array(values), np.array(errors) ** -2.0
    chi_square = float(weights @ (estimates - np.average(estimates, weights=weights)) ** 2)
    low, high = estimates.argsort(kind="stable")[[0, -1]]
    difference, df = values[high] - values[low], len(values) - 1
    reach = float(Z_95 * np.hypot(errors[low], errors[high]))
    interval = difference - reach, difference + reach
    return Gap(
        names[low], names[high], difference, interval, chi_square, df, chi_square_p(chi_square, df)
    )
