"""The scored answers of many simulated listeners, without the screens and files of a session."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from analysis.power.staircases import simulate_staircases
from experiment.protocol.blocks import Block
from experiment.protocol.cells import all_cells
from experiment.protocol.model import Protocol
from experiment.protocol.schedule import Trial, build_schedule
from experiment.protocol.staircase import QuestModel
from experiment.simulation.answers import decide, draw_lapses
from experiment.simulation.listeners import Floats, HearingModel, Listener, Population, hearing_of
from experiment.tasks import TASKS
from experiment.tasks.base import STIMULI, Answer


@dataclass(frozen=True)
class BlockCounts:
    """How often each person gave each answer on a block's scored trials."""

    block: Block
    answers: tuple[Answer, ...]
    counts: NDArray[np.int_]
    """[person, noise/signal, answer]."""


@dataclass(frozen=True)
class SimulatedCounts:
    blocks: tuple[BlockCounts, ...]
    thresholds_db: Floats
    """For each person, and 0 without a staircase."""

    @property
    def staircase_failed(self) -> NDArray[np.bool_]:
        """A real session would have stopped there."""
        return np.isnan(self.thresholds_db)


def simulate_counts(
    protocol: Protocol, population: Population, people: int, rng: np.random.Generator
) -> SimulatedCounts:
    return simulate_listeners(
        protocol, [population.draw(protocol, rng) for _ in range(people)], rng
    )


def simulate_listeners(
    protocol: Protocol, listeners: Sequence[Listener], rng: np.random.Generator
) -> SimulatedCounts:
    """Model listeners neither learn nor tire, so one order of the trials serves for everyone."""
    hearings = [hearing_of(each, protocol) for each in listeners]
    cell, thresholds_db, counted = all_cells(protocol)[0], np.zeros(len(listeners)), []
    schedule = build_schedule(protocol, cell, protocol.seed)
    for block, trials in zip(cell.blocks(protocol), schedule, strict=True):
        if "staircase" in block.phases:
            thresholds_db = simulate_staircases(QuestModel(protocol.detection), hearings, rng)
        if scored := [trial for trial in trials if trial.phase == "main"]:
            answers = TASKS[block.task].answers(protocol, cell.signal_side)
            counts = _count_answers(block, scored, answers, hearings, thresholds_db, rng)
            counted.append(BlockCounts(block, answers, counts))
    return SimulatedCounts(tuple(counted), thresholds_db)


def _count_answers(
    block: Block,
    trials: Sequence[Trial],
    answers: Sequence[Answer],
    hearings: Sequence[HearingModel],
    thresholds_db: Floats,
    rng: np.random.Generator,
) -> NDArray[np.int_]:
    """Each person hears levels drawn afresh. After a staircase they are offsets from its result."""
    sources = np.array([[each.stimulus for each in trial.intervals] for trial in trials])
    slots = {stimulus: np.flatnonzero(sources == stimulus) for stimulus in STIMULI}
    levels_db = np.empty(sources.shape)
    chosen = np.empty((len(hearings), len(trials)), np.int8)
    for row, hearing, threshold_db in zip(
        chosen, hearings, np.nan_to_num(thresholds_db), strict=True
    ):
        for stimulus, places in slots.items():
            levels_db.flat[places] = np.array(block.levels.draw(stimulus, len(places), rng), float)
        if block.levels.staircase_trials:
            levels_db += threshold_db
        row[:] = decide(hearing, trials, levels_db, answers, rng).chosen
    lapses = draw_lapses([each.listener.lapse_rate for each in hearings], trials, answers, rng)
    chosen[lapses.is_lapse] = lapses.chosen
    counts = [
        (chosen[:, sources[:, 0] == stimulus, None] == np.arange(len(answers))).sum(1)
        for stimulus in STIMULI
    ]
    return np.stack(counts, 1)
