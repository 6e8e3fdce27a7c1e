"""A listener's ROC, from whatever kind of answer their trials hold."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from analysis import stats
from analysis.stats.inputs import Floats
from analysis.stats.roc_result import bootstrap_fits
from analysis.study.trials import Counts, Trials, outcome_counts, rating_counts

BOOTSTRAP_RESAMPLES = 2000
_NO_ANSWERS = "These are scores, with no answers to fit."
_FITS = ("equal_variance", "unequal_variance", "variance_test")
POOLED = (
    "This AUC pools the conditions, and reads low if their ratings or scores are shifted apart. "
    "Each condition also has its own."
)


@dataclass(frozen=True)
class Roc:
    """The equal-variance fit and the model-free area of one set of trials."""

    source: Literal["conditions", "ratings", "scores"]
    counts: Counts
    equal_variance: stats.RocFit
    auc_empirical: float | None
    empirical: stats.EmpiricalRoc | None
    """Only ratings and scores have this. DeLong's method does not apply to conditions."""

    @property
    def headline(self) -> stats.RocFit | stats.EmpiricalRoc:
        """What gives the AUC to report: the equal-variance fit, unless there are only scores."""
        if self.source == "scores" and self.empirical is not None:
            return self.empirical
        return self.equal_variance


@dataclass(frozen=True)
class FullRoc(Roc):
    """An ROC with the slower estimates too, which a single level goes without."""

    unequal_variance: stats.RocFit
    variance_test: stats.VarianceTest
    equal_variance_bootstrap: stats.Bootstrap
    unequal_variance_bootstrap: stats.Bootstrap


def is_fitted_on_ratings(has_ratings: bool, conditions: int, has_yes_no: bool = True) -> bool:
    """Tell whether ratings give the headline ROC. If not, each condition gives one yes/no point.

    Conditions move every rating's criterion, so their yes/no points are the sounder basis.
    """
    return has_ratings and (conditions == 1 or not has_yes_no)


def listeners_roc(
    trials: Trials, conditions: Sequence[str], rating_steps: int, rating_names: Sequence[str] = ()
) -> Roc:
    """Fit the ratings, or else each condition's yes/no point, or else the scores."""
    is_answered, is_rated = trials.is_answered, trials.is_rated
    pooled = (POOLED,) if len(conditions) > 1 else ()
    has_ratings, has_yes_no = bool(is_rated.any()), bool(is_answered[is_rated].all())
    if is_fitted_on_ratings(has_ratings, len(conditions), has_yes_no):
        counts = rating_counts(trials, rating_steps)
        fit = stats.fit_rating_roc(*counts, names=rating_names)
        empirical = stats.empirical_rating_roc(*counts)
        fit = replace(fit, warnings=fit.warnings + pooled)
        return Roc("ratings", counts, fit, empirical.auc, empirical)
    counts = outcome_counts(trials, conditions)
    fit = stats.fit_roc(*counts)
    if (is_answered | trials.timed_out).any() or np.isnan(trials.level).all():
        return Roc("conditions", counts, fit, stats.trapezoid_auc(*counts), None)
    scores = level_roc(trials)
    scores = replace(scores, warnings=scores.warnings + pooled)
    return Roc("scores", counts, replace(fit, status=_NO_ANSWERS), scores.auc, scores)


def full_roc(
    trials: Trials, conditions: Sequence[str], rating_steps: int, rating_names: Sequence[str] = ()
) -> FullRoc:
    """Fit the ROC with equal and with unequal variances, and bootstrap both areas."""
    roc = listeners_roc(trials, conditions, rating_steps, rating_names)
    equal = roc.equal_variance
    if roc.source == "ratings":
        unequal = stats.fit_rating_roc(*roc.counts, equal_variance=False, names=rating_names)
    elif roc.source == "conditions":
        unequal = stats.fit_roc(*roc.counts, equal_variance=False)
    else:
        unequal = replace(equal, equal_variance=False)
    # A fixed seed, so that the same data always give the same numbers.
    of_equal, of_unequal = bootstrap_fits([equal, unequal], BOOTSTRAP_RESAMPLES, seed=0)
    return FullRoc(
        **vars(roc),
        unequal_variance=unequal,
        variance_test=stats.compare_variances(equal, unequal),
        # Each resample's area would be most of what a person's results weigh.
        equal_variance_bootstrap=replace(of_equal, aucs=None),
        unequal_variance_bootstrap=replace(of_unequal, aucs=None),
    )


def no_roc(trials: Trials, conditions: Sequence[str], because: str) -> FullRoc:
    """Return an ROC whose every status is `because`, for trials that no one curve describes."""
    empty = full_roc(trials[:0], conditions, 0)
    fits = {name: replace(getattr(empty, name), status=because) for name in _FITS}
    return replace(empty, **fits)


def level_roc(trials: Trials) -> stats.EmpiricalRoc:
    """Return the ROC of a threshold swept over the levels."""
    return stats.empirical_roc(*levels_by_class(trials))


def levels_by_class(trials: Trials) -> tuple[Floats, Floats]:
    """Return the known levels of the noise trials, and those of the signal trials."""
    levels, is_signal = trials.level, trials.is_signal
    return levels[~np.isnan(levels) & ~is_signal], levels[~np.isnan(levels) & is_signal]
