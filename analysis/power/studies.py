"""Simulating a plan's studies in batches, and summing them up with their Monte Carlo error."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.power.block_counts import simulate_counts
from analysis.power.estimates import PersonEstimates, estimate_people, estimate_studies
from analysis.power.plan import Plan, trials_per_condition, trials_per_person, two_interval_trials
from analysis.sources import Progress, no_progress
from analysis.stats import proportion
from experiment.protocol.model import Protocol
from experiment.workers import map_in_parallel

_TRIALS_PER_BATCH, _PEOPLE_PER_BATCH = 100_000, 1000
_BATCHES_PER_WORKER = 15  # With fewer, starting a process costs more than it saves.


class _Batch(NamedTuple):
    protocol: Protocol
    first_study: int
    studies: int


def power_table(
    plan: Plan, progress: Progress = no_progress, workers: int | None = None
) -> pd.DataFrame:
    """One row per number of trials and people. The result does not depend on `workers`."""
    batches = list(_batches(plan))
    workers = len(batches) // _BATCHES_PER_WORKER if workers is None else workers
    results = map_in_parallel(partial(_run, plan), batches, workers)
    studies: pd.DataFrame = pd.concat(progress(results, len(batches), "Simulating"))
    rows = [
        dict(zip(studies.index.names, size, strict=True)) | _summary(plan, alike)
        for size, alike in studies.groupby(level=studies.index.names)
    ]
    return pd.DataFrame(rows)


def _batches(plan: Plan) -> Iterator[_Batch]:
    for protocol in plan.variants:
        people = min(_PEOPLE_PER_BATCH, _TRIALS_PER_BATCH // trials_per_person(protocol))
        step = max(1, people // max(plan.participants))
        for first in range(0, plan.studies, step):
            yield _Batch(protocol, first, min(step, plan.studies - first))


def _run(plan: Plan, batch: _Batch) -> pd.DataFrame:
    """One row per study and size. A smaller study is the first people of the largest."""
    protocol, most = batch.protocol, max(plan.participants)
    trials = trials_per_condition(protocol)
    rng = np.random.default_rng([plan.seed, trials, batch.first_study])
    simulated = simulate_counts(protocol, plan.population, batch.studies * most, rng)
    columns = [
        each.reshape(batch.studies, most, *each.shape[1:])
        for each in estimate_people(simulated, protocol)
    ]
    frames = []
    for size in plan.participants:
        people = PersonEstimates._make(each[:, :size] for each in columns)
        index = pd.MultiIndex.from_tuples(
            [(trials, two_interval_trials(protocol), size)] * batch.studies,
            names=["trials", "two_interval_trials", "participants"],
        )
        frames.append(pd.DataFrame(estimate_studies(people, protocol.equivalence_margin), index))
    return pd.concat(frames)


def _summary(plan: Plan, studies: pd.DataFrame) -> dict[str, float]:
    """Powers take Wilson's (1927) 95% interval, and means a standard error, over the studies."""
    row: dict[str, float] = {"studies": len(studies)}
    for name, applies in (("shift_power", plan.tests_shift), ("area_power", plan.tests_area)):
        row |= share_columns(name, int(studies[name].sum()), len(studies) * applies)
    for name in ("auc", "group_auc_half_width", "person_auc_half_width"):
        row |= {name: studies[name].mean(), f"{name}_se": studies[[name]].sem().item()}
    row |= {name: studies[name].mean() for name in ("excluded_share", "unfitted_share")}
    shown, tested = (int(studies[name].sum()) for name in ("people_shifting", "people_tested"))
    return row | share_columns("person_shift_power", shown, tested * plan.tests_shift)


def share_columns(name: str, passed: int, total: int) -> dict[str, float]:
    """NaN where nothing was tested."""
    share = proportion(min(passed, total), total)
    values = (share.proportion, *share.proportion_ci) if share.proportion_ci else (None,) * 3
    names = (name, f"{name}_low", f"{name}_high")
    return {n: np.nan if each is None else each for n, each in zip(names, values, strict=True)}
