"""Whether one person's conditions differ."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analysis import stats
from analysis.stats.result import Z_95, chi_square_p


@dataclass(frozen=True, kw_only=True, repr=False)
class ConditionTest(stats.Result):
    lowest: str
    highest: str
    difference: float
    """The highest minus the lowest. Its interval is not adjusted for picking them."""
    difference_ci: tuple[float, float]
    chi_square: float
    df: int
    p: float


def compare_conditions(
    names: Sequence[str], values: Sequence[float], errors: Sequence[float]
) -> ConditionTest:
    """The two extreme conditions, and one test over all, which picking them cannot bias.

    chi-square = sum of w (value - weighted mean)^2 with w = 1 / SE^2, on k - 1 df: the Wald test
    that independent estimates are equal (for d', Marascuilo 1970).
    """
    estimates, weights = np.array(values), np.array(errors) ** -2.0
    chi_square = float(weights @ (estimates - np.average(estimates, weights=weights)) ** 2)
    low, high = estimates.argsort(kind="stable")[[0, -1]]
    difference, df = values[high] - values[low], len(values) - 1
    half_width = float(Z_95 * np.hypot(errors[low], errors[high]))
    return ConditionTest(
        lowest=names[low],
        highest=names[high],
        difference=difference,
        difference_ci=(difference - half_width, difference + half_width),
        chi_square=chi_square,
        df=df,
        p=chi_square_p(chi_square, df),
    )
