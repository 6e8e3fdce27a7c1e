"""A large pool of simulated listeners, from which studies of any size are drawn."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.power.block_counts import simulate_listeners
from analysis.power.estimates import condition_outcomes, is_excluded, own_shifts
from analysis.power.hypothesis import Hypothesis
from analysis.power.plan import Plan, trials_per_condition
from analysis.sources import Progress
from analysis.stats import batch
from experiment.protocol.model import Protocol
from experiment.simulation.listeners import Floats, Population
from experiment.workers import map_in_parallel

_PER_BATCH, _PER_STUDY, _FEWEST, _MOST = 250, 4, 500, 20_000
_BATCHES_PER_WORKER = 15

Pool = dict[str, Floats]
"""Each measure and its standard error, as [group, person, visit, condition]. NaN is excluded."""


class _Batch(NamedTuple):
    protocol: Protocol
    population: Population
    listeners: int
    """Which of the batches of listeners."""
    sitting: int


def pools(plan: Plan, hypothesis: Hypothesis, progress: Progress) -> Iterator[Pool]:
    """One for each length of session.

    Chance must make no effect in the pool, or a large study would find it. So every group has the
    same listeners and the same luck, and each run of luck falls on every visit in turn.
    """
    visits = len(hypothesis.populations[0])
    size = min(max(_PER_STUDY * plan.studies, _FEWEST), _MOST)
    numbers = range(-(-size // (_PER_BATCH * visits)))
    distinct = dict.fromkeys(each for own in hypothesis.populations for each in own)
    batches = [
        _Batch(protocol, population, number, sitting)
        for protocol in plan.variants
        for population in distinct
        for sitting in range(visits)
        for number in numbers
    ]
    done = map_in_parallel(partial(_run, plan.seed), batches, len(batches) // _BATCHES_PER_WORKER)
    every = list(progress(done, len(batches), "Simulating"))
    per_variant = len(every) // len(plan.variants)
    for start in range(0, len(every), per_variant):
        pool = {}
        for name in every[0]:
            values = np.concatenate([each[name] for each in every[start : start + per_variant]])
            values = values.reshape(len(distinct), visits, -1, values.shape[-1])
            pool[name] = _placed(dict(zip(distinct, values, strict=True)), hypothesis)
            if name == "threshold_db" and visits > 1:
                # A listener's sittings differ only by luck, which stands for the staircase's SD.
                variances = pd.DataFrame(values.var(1, ddof=1)[..., 0].T).mean().to_numpy()
                errors = np.broadcast_to(np.sqrt(variances)[:, None, None, None], values.shape)
                pool[f"{name}_se"] = _placed(dict(zip(distinct, errors, strict=True)), hypothesis)
        yield pool


def _placed(sittings: dict[Population, Floats], hypothesis: Hypothesis) -> Floats:
    """From [sitting, listener, condition]. Each listener comes once for each turn of the luck."""
    return np.array(
        [
            np.stack([np.vstack([*np.roll(sittings[e], at, 0)]) for at, e in enumerate(own)], 1)
            for own in hypothesis.populations
        ]
    )


def _run(seed: int, wanted: _Batch) -> dict[str, Floats]:
    protocol, who = wanted.protocol, np.random.default_rng([seed, wanted.listeners])
    listeners = [wanted.population.draw(protocol, who) for _ in range(_PER_BATCH)]
    luck = [seed, wanted.listeners, trials_per_condition(protocol), wanted.sitting]
    simulated = simulate_listeners(protocol, listeners, np.random.default_rng(luck))
    outcomes = condition_outcomes(simulated, protocol)
    rates, excluded = batch.rates(*outcomes), is_excluded(simulated, outcomes, protocol)
    found = {"c": rates.c, "c_se": rates.d_prime_se / 2}
    found |= {"d_prime": rates.d_prime, "d_prime_se": rates.d_prime_se}
    found["threshold_db"] = simulated.thresholds_db[:, None]
    found["shifts"] = own_shifts(simulated, outcomes, protocol)[:, None]
    return {name: np.where(excluded[:, None], np.nan, own) for name, own in found.items()}
