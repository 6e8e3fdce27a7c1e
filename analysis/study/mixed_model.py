"""People's counts as the rows of a hierarchical model, built without a formula."""

import numpy as np
from numpy.typing import NDArray

from analysis import stats
from analysis.stats.hierarchical import MAX_FIXED, fit_rows
from analysis.stats.inputs import Floats
from analysis.stats.laplace import CountRows

_MAX_CORRELATED = 5
_MAX_NUMBERS = 20_000_000


def fit_counts(
    person: NDArray[np.int_],
    condition: NDArray[np.int_],
    slopes: dict[str, Floats],
    answers: Floats,
    *,
    robust: bool = False,
) -> stats.HierarchicalFit:
    """A criterion for each condition, and the `slopes`. All of them vary between people.

    `answers` is [no or yes, row]. Up to five random effects are all correlated. With more, each
    condition's criterion varies about the person's own, independently and with one variance.
    """
    # A condition with only one answer would need an infinite criterion, and says nothing else.
    has_both = np.all([np.bincount(condition, each) for each in answers], 0)
    kept = has_both[condition] & answers.any(0)
    if not kept.any():
        return stats.HierarchicalFit(status="No condition has both answers.", n=0, n_trials=0)
    person, condition = (np.unique(e[kept], return_inverse=True)[1] for e in (person, condition))
    conditions, columns = condition.max() + 1, np.array(list(slopes.values())).T[kept]
    if conditions + len(slopes) > MAX_FIXED or conditions * len(person) > _MAX_NUMBERS:
        return stats.HierarchicalFit(status="There are too many conditions.", n=0, n_trials=0)
    fixed = np.column_stack([columns, np.eye(conditions)[condition]])
    pairs, pair = np.unique(np.column_stack([person, condition]), axis=0, return_inverse=True)
    # Which of the person's own conditions each row is in.
    own = (np.arange(len(pairs)) - np.searchsorted(pairs[:, 0], pairs[:, 0]))[pair.ravel()]
    random, correlated = fixed, fixed.shape[1]
    if correlated > _MAX_CORRELATED or not own.any():
        deviations = np.eye(own.max() + 1)[own] if own.any() else np.empty((len(own), 0))
        random = np.column_stack([columns, np.ones(len(own)), deviations])
        correlated = len(slopes) + 1
    rows = CountRows(person, fixed, random, answers[1, kept], answers[0, kept])
    fixed_names, random_names = (
        [*slopes, *(f"criterion {n}" for n in range(1, e.shape[1] - len(slopes) + 1))]
        for e in (fixed, random)
    )
    return fit_rows(rows, fixed_names, random_names, correlated, robust=robust)
