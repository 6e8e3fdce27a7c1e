"""TEMPORARY, until analysis.study.group_tests has effect_p."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import fdtrc

from analysis.stats.factorial import contrast_columns, terms
from analysis.stats.inputs import Floats


def effect_p(
    values: Floats,
    cells: NDArray[np.intp],
    between: Mapping[str, int],
    within: Mapping[str, int],
    factors: Sequence[str],
) -> Floats:
    """Return the p by which an effect is judged, for each of any number of studies.

    `values` is [..., person, cell within people], with none missing, and `cells` gives each
    person's cell between people. The p is that of the Greenhouse–Geisser F, unless the effect is a
    single contrast. It is then that of Welch's (1947) t, which allows for unequal variances.
    """
    term = next(
        row for row in terms(values, cells, between, within) if {*row.factors} == {*factors}
    )
    if term.df1 > 1:
        return term.p
    return _single_contrast_p(values, cells, between, within, factors, term.p)


@np.errstate(all="ignore")  # A group of one has no variance, and the F test then stands.
def _single_contrast_p(
    values: Floats,
    cells: NDArray[np.intp],
    between: Mapping[str, int],
    within: Mapping[str, int],
    factors: Sequence[str],
    anova_p: Floats | float,
) -> Floats:
    scores = (values @ contrast_columns(within, factors))[..., 0]
    weights = contrast_columns(between, factors)[:, 0]
    members = np.eye(len(weights))[cells]
    sizes = members.sum(0)
    means = scores @ members / sizes
    variances = (scores - means[..., cells]) ** 2 @ members / (sizes - 1) * weights**2 / sizes
    df = variances.sum(-1) ** 2 / (variances**2 / (sizes - 1)).sum(-1)
    p = fdtrc(1, df, (means @ weights) ** 2 / variances.sum(-1))
    return np.where(np.isnan(p + anova_p), anova_p, p)
