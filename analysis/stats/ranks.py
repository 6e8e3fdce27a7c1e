"""Rank statistics and their p values. scipy.stats has them too, but takes a second to import."""

import numpy as np
from scipy.special import ndtr

from analysis.stats.inputs import Floats
from analysis.stats.result import chi_square_p

_EXACT_BELOW = 50  # People, as in R's wilcox.test.

Tested = tuple[float, int | None, float]
"""A statistic, its df if it is a chi-square, and its two-sided p."""


def midranks(values: Floats) -> Floats:
    """From 1. Ties share the mean of their ranks."""
    in_order = np.sort(values)
    return (in_order.searchsorted(values, "left") + in_order.searchsorted(values, "right") + 1) / 2


def _exact_p(ways: Floats, statistic: float) -> float:
    """`ways` counts the arrangements that give each value from 0 up. It is symmetric."""
    nearer = round(min(statistic, len(ways) - 1 - statistic))
    return min(1.0, float(2 * ways[: nearer + 1].sum() / ways.sum()))


def _normal_p(offset: float, variance: float) -> float:
    return float(2 * ndtr(-abs(offset - np.sign(offset) / 2) / np.sqrt(variance)))


def mann_whitney(first: Floats, second: Floats) -> Tested:
    """W is the first sample's rank sum, less its least possible value."""
    m, n = len(first), len(second)
    ranks = midranks(np.r_[first, second])
    w = float(ranks[:m].sum() - m * (m + 1) / 2)
    if max(m, n) >= _EXACT_BELOW or len(set(ranks)) < m + n:
        return w, None, _normal_p(w - m * n / 2, m * n / (m + n) * ranks.var(ddof=1))
    # [how many ranks are chosen, their sum], as each rank in turn may be chosen.
    ways = np.zeros((m + 1, m * n + m * (m + 1) // 2 + 1))
    ways[0, 0] = 1
    for rank in range(1, m + n + 1):
        ways[1:, rank:] += ways[:-1, :-rank].copy()
    return w, None, _exact_p(ways[m, m * (m + 1) // 2 :], w)


def signed_rank(differences: Floats) -> Tested:
    """V is the rank sum of the positive differences. A zero is dropped, and counts as a tie."""
    kept = differences[differences != 0]
    ranks = midranks(np.abs(kept))
    v = float(ranks[kept > 0].sum())
    if len(kept) >= _EXACT_BELOW or len(set(ranks)) < len(differences):
        return v, None, _normal_p(v - ranks.sum() / 2, float(ranks @ ranks) / 4)
    ways = np.ones(1)
    for rank in range(1, len(kept) + 1):
        ways = np.r_[ways, np.zeros(rank)] + np.r_[np.zeros(rank), ways]
    return v, None, _exact_p(ways, v)


def kruskal_wallis(groups: list[Floats]) -> Tested:
    """H = sum of n (a group's mean rank - the mean rank)^2, over the variance of the ranks."""
    ranks = midranks(np.concatenate(groups))
    own = np.split(ranks - ranks.mean(), np.cumsum(list(map(len, groups)))[:-1])
    h = float(sum(each.sum() ** 2 / len(each) for each in own) / ranks.var(ddof=1))
    return h, len(groups) - 1, chi_square_p(h, len(groups) - 1)


def friedman(table: Floats) -> Tested:
    """Of [level, person]: (k - 1) sum of (a level's sum of r)^2 / sum of r^2.

    r is a rank within one person, less the mean rank.
    """
    ranks, df = np.apply_along_axis(midranks, 0, table) - (len(table) + 1) / 2, len(table) - 1
    q = float(df * (ranks.sum(1) ** 2).sum() / (ranks**2).sum())
    return q, df, chi_square_p(q, df)
