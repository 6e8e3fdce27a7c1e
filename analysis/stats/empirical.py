"""ROCs and areas that assume no model, and whether two such areas differ."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import ndtr, stdtr, stdtrit

from analysis.formatting import fixed
from analysis.plots.on_axes import draw
from analysis.plots.plot import AUTO, Line
from analysis.stats import inputs
from analysis.stats.bootstrap import Bootstrap, bootstrap
from analysis.stats.inputs import Flags, Floats, Values
from analysis.stats.likelihoods import CountTables, Ratings
from analysis.stats.result import OK, Z_95, Bounds, Result, bounds, read_only, reversal_warnings
from analysis.stats.roc_result import observed_points, roc_plot

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def auc(noise: Values, signal: Values) -> float:
    """Return P(signal score > noise score), with ties as half (Bamber, 1975). It never flips."""
    noise = np.sort(inputs.vector(noise, "noise"))
    signal = np.sort(inputs.vector(signal, "signal"))
    if not noise.size or not signal.size:
        raise ValueError("An AUC needs at least one noise score and one signal score.")
    # Sorted keys make the searches run through memory in order; only ties are sought twice.
    below = np.searchsorted(noise, signal)
    tied = noise.take(below, mode="clip") == signal
    ties = np.searchsorted(noise, signal[tied], side="right") - below[tied]
    return (2 * int(below.sum()) + int(ties.sum())) / (2 * noise.size * signal.size)


def trapezoid_auc(
    hits: Values,
    misses: Values | None = None,
    false_alarms: Values | None = None,
    correct_rejections: Values | None = None,
) -> float | None:
    """Return the area under straight lines from (0, 0) through each condition's point to (1, 1).

    Points are joined in order of false-alarm rate, then hit rate. This reads low for a curved
    ROC. It is None if no condition has both classes.
    """
    counts = inputs.condition_counts(hits, misses, false_alarms, correct_rejections)
    points = np.array(observed_points("conditions", counts))
    x, y = points[:, ~np.isnan(points).any(0)]
    if not x.size:
        return None
    order = np.lexsort((y, x))
    return float(np.trapezoid([0, *y[order], 1], [0, *x[order], 1]))


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class EmpiricalRoc(Result):
    """The ROC traced by every threshold, with DeLong's standard error and 95% interval.

    `scores` are the distinct scores (or ratings from 1), rising, and `counts` is how often each
    came from noise (row 0) and from signal (row 1).
    """

    auc: float | None = None
    auc_ci: Bounds | None = None
    auc_se: float | None = None
    n_noise: int
    n_signal: int
    scores: Floats = field(repr=False)
    counts: Floats = field(repr=False)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, EmpiricalRoc)
            and np.array_equal(self.scores, other.scores)
            and np.array_equal(self.counts, other.counts)
        )

    def curve(self) -> tuple[Floats, Floats]:
        """Return F and H from (0, 0) to (1, 1), which are empty without an estimate."""
        if self.auc is None:
            return np.empty(0), np.empty(0)
        yes = np.pad(self.counts[:, ::-1].cumsum(1), ((0, 0), (1, 0)))
        return yes[0] / self.n_noise, yes[1] / self.n_signal

    def partial_auc(
        self, max_false_alarm_rate: float, *, standardized: bool = False
    ) -> float | None:
        """Return the area up to a false-alarm rate. Standardized, chance is .5 (McClish, 1989)."""
        limit = inputs.positive(max_false_alarm_rate, "max_false_alarm_rate")
        if limit > 1:
            raise ValueError(f"max_false_alarm_rate cannot be above 1, but is {limit:g}.")
        if self.auc is None:
            return None
        x, y = self.curve()
        end = int(np.searchsorted(x, limit))
        y_limit = np.interp(limit, x[end - 1 : end + 1], y[end - 1 : end + 1])
        area = float(np.trapezoid(np.append(y[:end], y_limit), np.append(x[:end], limit)))
        chance = limit**2 / 2
        return (1 + (area - chance) / (limit - chance)) / 2 if standardized else area

    def bootstrap(self, n: int = 2000, seed: int | None = None) -> Bootstrap:
        """Take the areas of `n` resamples, drawn within each class."""
        estimator = _areas if self.status == OK else self.status
        return bootstrap(Ratings(self.counts[..., None]), [estimator], n, seed)[0]

    def plot(self, ax: Axes) -> Axes:
        label = "" if self.auc is None else f"Empirical, AUC {fixed(self.auc, 3)}"
        return draw(roc_plot([Line(*self.curve(), AUTO, label=label)]), ax)


def _areas(tables: CountTables) -> tuple[Floats, Flags]:
    noise, signal = tables.counts
    wins = (signal * (noise.cumsum(0) - noise / 2)).sum(0)
    return wins / (noise.sum(0) * signal.sum(0)), np.zeros(wins.shape, bool)


def empirical_roc(noise: Values, signal: Values) -> EmpiricalRoc:
    """Trace the empirical ROC from one score per trial, higher meaning more like a signal."""
    classes = inputs.vector(noise, "noise"), inputs.vector(signal, "signal")
    scores, ranks = np.unique(np.concatenate(classes), return_inverse=True)
    counts = [
        np.bincount(part, minlength=scores.size) for part in np.split(ranks, [classes[0].size])
    ]
    return _from_counts(scores, np.array(counts, dtype=np.float64))


def empirical_rating_roc(noise: Values, signal: Values | None = None) -> EmpiricalRoc:
    """Trace the empirical ROC from how often each rating was given, from "sure noise" upwards."""
    counts = inputs.rating_counts(noise, signal)
    return _from_counts(np.arange(1.0, counts.shape[1] + 1), counts)


def _from_counts(scores: Floats, counts: Floats) -> EmpiricalRoc:
    """Take the area, with the variance of each class's mean placement (DeLong et al., 1988)."""
    noise, signal = counts
    n_noise, n_signal = int(noise.sum()), int(signal.sum())
    roc = EmpiricalRoc(
        n_noise=n_noise, n_signal=n_signal, scores=read_only(scores), counts=read_only(counts)
    )
    if not n_noise or not n_signal:
        return replace(roc, status=f"There are no {'signal' if n_noise else 'noise'} trials.")
    area = float(_areas(Ratings(counts))[0])
    warnings = reversal_warnings(area)
    if min(n_noise, n_signal) < 2:
        warning = "An interval needs at least two trials of each class."
        return replace(roc, auc=area, warnings=(*warnings, warning))
    signal_placements = (noise.cumsum() - noise / 2) / n_noise
    noise_placements = 1 - (signal.cumsum() - signal / 2) / n_signal
    se = float(
        np.sqrt(
            signal @ (signal_placements - area) ** 2 / (n_signal * (n_signal - 1.0))
            + noise @ (noise_placements - area) ** 2 / (n_noise * (n_noise - 1.0))
        )
    )
    low, high = area - Z_95 * se, area + Z_95 * se
    if se < 1e-14:
        warnings += ("The interval has no width, which understates the uncertainty.",)
    elif low < 0 or high > 1:
        warnings += ("The interval was cut off at 0 or 1, and is only approximate.",)
    auc_ci = bounds(max(low, 0), min(high, 1))
    return replace(roc, auc=area, auc_se=se, auc_ci=auc_ci, warnings=warnings)


@dataclass(frozen=True, kw_only=True, repr=False)
class AucComparison(Result):
    """The first area minus the second. `statistic` is z if paired, and otherwise t on `df`."""

    paired: bool
    first_auc: float | None = None
    second_auc: float | None = None
    difference: float | None = None
    difference_ci: Bounds | None = None
    statistic: float | None = None
    df: float | None = None
    p: float | None = None


def compare_aucs(
    is_signal: Values, first: Values, second: Values, *, second_is_signal: Values | None = None
) -> AucComparison:
    """Compare two scores for the same cases or, given `second_is_signal`, for different cases.

    Paired, the variance is that of the cases' differences in placement, over each class's size,
    summed (DeLong, DeLong & Clarke-Pearson, 1988). Independent, the two variances add, and the df
    are Welch's, as in pROC (Robin et al., 2011). Higher scores mean a signal; none is flipped.
    """
    classes, scores = _cases(is_signal, first, "is_signal", "first")
    if second_is_signal is not None:
        others = _cases(second_is_signal, second, "second_is_signal", "second")
        return compare_rocs(_roc(classes, scores), _roc(*others))
    second_scores = _cases(is_signal, second, "is_signal", "second")[1]
    inputs.paired(first=first, second=second)
    rocs = _roc(classes, scores), _roc(classes, second_scores)
    blank = _difference(*rocs, paired=True)
    if blank.status != OK:
        return blank
    gaps = _placements(rocs[0], classes, scores) - _placements(rocs[1], classes, second_scores)
    return _tested(
        blank, sum(part.var(ddof=1) / len(part) for part in (gaps[classes], gaps[~classes]))
    )


def compare_rocs(first: EmpiricalRoc, second: EmpiricalRoc) -> AucComparison:
    """Compare the areas of two ROCs that come from different cases."""
    blank = _difference(first, second, paired=False)
    if blank.status != OK:
        return blank
    variances = np.array([first.auc_se, second.auc_se]) ** 2
    sizes = np.array([roc.n_noise + roc.n_signal for roc in (first, second)])
    spread = (variances**2 / (sizes - 1)).sum()
    return _tested(blank, variances.sum(), float(variances.sum() ** 2 / spread) if spread else None)


def _cases(is_signal: Values, scores: Values, *names: str) -> tuple[Flags, Floats]:
    cases = inputs.flags(is_signal, names[0]), inputs.vector(scores, names[1])
    inputs.paired(**{names[0]: is_signal, names[1]: scores})
    return cases


def _roc(is_signal: Flags, scores: Floats) -> EmpiricalRoc:
    return empirical_roc(scores[~is_signal], scores[is_signal])


def _placements(roc: EmpiricalRoc, is_signal: Flags, scores: Floats) -> Floats:
    """Return the share of the other class that lies below each case. Ties count half."""
    below = (roc.counts.cumsum(1) - roc.counts / 2) / roc.counts.sum(1, keepdims=True)
    placements: Floats = below[(~is_signal).astype(int), np.searchsorted(roc.scores, scores)]
    return placements


def _difference(first: EmpiricalRoc, second: EmpiricalRoc, paired: bool) -> AucComparison:
    areas = AucComparison(paired=paired, first_auc=first.auc, second_auc=second.auc)
    if first.auc is None or second.auc is None or None in (first.auc_se, second.auc_se):
        return replace(areas, status="Each area needs at least two cases of each class.")
    return replace(areas, difference=first.auc - second.auc)


def _tested(areas: AucComparison, variance: float, df: float | None = None) -> AucComparison:
    assert areas.difference is not None
    if variance < 1e-24:
        return replace(areas, status="The difference has no variance to test it against.")
    se = np.sqrt(variance)
    statistic, half_width = areas.difference / se, se * (stdtrit(df, 0.975) if df else Z_95)
    return replace(
        areas,
        difference_ci=bounds(areas.difference - half_width, areas.difference + half_width),
        statistic=float(statistic),
        df=df,
        p=float(2 * (stdtr(df, -abs(statistic)) if df else ndtr(-abs(statistic)))),
    )
