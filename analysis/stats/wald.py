"""A test of factors within one listener, from estimates with known errors."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import chdtrc

from analysis.stats.factorial import contrast_columns
from analysis.stats.inputs import Floats


def wald_test(
    values: Floats, errors: Floats, sizes: Mapping[str, int], factors: Sequence[str]
) -> tuple[Floats, int, Floats]:
    """Chi-square, its df and p, from independent estimates of [..., cell], the last factor fastest.

    With contrasts C and variances V, chi-square = (C'x)' (C'VC)^-1 C'x (Marascuilo, 1970).
    """
    columns = contrast_columns(sizes, factors)
    estimates, covariance = values @ columns, columns.T * errors[..., None, :] ** 2 @ columns
    chi_square = (estimates * np.linalg.solve(covariance, estimates[..., None])[..., 0]).sum(-1)
    return chi_square, columns.shape[1], chdtrc(columns.shape[1], chi_square)
