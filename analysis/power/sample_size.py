"""The power of a hypothesis's tests at each size, and the smallest study that reaches a target."""

from bisect import bisect_left
from collections.abc import Iterator
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import fdtrc

from analysis.power.hypothesis import Hypothesis, PlannedTest
from analysis.power.plan import MAX_PARTICIPANTS, Plan, trials_per_condition
from analysis.power.pool import Pool, pools
from analysis.power.studies import share_columns
from analysis.sources import Progress, no_progress
from analysis.stats import factorial
from analysis.stats.wald import wald_test
from analysis.study.group import FEW_OBSERVERS
from analysis.study.sensitivity import ALPHA
from experiment.errors import TwigsnapError
from experiment.simulation.listeners import Floats

_NUMBERS_AT_ONCE, _FEWEST_KEPT = 2_000_000, 0.1


def hypothesis_table(
    plan: Plan, hypothesis: Hypothesis, progress: Progress = no_progress
) -> pd.DataFrame:
    """A row for each length of session, test and size, and one for the smallest that will do."""
    drawn = pools(plan, hypothesis, progress)
    return pd.DataFrame(
        {"trials": trials_per_condition(protocol), "test": test.name} | row
        for protocol, pool in zip(plan.variants, drawn, strict=True)
        for test in hypothesis.tests
        for row in _rows(plan, hypothesis, pool, test)
    )


def _rows(
    plan: Plan, hypothesis: Hypothesis, pool: Pool, test: PlannedTest
) -> Iterator[dict[str, Any]]:
    values, groups = pool[test.measure], hypothesis.groups
    is_kept = np.asarray(~np.isnan(values).any((2, 3)))
    if is_kept.mean(1).min() < _FEWEST_KEPT:
        raise TwigsnapError(
            "TODO",
            "Nearly all of these listeners would be excluded, or fail the staircase. Check "
            "--effect and the other assumptions.",
        )
    kept = [own[is_in] for own, is_in in zip(values, is_kept, strict=True)]
    passes = cache(partial(_passes, plan, kept, test))
    sizes = range(2, MAX_PARTICIPANTS // groups + 1)
    place = bisect_left(sizes, hypothesis.target_power * plan.studies - 1e-9, key=passes)
    smallest = [groups * each for each in sizes[place : place + 1]]
    is_alone = {count: groups == 1 and count <= FEW_OBSERVERS for count in plan.participants}
    for count, is_each in sorted({*is_alone.items(), *((each, False) for each in smallest)}):
        tally = _alone(pool, is_kept, test) if is_each else (passes(count // groups), plan.studies)
        is_smallest = count in smallest and not is_each
        row = {"participants": count, "is_smallest": is_smallest, "is_each_person": is_each}
        yield row | share_columns("power", *tally) | {"excluded_share": 1 - is_kept.mean()}


def _alone(pool: Pool, is_kept: NDArray[np.bool_], test: PlannedTest) -> tuple[int, int]:
    """How many people show the effect when the analysis tests them alone, and of how many."""
    values = pool[test.measure][is_kept]
    _, visits, conditions = values.shape
    if test.factors == ("condition",):
        shows = pool["shifts"][is_kept][:, 0, 0] > 0
    else:
        flat = (e.reshape(len(values), -1) for e in (values, pool[f"{test.measure}_se"][is_kept]))
        sizes = {"visit": visits, "condition": conditions}
        shows = wald_test(next(flat), next(flat), sizes, test.factors)[2] < ALPHA
    # Each listener is in the pool once for each visit.
    return round(shows.sum() / visits), round(len(shows) / visits)


def _passes(plan: Plan, kept: list[Floats], test: PlannedTest, per_group: int) -> int:
    """How many studies pass. A smaller study is the first people of a larger one."""
    step = max(1, _NUMBERS_AT_ONCE // (MAX_PARTICIPANTS * kept[0][0].size))
    passed = 0
    for first in range(0, plan.studies, step):
        shape = per_group, min(step, plan.studies - first)
        groups = [
            own[np.random.default_rng([plan.seed, first, at]).integers(len(own), size=shape).T]
            for at, own in enumerate(kept)
        ]
        passed += int((planned_p(np.stack(groups, 1), test) < ALPHA).sum())
    return passed


@np.errstate(all="ignore")  # A study with no variation has no p, and so does not pass.
def planned_p(values: Floats, test: PlannedTest) -> Floats:
    """The p by which the analysis judges the effect, from [study, group, person, visit, condition].

    A single contrast has Welch's df. With equal groups, its t squared is the ANOVA's F.
    """
    studies, groups, people, *sizes = values.shape
    within = {name: n for name, n in zip(("visit", "condition"), sizes, strict=True) if n > 1}
    between = {"group": groups} if groups > 1 else {}
    flat, cells = values.reshape(studies, groups * people, -1), np.repeat(range(groups), people)
    term = next(
        e for e in factorial.terms(flat, cells, between, within) if e.factors == test.factors
    )
    if term.df1 > 1:
        return term.p
    scores = flat @ factorial.contrast_columns(within, test.factors)
    variances = scores.reshape(studies, groups, people).var(-1)
    df = (people - 1) * variances.sum(1) ** 2 / (variances**2).sum(1)
    return np.asarray(fdtrc(1, df, term.f))
