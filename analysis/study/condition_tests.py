"""Whether one person's conditions differ."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis import stats
from analysis.stats.result import Z_95, chi_square_p
from analysis.study.auc_tests import AucTest
from analysis.study.blocks import BlockTest, block_test
from analysis.study.conditions import ConditionResult
from analysis.study.person_data import PersonData
from analysis.study.sensitivity import ALPHA, Sensitivity, judge_sensitivity, sigma_within_person

D_PRIME_FOLLOWS_CRITERION = (
    "The two sources have unequal spreads, so d′ changes with the criterion even when hearing "
    "does not."
)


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
    blocks: BlockTest | None = None
    """For c, where some condition has several blocks."""

    @property
    def is_clear(self) -> bool:
        """Beyond both the chance in the counts and the variation between blocks."""
        return max(self.p, self.blocks.p if self.blocks else 0) < ALPHA


def condition_tests(
    trials: pd.DataFrame, conditions: Sequence[ConditionResult], data: PersonData
) -> dict[str, ConditionTest]:
    """For c and d_prime, where two or more conditions have them."""
    rates = _rates(conditions)
    if len(rates) < 2:
        return {}

    def compare(measure: str) -> ConditionTest:
        values, errors = (
            [getattr(each, name) for each in rates.values()] for name in (measure, f"{measure}_se")
        )
        return compare_conditions(list(rates), values, errors)

    d_prime = compare("d_prime")
    if data.has_unequal_spreads:
        d_prime = replace(d_prime, warnings=(D_PRIME_FOLLOWS_CRITERION,))
    return {"c": replace(compare("c"), blocks=block_test(trials, list(rates))), "d_prime": d_prime}


def _rates(conditions: Sequence[ConditionResult]) -> dict[str, stats.Rates]:
    return {e.name: e.rates for e in conditions if e.rates and e.rates.status == "ok"}


def own_sensitivity(
    conditions: Sequence[ConditionResult],
    test: ConditionTest | None,
    areas: Sequence[AucTest],
    data: PersonData,
) -> Sensitivity | None:
    """Judged on d' or, where there are only ratings or scores, on their empirical areas."""
    aucs = [each.auc for each in conditions if each.auc is not None]
    if test is None:
        tested = [e for e in areas if not e.test.paired and e.p_holm is not None]
        intervals = [each.test.difference_ci or () for each in tested]
        p = min((each.p_holm or 0 for each in tested), default=None)
        return None if p is None else judge_sensitivity(p, intervals, aucs, None)
    if data.has_unequal_spreads:
        return None
    rates = _rates(conditions).values()
    d_prime, c, se = np.array([(each.d_prime, each.c, each.d_prime_se) for each in rates]).T
    first, second = np.triu_indices(len(c), 1)
    half_widths = Z_95 * np.hypot(se[first], se[second])
    ends = (d_prime[first] - d_prime[second])[:, None] + np.outer(half_widths, [-1, 1])
    sigma = None if data.is_two_interval else sigma_within_person(d_prime, c, se)
    return judge_sensitivity(test.p, ends.tolist(), aucs, sigma)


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
