"""A fitted ROC with its curve and plots, and the test between the two variance models."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Literal

import numpy as np
from scipy.special import ndtr, ndtri

from analysis.formatting import fixed
from analysis.plots.on_axes import draw
from analysis.plots.plot import AUTO, Axis, Guide, Layer, Line, Plot, Points, Style
from analysis.stats import inputs
from analysis.stats.bootstrap import Bootstrap, Estimator, bootstrap, refit
from analysis.stats.inputs import Floats, Values
from analysis.stats.likelihoods import Conditions, CountTables, Ratings
from analysis.stats.result import OK, Bounds, Result, chi_square_p

if TYPE_CHECKING:
    from matplotlib.axes import Axes

CountKind = Literal["conditions", "ratings"]
_CHANCE = Guide((0, 0), (1, 1))


def table_of(design: CountKind, counts: Floats) -> CountTables:
    """Return one table of counts as a batch of one."""
    batch = counts[..., None]
    return Conditions.from_cells(batch) if design == "conditions" else Ratings(batch)


def observed_points(design: CountKind, counts: Floats) -> tuple[Floats, Floats]:
    """Return each condition's or boundary's false-alarm and hit rate, or NaN without trials."""
    if design == "conditions":
        yes, total = counts[[2, 0]], counts[[2, 0]] + counts[[3, 1]]
    else:
        total = counts.sum(1, keepdims=True)
        yes = total - counts.cumsum(1)[:, :-1]
    false_alarm_rates, hit_rates = yes / np.where(total > 0, total, np.nan)
    return false_alarm_rates, hit_rates


def binormal_curve(
    mu: float, sigma: float, false_alarm_rates: Values | None
) -> tuple[Floats, Floats]:
    """Return F and H = Phi((mu + z(F)) / sigma), by default densely where the curve is steep."""
    if false_alarm_rates is None:
        rates = np.concatenate([[0], ndtr(np.linspace(-5, 5, 199)), [1]])
    else:
        rates = inputs.vector(false_alarm_rates, "false_alarm_rates")
        if ((rates < 0) | (rates > 1)).any():
            raise ValueError("false_alarm_rates must lie from 0 to 1.")
    return rates, ndtr((mu + ndtri(rates)) / sigma)


@dataclass(frozen=True, kw_only=True, repr=False)
class RocFit(Result):
    """A maximum-likelihood ROC: noise N(0, 1), signal N(mu, sigma).

    AUC = Phi(mu / sqrt(1 + sigma^2)) and d_a = sqrt(2) z(AUC). `criteria` are measured from the
    noise mean, one per condition or per boundary between ratings, and are None where the data
    put them at infinity. Intervals are 95% profile-likelihood intervals; the upper end of
    `sigma_ci` is None where the data set no limit. `g2`, `df` and `p` test the fit.
    """

    design: CountKind
    equal_variance: bool
    auc: float | None = None
    auc_ci: Bounds | None = None
    auc_se: float | None = None
    mu: float | None = None
    mu_se: float | None = None
    sigma: float | None = None
    sigma_ci: tuple[float, float | None] | None = None
    sigma_se: float | None = None
    d_a: float | None = None
    criteria: tuple[float | None, ...] | None = None
    criteria_se: tuple[float | None, ...] | None = None
    log_likelihood: float | None = None
    aic: float | None = None
    g2: float | None = None
    df: int | None = None
    p: float | None = None
    counts: tuple[tuple[int, ...], ...] = field(repr=False)

    def points(self) -> tuple[Floats, Floats]:
        """Return the observed F and H, in the order of `criteria`. They are NaN without trials."""
        return observed_points(self.design, np.array(self.counts, dtype=np.float64))

    def z_points(self) -> tuple[Floats, Floats]:
        """Return the observed zROC, NaN for a rate of 0 or 1. The fit is (mu + z) / sigma."""
        z = ndtri(np.array(self.points()))
        z_false_alarms, z_hits = np.where(np.isfinite(z), z, np.nan)
        return z_false_alarms, z_hits

    def curve(self, false_alarm_rates: Values | None = None) -> tuple[Floats, Floats]:
        """Return false-alarm and hit rates along the fit, which are empty without an estimate."""
        if self.mu is None or self.sigma is None:
            return np.empty(0), np.empty(0)
        return binormal_curve(self.mu, self.sigma, false_alarm_rates)

    def bootstrap(self, n: int = 2000, seed: int | None = None) -> Bootstrap:
        """Refit `n` resamples, drawn within each class (and condition)."""
        return bootstrap_fits([self], n, seed)[0]

    def plot(self, ax: Axes, *, z: bool = False) -> Axes:
        """Draw the observed points and the fitted ROC, or with `z` the zROC."""
        label = "" if self.auc is None else f"Fitted, AUC {fixed(self.auc, 3)}"
        if z:
            x = ndtri(self.curve(ndtr(np.array([-3.0, 3.0])))[0])
            line = Line(x, ((self.mu or 0) + x) / (self.sigma or 1), AUTO, label=label)
            return draw(_z_roc_plot(line, Points(*self.z_points(), Style(AUTO))), ax)
        curve = Line(*self.curve(), AUTO, label=label)
        return draw(roc_plot([curve, Points(*self.points(), Style(AUTO))]), ax)


def bootstrap_fits(fits: Sequence[RocFit], n: int, seed: int | None) -> list[Bootstrap]:
    """Bootstrap several fits of the same counts, drawing the resamples only once."""

    def estimator(fit: RocFit) -> Estimator | str:
        angle = None if fit.equal_variance or fit.sigma is None else float(np.arctan(fit.sigma))
        return partial(refit, angle=angle) if fit.status == OK else fit.status

    table = table_of(fits[0].design, np.array(fits[0].counts, dtype=np.float64))
    return bootstrap(table, list(map(estimator, fits)), n, seed)


@dataclass(frozen=True, kw_only=True, repr=False)
class VarianceTest(Result):
    """Whether freeing sigma improves the fit: twice the gain in log-likelihood, on 1 df."""

    g2: float | None = None
    df: int | None = None
    p: float | None = None


def compare_variances(equal: RocFit, unequal: RocFit) -> VarianceTest:
    """Test sigma = 1 by the likelihood ratio, from both fits of the same counts."""
    if not equal.equal_variance or unequal.equal_variance:
        raise ValueError("Give the equal-variance fit first and the unequal-variance fit second.")
    if (equal.design, equal.counts) != (unequal.design, unequal.counts):
        raise ValueError("The two fits must be of the same counts.")
    if equal.log_likelihood is None or unequal.log_likelihood is None:
        return VarianceTest(status=unequal.status if equal.status == OK else equal.status)
    g2 = max(0.0, 2 * (unequal.log_likelihood - equal.log_likelihood))
    return VarianceTest(g2=g2, df=1, p=chi_square_p(g2, 1))


def roc_plot(layers: Sequence[Layer]) -> Plot:
    """Return the layers on the axes that every kind of ROC shares."""
    x, y = Axis.of_rate("False-alarm rate"), Axis.of_rate("Hit rate")
    return Plot("roc", "ROC", "", x, y, [*layers, _CHANCE], aspect=1, equal_scales=True)


def _z_roc_plot(line: Line, points: Points) -> Plot:
    x = Axis.spanning("z(false-alarm rate)", [*line.x, *points.x])
    y = Axis.spanning("z(hit rate)", [*line.y, *points.y])
    return Plot("zroc", "zROC", "", x, y, [line, points, _CHANCE], aspect=1, equal_scales=True)
