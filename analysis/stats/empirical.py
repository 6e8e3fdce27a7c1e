"""ROCs and areas that assume no model."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from analysis.plots.description import AUTO, Line
from analysis.plots.on_axes import draw
from analysis.stats import frames, inputs
from analysis.stats.bootstrap import Bootstrap, bootstrap
from analysis.stats.inputs import Flags, Floats, Values
from analysis.stats.likelihoods import CountTables, Ratings
from analysis.stats.result import (
    OK,
    Z_95,
    Bounds,
    Result,
    bounds,
    read_only,
    reversal_warnings,
)
from analysis.stats.roc_plot import roc_plot
from analysis.stats.roc_result import observed_points

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def auc(noise: Values, signal: Values) -> float:
    """P(signal score > noise score), with ties counting half (Bamber, 1975). Never flipped."""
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
    """The area under straight lines from (0, 0) through each condition's point to (1, 1).

    Points are joined in order of false-alarm rate, then hit rate. This reads low for a curved
    ROC. None if no condition has both classes.
    """
    counts = frames.condition_counts(hits, misses, false_alarms, correct_rejections)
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
        """False-alarm and hit rates from (0, 0) to (1, 1); both empty if there is no estimate."""
        if self.auc is None:
            return np.empty(0), np.empty(0)
        yes = np.pad(self.counts[:, ::-1].cumsum(1), ((0, 0), (1, 0)))
        return yes[0] / self.n_noise, yes[1] / self.n_signal

    def partial_auc(
        self, max_false_alarm_rate: float, *, standardized: bool = False
    ) -> float | None:
        """The area left of a false-alarm rate; standardized, chance is .5 (McClish, 1989)."""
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
        """The areas of `n` resamples, drawn within each class."""
        source = Ratings(self.counts[..., None]) if self.status == OK else self.status
        return bootstrap(source, _areas, n, seed)

    def plot(self, ax: Axes) -> Axes:
        label = "" if self.auc is None else f"Empirical, AUC {self.auc:.3f}"
        return draw(roc_plot([Line(*self.curve(), AUTO, label=label)]), ax)


def _areas(tables: CountTables) -> tuple[Floats, Flags]:
    noise, signal = tables.counts
    wins = (signal * (noise.cumsum(0) - noise / 2)).sum(0)
    return wins / (noise.sum(0) * signal.sum(0)), np.zeros(wins.shape, bool)


def empirical_roc(noise: Values, signal: Values) -> EmpiricalRoc:
    """The empirical ROC from one score per trial, higher meaning more like a signal."""
    classes = inputs.vector(noise, "noise"), inputs.vector(signal, "signal")
    scores, ranks = np.unique(np.concatenate(classes), return_inverse=True)
    counts = [np.bincount(r, minlength=scores.size) for r in np.split(ranks, [classes[0].size])]
    return _from_counts(scores, np.array(counts, dtype=np.float64))


def empirical_rating_roc(noise: Values, signal: Values | None = None) -> EmpiricalRoc:
    """The empirical ROC from how often each rating was given, from "sure noise" upwards."""
    counts = frames.rating_counts(noise, signal)
    return _from_counts(np.arange(1.0, counts.shape[1] + 1), counts)


def _from_counts(scores: Floats, counts: Floats) -> EmpiricalRoc:
    """The variance is that of each class's mean placement in the other (DeLong et al., 1988)."""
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
