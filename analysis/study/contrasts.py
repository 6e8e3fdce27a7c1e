"""The comparisons that follow up an effect, each with a rank-based twin."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product
from math import comb, prod

import numpy as np

from analysis import stats
from analysis.stats.inputs import Floats
from analysis.stats.two_samples import welch_contrast
from analysis.study.factors import Layout

MAX_CONTRASTS = 66
"""Of one effect: every pair of 12 levels."""

_Weights = dict[str, Floats]
"""Over the levels of some factors. The other factors are averaged."""


@dataclass(frozen=True)
class FollowUp:
    name: str
    """Such as "a − b", or for an interaction "(a − b) × (x − y)"."""
    at: str
    """The level of the other factor, for a simple effect. Otherwise empty."""
    test: stats.WelchTest
    ranks: stats.RankTest | None
    p_holm: float | None = None
    """Among the effect's contrasts, or among its simple effects."""


def follow_ups(layout: Layout, factors: Sequence[str]) -> tuple[FollowUp, ...]:
    """Every difference, or difference of differences; and for two factors, the simple effects."""
    if len(factors) > 3 or prod(comb(len(layout.levels[e]), 2) for e in factors) > MAX_CONTRASTS:
        return ()
    found = []
    for pairs in product(*(_pairs(layout, name) for name in factors)):
        names = [name if len(pairs) == 1 else f"({name})" for name, _ in pairs]
        weights = {factor: own for factor, (_, own) in zip(factors, pairs, strict=True)}
        found.append(_follow_up(layout, " × ".join(names), "", weights))
    simple = [
        (name, level, {factor: pair, other: only})
        for factor, other in ((factors, factors[::-1]) if len(factors) == 2 else ())
        for level, only in zip(layout.levels[other], np.eye(len(layout.levels[other])), strict=True)
        for name, pair in _pairs(layout, factor)
    ]
    simple = simple if len(simple) <= MAX_CONTRASTS else []
    return (*_adjusted(found), *_adjusted([_follow_up(layout, *each) for each in simple]))


def rank_test(layout: Layout, factor: str) -> stats.RankTest:
    """Of one factor, on each person's mean over the other factors within."""
    levels = layout.levels[factor]
    if factor in layout.between:
        scores = _scores(layout, {})
        return stats.rank_test([scores[_is_in(layout, factor, level)] for level in levels])
    return stats.rank_test([_scores(layout, {factor: e}) for e in np.eye(len(levels))], paired=True)


def _pairs(layout: Layout, factor: str) -> Iterator[tuple[str, Floats]]:
    levels = layout.levels[factor]
    for (first, plus), (second, minus) in combinations(
        zip(levels, np.eye(len(levels)), strict=True), 2
    ):
        yield f"{first} − {second}", plus - minus


def _of_factor(layout: Layout, weights: _Weights, factor: str) -> Floats:
    size = len(layout.levels[factor])
    return weights.get(factor, np.full(size, 1 / size))


def _scores(layout: Layout, weights: _Weights) -> Floats:
    """One for each person, and NaN for anyone who is not in the ANOVA."""
    scores = layout.values
    for factor in reversed(layout.within):
        scores = scores @ _of_factor(layout, weights, factor)
    return np.where(layout.is_whole, scores, np.nan)


def _is_in(layout: Layout, factor: str, level: str) -> list[bool]:
    return [own == level for own in layout.between[factor]]


def _follow_up(layout: Layout, name: str, at: str, weights: _Weights) -> FollowUp:
    scores = _scores(layout, weights)
    by_level = [
        dict(zip(layout.levels[factor], _of_factor(layout, weights, factor), strict=True))
        for factor in layout.between
    ]
    groups: dict[tuple[str, ...], list[float]] = {}
    for score, *levels in zip(scores, *layout.between.values(), strict=True):
        if not np.isnan(score):
            groups.setdefault(tuple(levels), []).append(score)
    signed = [
        (prod(of[e] for of, e in zip(by_level, key, strict=True)), own)
        for key, own in groups.items()
    ]
    signed = [(weight, own) for weight, own in signed if weight]
    test = welch_contrast([np.array(own) for _, own in signed], [weight for weight, _ in signed])
    higher, lower = ([e for w, own in signed if w * side > 0 for e in own] for side in (1, -1))
    ranks = None
    if not lower:
        ranks = stats.rank_test([higher, np.zeros(len(higher))], paired=True)
    elif sum(min(weights.get(factor, [0])) < 0 for factor in layout.between) == 1:
        ranks = stats.rank_test([higher, lower])
    return FollowUp(name, at, test, ranks)


def _adjusted(family: Sequence[FollowUp]) -> Iterator[FollowUp]:
    for each, p in zip(family, stats.batch.holm([e.test.p for e in family]), strict=True):
        yield each if each.test.p is None else replace(each, p_holm=float(p))
