"""Comparisons between two of one person's empirical areas."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from analysis import stats
from analysis.stats.auc_comparison import compare_rocs
from analysis.study.conditions import ConditionResult

_MAX_CONDITIONS = 12


@dataclass(frozen=True)
class AucTest:
    first: str
    second: str
    test: stats.AucComparison
    p_holm: float | None
    """Among the pairs of conditions. A paired test stands alone."""


def auc_tests(
    trials: pd.DataFrame, conditions: Sequence[ConditionResult], levels_are_evidence: bool
) -> tuple[AucTest, ...]:
    """Between conditions that have ratings or scores; and between two measures of each trial."""
    rocs = {each.name: each.roc.empirical for each in conditions if each.roc and each.roc.empirical}
    pairs = list(combinations(rocs, 2)) if len(rocs) <= _MAX_CONDITIONS else []
    tests = [compare_rocs(rocs[first], rocs[second]) for first, second in pairs]
    adjusted = stats.batch.holm([each.p for each in tests])
    return (
        *(
            AucTest(*names, test, None if np.isnan(p) else float(p))
            for names, test, p in zip(pairs, tests, adjusted, strict=True)
        ),
        *_paired(trials, levels_are_evidence),
    )


def _paired(trials: pd.DataFrame, levels_are_evidence: bool) -> Iterator[AucTest]:
    ratings, levels, others = (
        trials[name].to_numpy(float, na_value=np.nan)
        for name in ("rating", "level", "second_level")
    )
    has_ratings = not np.isnan(ratings).all()
    first = ("ratings", ratings) if has_ratings else ("scores", levels)
    seconds = {"other scores": others} | (
        {"levels": levels} if has_ratings and levels_are_evidence else {}
    )
    for name, second in seconds.items():
        if (has_both := ~np.isnan(first[1] + second)).any():
            is_signal = trials["is_signal"].to_numpy()[has_both]
            test = stats.compare_aucs(is_signal, first[1][has_both], second[has_both])
            yield AucTest(first[0], name, test, test.p)
