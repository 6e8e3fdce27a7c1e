"""A group's ROC, from each person's fit."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from analysis.plots.description import AUTO, Area, Line
from analysis.plots.on_axes import draw
from analysis.stats import batch
from analysis.stats.groups import group_mean
from analysis.stats.result import OK, Bounds, Result, bounds, reversal_warnings
from analysis.stats.roc_plot import roc_plot
from analysis.stats.roc_result import RocFit

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, kw_only=True, repr=False)
class GroupRoc(Result):
    """The mean hit rate at each false-alarm rate, with a pointwise 95% t band."""

    n: int
    auc: float | None = None
    auc_ci: Bounds | None = None
    false_alarm_rates: tuple[float, ...] = field(default=(), repr=False)
    hit_rates: tuple[float, ...] = field(default=(), repr=False)
    hit_rates_low: tuple[float, ...] = field(default=(), repr=False)
    hit_rates_high: tuple[float, ...] = field(default=(), repr=False)

    def plot(self, ax: Axes) -> Axes:
        label = "" if self.auc is None else f"Mean of {self.n} people, AUC {self.auc:.3f}"
        curve = Line(self.false_alarm_rates, self.hit_rates, AUTO, label=label)
        band = Area(self.false_alarm_rates, self.hit_rates_low, self.hit_rates_high, AUTO)
        return draw(roc_plot([curve, band]), ax)


def group_roc(fits: Iterable[RocFit]) -> GroupRoc:
    """Average the fitted curves vertically, so that the area under the mean is the mean area.

    Pooling counts instead would read low, because people differ in criterion. Fits without an
    estimate are left out, with a warning.
    """
    fits = list(fits)
    if not all(isinstance(fit, RocFit) for fit in fits):
        raise ValueError("group_roc takes results of fit_roc or fit_rating_roc, one per person.")
    if len({fit.equal_variance for fit in fits}) > 1:
        raise ValueError("Equal- and unequal-variance fits cannot be averaged together.")
    areas = group_mean([fit.auc for fit in fits], drop_missing=True)
    if areas.mean is None or areas.mean_ci is None:
        return GroupRoc(status=areas.status, warnings=areas.warnings, n=areas.n)
    curves = np.array([fit.curve() for fit in fits if fit.status == OK])
    hit_rates = curves[:, 1].mean(0)
    band = batch.mean(curves[:, 1].T)
    low, high = np.clip(np.where(band.ok, [band.low, band.high], hit_rates), 0, 1)
    return GroupRoc(
        warnings=areas.warnings + reversal_warnings(areas.mean),
        n=areas.n,
        auc=areas.mean,
        auc_ci=bounds(*np.clip(areas.mean_ci, 0, 1)),
        false_alarm_rates=tuple(curves[0, 0].tolist()),
        hit_rates=tuple(hit_rates.tolist()),
        hit_rates_low=tuple(low.tolist()),
        hit_rates_high=tuple(high.tolist()),
    )
