"""Protocol + cell + seed -> every trial of a session."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.lib import NumpyVersion

from experiment.protocol.cells import Cell
from experiment.protocol.designs import STIMULI, Stimulus, design_of
from experiment.protocol.model import Protocol
from experiment.protocol.payoffs import PRACTICE, STAIRCASE, TWO_INTERVAL, Condition
from experiment.tasks import TASKS

Phase = Literal["practice", "warmup", "staircase", "main"]
# NumPy does not promise its random streams. These are the first draws of release 1's.
_FIRST_DRAWS, _FIRST_DRAWS_NUMPY = "60414f6eac299a6c", "2.3.5"


@dataclass(frozen=True)
class Interval:
    stimulus: Stimulus
    level_db: float | None
    """None is silence. Where a staircase runs, this is an offset until the staircase places it."""


@dataclass(frozen=True)
class Trial:
    number: int
    block: int
    phase: Phase
    task: str
    condition: Condition
    intervals: tuple[Interval, ...]
    wait_s: float
    offset_db: float | None = None


Block = tuple[Trial, ...]


def session_seed(protocol_seed: int, participant: str, session: int) -> int:
    digest = hashlib.sha256(f"{protocol_seed}/{participant}/{session}".encode()).digest()
    return int.from_bytes(digest[:6])


def build_schedule(protocol: Protocol, cell: Cell, seed: int) -> list[Block]:
    design, rng, timing = design_of(protocol), np.random.default_rng(seed), protocol.timing
    blocks: list[Block] = []
    number = 0
    for condition_name, task, phases in _outline(protocol, cell):
        condition = protocol.condition(condition_name)
        block: list[Trial] = []
        for phase, count in phases:
            signals = condition.signal_trials(count)
            sources = [
                TASKS[task].sources("signal" if place < signals else "noise")
                for place in rng.permutation(count)
            ]
            levels = {
                stimulus: iter(design.draw(stimulus, sum(stimulus in s for s in sources), rng))
                for stimulus in STIMULI
            }
            for trial_sources in sources:
                number += 1
                intervals = tuple(Interval(each, next(levels[each])) for each in trial_sources)
                wait_s = round(rng.uniform(timing.wait_min_s, timing.wait_max_s), 3)
                block.append(
                    Trial(number, len(blocks) + 1, phase, task, condition, intervals, wait_s)
                )
        if block:
            blocks.append(tuple(block))
    return blocks


def draws_like(numpy_version: str) -> bool:
    """Whether a schedule built here is surely the one that this version of NumPy built."""
    if numpy_version == np.__version__:
        return True
    # A stream that is still release 1's was so in every version before this one.
    with suppress(ValueError):
        is_later = all(
            NumpyVersion(numpy_version) > v for v in (np.__version__, _FIRST_DRAWS_NUMPY)
        )
        if is_later:
            return False
    return _first_draws() == _FIRST_DRAWS


def _first_draws() -> str:
    """A digest of each kind of draw that a schedule makes."""
    rng = np.random.default_rng(2**47 + 1)
    draws = [*rng.permutation(48), *rng.random(24), *rng.permutation([1.5, 2.5, 3.5])]
    draws.append(rng.uniform(0.5, 0.8))
    return hashlib.sha256(" ".join(f"{each:.9f}" for each in draws).encode()).hexdigest()[:16]


def _outline(protocol: Protocol, cell: Cell) -> list[tuple[str, str, list[tuple[Phase, int]]]]:
    """Each block's condition, its task, and the number of trials in each of its phases."""
    counts = protocol.trials
    outline: list[tuple[str, str, list[tuple[Phase, int]]]] = [
        (STAIRCASE, "two_interval", [("staircase", design_of(protocol).staircase_trials)]),
        (PRACTICE, protocol.task, [("practice", counts.practice)]),
    ]
    for sweep in range(counts.blocks_per_condition):
        for index in cell.order[:: -1 if sweep % 2 else 1]:
            phases: list[tuple[Phase, int]] = [
                ("warmup", counts.warmup_per_block),
                ("main", counts.scored_per_block),
            ]
            outline.append((protocol.conditions[index].name, protocol.task, phases))
    if counts.two_interval:
        phases = [("warmup", counts.two_interval_warmup), ("main", counts.two_interval)]
        outline.append((TWO_INTERVAL, "two_interval", phases))
    return outline
