"""Simulating a plan's studies in batches, and summing them up with their Monte Carlo error."""

import multiprocessing
import os
import signal
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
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

_TRIALS_PER_BATCH, _PEOPLE_PER_BATCH = 100_000, 1000
_MAX_WORKERS = 8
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
    if workers is None:
        workers = min(os.cpu_count() or 1, _MAX_WORKERS, len(batches) // _BATCHES_PER_WORKER)
    results = _run_all(plan, batches, workers)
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


def _run_all(plan: Plan, batches: list[_Batch], workers: int) -> Iterator[pd.DataFrame]:
    if workers < 2:
        yield from map(partial(_run, plan), batches)
        return
    # Forking is unsafe beside the progress bar's thread. Ctrl+C is for the parent to act on.
    pool = ProcessPoolExecutor(
        workers,
        multiprocessing.get_context("spawn"),
        initializer=signal.signal,
        initargs=(signal.SIGINT, signal.SIG_IGN),
    )
    try:
        yield from pool.map(partial(_run, plan), batches)
    finally:
        pool.shutdown(cancel_futures=True)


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
        share = proportion(int(studies[name].sum()), len(studies))
        assert share.proportion is not None
        assert share.proportion_ci is not None
        values = (share.proportion, *share.proportion_ci)
        for suffix, value in zip(("", "_low", "_high"), values, strict=True):
            row[name + suffix] = value if applies else np.nan
    for name in ("auc", "group_auc_half_width", "person_auc_half_width"):
        row |= {name: studies[name].mean(), f"{name}_se": studies[[name]].sem().item()}
    return row | {name: studies[name].mean() for name in ("excluded_share", "unfitted_share")}
