"""The scored answers of many simulated listeners, without the screens and files of a session."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from analysis.power.staircases import Floats, Staircases
from experiment.protocol.cells import all_cells
from experiment.protocol.model import Protocol
from experiment.protocol.payoffs import Condition
from experiment.protocol.schedule import Trial, build_schedule
from experiment.simulation.listeners import Hearing, Population, hearing_of
from experiment.tasks import TASKS
from experiment.tasks.base import STIMULI, Answer, Task


@dataclass(frozen=True)
class BlockAnswers:
    condition: Condition
    task: Task
    answers: tuple[Answer, ...]
    counts: NDArray[np.int_]
    """[person, noise/signal, answer]."""

    def outcomes(self, *wanted: str) -> NDArray[np.int_]:
        """How many of each person's trials ended in one of these outcomes."""
        is_wanted = [
            [self.task.score(s, a.response, self.condition)[0] in wanted for a in self.answers]
            for s in STIMULI
        ]
        return np.asarray((self.counts * is_wanted).sum((1, 2)))


@dataclass(frozen=True)
class Sample:
    blocks: tuple[BlockAnswers, ...]
    finished: NDArray[np.bool_]
    """False where the staircase would have stopped the session."""


def simulate_sample(
    protocol: Protocol, population: Population, people: int, rng: np.random.Generator
) -> Sample:
    """Model listeners neither learn nor tire, so one order of the blocks serves for everyone."""
    hearings = [hearing_of(population.draw(protocol, rng), protocol) for _ in range(people)]
    zeros_db = np.zeros(people)
    if protocol.levels.staircase_trials:
        zeros_db = Staircases(protocol.detection).thresholds_db(hearings, rng)
    blocks = [
        _answer(scored, protocol, hearings, np.nan_to_num(zeros_db), rng)
        for block in build_schedule(protocol, all_cells(protocol)[0], protocol.seed)
        if (scored := [trial for trial in block if trial.phase == "main"])
    ]
    return Sample(tuple(blocks), ~np.isnan(zeros_db))


def _answer(
    trials: Sequence[Trial],
    protocol: Protocol,
    hearings: Sequence[Hearing],
    zeros_db: Floats,
    rng: np.random.Generator,
) -> BlockAnswers:
    """Everyone hears levels of their own, and decides on each as in the simulated rig."""
    condition, task, design = trials[0].condition, TASKS[trials[0].task], protocol.levels
    answers, decide = task.answers(protocol, "right"), task.decide
    place_of = {answer.key: place for place, answer in enumerate(answers)}
    sources = np.array([[each.stimulus for each in trial.intervals] for trial in trials])
    slots = {stimulus: np.flatnonzero(sources == stimulus) for stimulus in STIMULI}
    levels_db = np.empty(sources.shape)
    chosen = np.empty((len(hearings), len(trials)), np.int8)
    for row, hearing, zero_db in zip(chosen, hearings, zeros_db, strict=True):
        for stimulus, places in slots.items():
            levels_db.flat[places] = np.array(design.draw(stimulus, len(places), rng), float)
        evidence = hearing.evidence(levels_db + zero_db, rng.standard_normal(sources.shape))
        criterion = hearing.criterion(condition)
        row[:] = [place_of[decide(answers, each, criterion).key] for each in evidence.tolist()]
    lapses = rng.random(chosen.shape) < [[hearing.listener.lapse_rate] for hearing in hearings]
    chosen[lapses] = rng.integers(len(answers), size=lapses.sum())
    counts = [
        (chosen[:, sources[:, 0] == stimulus, None] == np.arange(len(answers))).sum(1)
        for stimulus in STIMULI
    ]
    return BlockAnswers(condition, task, answers, np.stack(counts, 1))
