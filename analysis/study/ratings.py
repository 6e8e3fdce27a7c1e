"""What several listeners' ratings say together, or one listener's alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analysis.stats.inputs import Floats
from analysis.study.counts import Counts
from analysis.study.means import mean_of, mean_sigma
from analysis.study.roc import FullRoc

_Ends = Sequence[float | None] | None


@dataclass(frozen=True)
class FreeVariance:
    """The fit with sigma free: one listener's, or the mean of several."""

    auc: float
    auc_ci: _Ends
    sigma: float
    sigma_ci: _Ends

    @property
    def rejects_equal_variance(self) -> bool:
        low, high = self.sigma_ci or (None, None)
        return (low or 0) > 1 or (high or 1) < 1


def free_variance(rocs: Sequence[FullRoc]) -> FreeVariance | None:
    fits = [each.unequal_variance for each in rocs]
    if len(fits) == 1:
        auc, auc_ci, sigma, sigma_ci = fits[0].auc, fits[0].auc_ci, fits[0].sigma, fits[0].sigma_ci
        return FreeVariance(auc, auc_ci, sigma, sigma_ci) if auc and sigma else None
    area, spread = mean_of([each.auc for each in fits]), mean_sigma(fits).get("sigma")
    if area.mean and spread and spread.mean:
        ends = area.mean_ci and np.clip(area.mean_ci, 0, 1).tolist()
        return FreeVariance(area.mean, ends, spread.mean, spread.mean_ci)
    return None


def counts_by_rating(rocs: Sequence[FullRoc]) -> Counts | None:
    """As [listener, noise or signal, rating]. None unless all gave ratings, on one scale."""
    if {each.source for each in rocs} != {"ratings"} or len({e.counts.shape for e in rocs}) > 1:
        return None
    return np.array([each.counts for each in rocs])


def rates_by_rating(counts: Counts) -> Floats:
    """The mean share of trials at each rating or above it, as [noise or signal, rating].

    It is over the listeners who rated both kinds of trial, and NaN if none did.
    """
    rated = counts[counts.sum(2).all(1)]
    at_least = rated[..., ::-1].cumsum(2)[..., ::-1]
    with np.errstate(invalid="ignore"):
        return np.asarray((at_least / at_least[..., :1]).sum(0) / len(rated))
