"""Rates and indices of one yes/no table, and proportions."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from analysis.stats import batch, inputs
from analysis.stats.result import OK, Z_95, Bounds, Result, bounds, reversal_warnings


@dataclass(frozen=True, kw_only=True, repr=False)
class Rates(Result):
    """One yes/no table. The rates are as observed; only d', c and beta use corrected ones."""

    hits: int
    misses: int
    false_alarms: int
    correct_rejections: int
    hit_rate: float | None = None
    false_alarm_rate: float | None = None
    d_prime: float | None = None
    d_prime_se: float | None = None
    c: float | None = None
    c_se: float | None = None
    beta: float | None = None


def outcome_codes(is_signal: NDArray[np.bool_], said_yes: NDArray[np.bool_]) -> NDArray[np.int_]:
    """Return each trial's code: 0 a hit, 1 a miss, 2 a false alarm, 3 a correct rejection."""
    return np.where(is_signal, np.where(said_yes, 0, 1), np.where(said_yes, 2, 3))


def rates(hits: int, misses: int, false_alarms: int, correct_rejections: int) -> Rates:
    """Return d' = z(H) - z(F), c = -(z(H) + z(F)) / 2 and beta = exp(c d').

    H and F are (k + 0.5) / (n + 1) (Hautus, 1995). Standard errors are by the delta method
    (Gourevitch & Galanter, 1967). With an empty class only the other's rate is given.
    """
    hits, misses = inputs.count(hits, "hits"), inputs.count(misses, "misses")
    false_alarms = inputs.count(false_alarms, "false_alarms")
    correct_rejections = inputs.count(correct_rejections, "correct_rejections")
    n_signal, n_noise = hits + misses, false_alarms + correct_rejections
    status, warnings = OK, []
    d_prime = c = se = beta = None
    if n_signal and n_noise:
        cells = np.array([hits, misses, false_alarms, correct_rejections], float)
        d_prime, c, se = map(float, batch.rates_of_cells(cells)[1:])
        beta = float(np.exp(c * d_prime))
        if not hits + false_alarms or not misses + correct_rejections:
            warnings.append("Only one answer was given, so d' and c reflect the correction alone.")
        elif 0 in (hits, misses, false_alarms, correct_rejections):
            warnings.append("A rate is 0 or 1, so d' and c depend on the correction.")
    else:
        status = f"There are no {'noise ' if n_signal else 'signal ' if n_noise else ''}trials."
    return Rates(
        status=status,
        warnings=tuple(warnings),
        hits=hits,
        misses=misses,
        false_alarms=false_alarms,
        correct_rejections=correct_rejections,
        hit_rate=hits / n_signal if n_signal else None,
        false_alarm_rate=false_alarms / n_noise if n_noise else None,
        d_prime=d_prime,
        d_prime_se=se,
        c=c,
        c_se=None if se is None else se / 2,
        beta=beta,
    )


@dataclass(frozen=True, kw_only=True, repr=False)
class Proportion(Result):
    """A share of `n` trials, with its 95% interval."""

    n: int
    proportion: float | None = None
    proportion_ci: Bounds | None = None


def proportion(successes: int, n: int) -> Proportion:
    """Return k / n, with the 95% score interval (Wilson, 1927)."""
    successes, n = inputs.count(successes, "successes"), inputs.count(n, "n")
    if successes > n:
        raise ValueError(f"There cannot be {successes} successes in {n} trials.")
    if not n:
        return Proportion(status="There are no trials.", n=0)
    centre = (successes + Z_95**2 / 2) / (n + Z_95**2)
    half_width = Z_95 * np.sqrt(successes * (n - successes) / n + Z_95**2 / 4) / (n + Z_95**2)
    limits = bounds(
        centre - half_width if successes else 0, centre + half_width if successes < n else 1
    )
    return Proportion(n=n, proportion=successes / n, proportion_ci=limits)


@dataclass(frozen=True, kw_only=True, repr=False)
class TwoInterval(Result):
    """The accuracy of choices between two intervals, and the d' that it implies."""

    n: int
    accuracy: float | None = None
    accuracy_ci: Bounds | None = None
    d_prime: float | None = None


def two_interval(correct: int, n: int) -> TwoInterval:
    """Return the accuracy with its Wilson interval, and d' = sqrt(2) z((k + 0.5) / (n + 1)).

    The factor puts d' on the yes/no scale (Green & Swets, 1966).
    """
    share = proportion(correct, n)
    if share.proportion is None:
        return TwoInterval(status=share.status, n=0)
    corrected = (share.proportion * share.n + 0.5) / (share.n + 1)
    return TwoInterval(
        n=share.n,
        accuracy=share.proportion,
        accuracy_ci=share.proportion_ci,
        d_prime=float(np.sqrt(2) * ndtri(corrected)),
        warnings=reversal_warnings(share.proportion, "accuracy"),
    )
