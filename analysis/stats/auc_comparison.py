"""Whether two empirical areas differ."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr, stdtr, stdtrit

from analysis.stats import inputs
from analysis.stats.empirical import EmpiricalRoc, empirical_roc
from analysis.stats.inputs import Flags, Floats, Values
from analysis.stats.result import Z_95, Bounds, Result, bounds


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
    blank = _areas(*rocs, paired=True)
    if blank.status != "ok":
        return blank
    gaps = _placements(rocs[0], classes, scores) - _placements(rocs[1], classes, second_scores)
    return _tested(blank, sum(gaps[own].var(ddof=1) / own.sum() for own in (classes, ~classes)))


def compare_rocs(first: EmpiricalRoc, second: EmpiricalRoc) -> AucComparison:
    """Of different cases."""
    blank = _areas(first, second, paired=False)
    if blank.status != "ok":
        return blank
    variances = np.array([first.auc_se, second.auc_se]) ** 2
    sizes = np.array([each.n_noise + each.n_signal for each in (first, second)])
    spread = (variances**2 / (sizes - 1)).sum()
    return _tested(blank, variances.sum(), float(variances.sum() ** 2 / spread) if spread else None)


def _cases(is_signal: Values, scores: Values, *names: str) -> tuple[Flags, Floats]:
    found = inputs.flags(is_signal, names[0]), inputs.vector(scores, names[1])
    inputs.paired(**{names[0]: is_signal, names[1]: scores})
    return found


def _roc(is_signal: Flags, scores: Floats) -> EmpiricalRoc:
    return empirical_roc(scores[~is_signal], scores[is_signal])


def _placements(roc: EmpiricalRoc, is_signal: Flags, scores: Floats) -> Floats:
    """The share of the other class that lies below each case. Ties count half."""
    below = (roc.counts.cumsum(1) - roc.counts / 2) / roc.counts.sum(1, keepdims=True)
    placements: Floats = below[(~is_signal).astype(int), np.searchsorted(roc.scores, scores)]
    return placements


def _areas(first: EmpiricalRoc, second: EmpiricalRoc, paired: bool) -> AucComparison:
    found = AucComparison(paired=paired, first_auc=first.auc, second_auc=second.auc)
    if first.auc is None or second.auc is None or None in (first.auc_se, second.auc_se):
        return replace(found, status="Each area needs at least two cases of each class.")
    return replace(found, difference=first.auc - second.auc)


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
