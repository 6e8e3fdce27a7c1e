"""A rig with a model listener in it, and no screen, sound or waiting."""

from typing import Literal

import numpy as np

from experiment.protocol.schedule import Trial
from experiment.rigs.base import Feedback, Page, Reply, Rig, TrialView
from experiment.simulation.listeners import Hearing
from experiment.tasks import TASKS
from experiment.tasks.base import Answer

Behaviour = Literal["attentive", "random", "reversed", "one_key", "too_fast", "absent"]


class SimulatedRig(Rig):
    def __init__(self, hearing: Hearing, seed: int, behaviour: Behaviour = "attentive") -> None:
        self._hearing, self._seed, self._behaviour = hearing, seed, behaviour
        self._clock_s = 0.0

    def show(self, page: Page) -> str:
        self._clock_s += 5
        return page.expected_key

    def present(self, trial: Trial, answers: tuple[Answer, ...], view: TrialView) -> Reply:
        # Seeded by the trial, so that a resumed session gets the answers of an unbroken one.
        rng = np.random.default_rng([self._seed, 2, trial.number])
        timing = self._hearing.protocol.timing
        period_s = timing.listen_s + timing.gap_s
        first_s = self._clock_s + trial.wait_s
        onsets_s = tuple(first_s + place * period_s for place in range(len(trial.intervals)))
        answer = self._choose(trial, answers, rng)
        decision_s = TASKS[trial.task].typical_rt_s * rng.lognormal(-0.05, 0.3)
        if self._behaviour == "too_fast":
            decision_s = rng.uniform(0.02, 0.16)
        if self._behaviour == "absent" and rng.random() < 0.4:
            decision_s = np.inf
        self._clock_s = onsets_s[-1] + min(decision_s, timing.answer_limit_s)
        if decision_s > timing.answer_limit_s:
            return Reply(None, onsets_s, None)
        return Reply(answer, onsets_s, (len(onsets_s) - 1) * period_s + decision_s)

    def give_feedback(self, view: TrialView, feedback: Feedback) -> None:
        self._clock_s += self._hearing.protocol.timing.feedback_s

    def set_background(self, playing: bool) -> None:
        """The background's effect is already part of the listener's noise and threshold."""

    def _choose(
        self, trial: Trial, answers: tuple[Answer, ...], rng: np.random.Generator
    ) -> Answer:
        if self._behaviour == "one_key":
            return answers[0]
        is_lapse = rng.random() < self._hearing.listener.lapse_rate
        if is_lapse or self._behaviour in ("random", "too_fast"):
            return answers[rng.integers(len(answers))]
        levels_db = np.array([each.level_db for each in trial.intervals], dtype=float)
        evidence = self._hearing.evidence(levels_db, rng.standard_normal(len(levels_db)))
        criterion = self._hearing.criterion(trial.condition)
        answer = TASKS[trial.task].decide(answers, evidence.tolist(), criterion)
        return answers[-1 - answers.index(answer)] if self._behaviour == "reversed" else answer
