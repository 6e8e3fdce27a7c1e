"""Blocks + seed -> every trial of a session."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
from pydantic import BaseModel, ConfigDict

from experiment.protocol.blocks import Block, Phase
from experiment.protocol.cells import Cell
from experiment.protocol.model import Protocol
from experiment.protocol.payoffs import Condition
from experiment.protocol.sections import Timing
from experiment.tasks import TASKS
from experiment.tasks.base import STIMULI, Stimulus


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


Schedule = list[tuple[Trial, ...]]
"""The trials of each block."""


class Draws(BaseModel):
    """All that chance decided in one block, trial by trial. A session stores it."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    stimuli: tuple[Stimulus, ...]
    levels_db: tuple[tuple[float | None, ...], ...]
    """One for each interval."""
    waits_s: tuple[float, ...]

    def fits(self, block: Block) -> bool:
        """Whether the block could have drawn these. The safety limits were checked for no other."""
        task = TASKS[block.task]
        if {len(self.stimuli), len(self.levels_db), len(self.waits_s)} != {block.trials}:
            return False
        return all(len(each) == task.intervals for each in self.levels_db) and all(
            block.levels.can_draw(source, level_db)
            for stimulus, levels_db in zip(self.stimuli, self.levels_db, strict=True)
            for source, level_db in zip(task.sources(stimulus), levels_db, strict=True)
        )


def session_seed(protocol_seed: int, participant: str, session: int) -> int:
    digest = hashlib.sha256(f"{protocol_seed}/{participant}/{session}".encode()).digest()
    return int.from_bytes(digest[:6])


def build_schedule(protocol: Protocol, cell: Cell, seed: int) -> Schedule:
    return schedule_of(cell.blocks(protocol), draw_blocks(protocol, cell, seed))


def draw_blocks(protocol: Protocol, cell: Cell, seed: int) -> tuple[Draws, ...]:
    """The order of the draws is fixed, even an empty block's: format 1 stored only the seed."""
    rng, blocks = np.random.default_rng(seed), cell.blocks(protocol, keep_empty=True)
    draws = [_draw_block(block, protocol.timing, rng) for block in blocks]
    return tuple(each for each in draws if each.stimuli)


def schedule_of(blocks: Sequence[Block], draws: Sequence[Draws]) -> Schedule:
    schedule, numbers = [], count(1)
    for place, (block, drawn) in enumerate(zip(blocks, draws, strict=True), start=1):
        phases = [phase for phase, trials in block.phases.items() for _ in range(trials)]
        rows = zip(phases, drawn.stimuli, drawn.levels_db, drawn.waits_s, strict=True)
        trials = []
        for phase, stimulus, levels_db, wait_s in rows:
            intervals = tuple(map(Interval, TASKS[block.task].sources(stimulus), levels_db))
            trials.append(
                Trial(next(numbers), place, phase, block.task, block.condition, intervals, wait_s)
            )
        schedule.append(tuple(trials))
    return schedule


def _draw_block(block: Block, timing: Timing, rng: np.random.Generator) -> Draws:
    stimuli, levels_db, waits_s = [], [], []
    for trials in block.phases.values():
        signals = block.condition.signal_trials(trials)
        sources = [
            TASKS[block.task].sources("signal" if place < signals else "noise")
            for place in rng.permutation(trials)
        ]
        levels = {
            stimulus: iter(block.levels.draw(stimulus, sum(stimulus in s for s in sources), rng))
            for stimulus in STIMULI
        }
        for trial_sources in sources:
            stimuli.append(trial_sources[0])
            levels_db.append(tuple(next(levels[each]) for each in trial_sources))
            waits_s.append(round(rng.uniform(timing.wait_min_s, timing.wait_max_s), 3))
    return Draws(stimuli=tuple(stimuli), levels_db=tuple(levels_db), waits_s=tuple(waits_s))
