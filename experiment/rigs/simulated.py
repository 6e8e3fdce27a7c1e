"""A rig with a model listener in it, and no screen, sound or waiting."""

from typing import Literal

import numpy as np

from experiment.protocol.interval_timing import IntervalTiming
from experiment.protocol.schedule import Trial
from experiment.rigs.base import Feedback, FollowUpReply, Page, Reply, Rig, TrialView
from experiment.simulation.answers import Decisions, decide, draw_lapses
from experiment.simulation.listeners import HearingModel
from experiment.tasks import TASKS
from experiment.tasks.base import Answer
from experiment.tasks.follow_up import FollowUp

Behaviour = Literal["attentive", "random", "reversed", "one_key", "too_fast", "absent"]


class SimulatedRig(Rig):
    def __init__(
        self, hearing: HearingModel, seed: int, behaviour: Behaviour = "attentive"
    ) -> None:
        self._hearing, self._seed, self._behaviour = hearing, seed, behaviour
        self._clock_s = 0.0
        self._decided: Decisions | None = None
        """What led to the last answer, unless it was a guess."""

    def show(self, page: Page) -> str:
        self._clock_s += 5
        return page.expected_key

    def present(self, trial: Trial, answers: tuple[Answer, ...], view: TrialView) -> Reply:
        # Seeded by the trial, so that a resumed session gets the answers of an unbroken one.
        rng = self._rng = np.random.default_rng([self._seed, 2, trial.number])
        self._decided = None
        timing = self._hearing.protocol.timing
        intervals = IntervalTiming(timing, sound_s=0)
        onsets_s = intervals.onsets_s(self._clock_s + trial.wait_s, len(trial.intervals))
        answer = self._choose(trial, answers, rng)
        decision_s = _decision_s(TASKS[trial.task].typical_rt_s, rng)
        if self._behaviour == "too_fast":
            decision_s = rng.uniform(0.02, 0.16)
        if self._behaviour == "absent" and rng.random() < 0.4:
            decision_s = np.inf
        self._clock_s = onsets_s[-1] + min(decision_s, timing.answer_limit_s)
        if decision_s > timing.answer_limit_s:
            return Reply(None, onsets_s, None)
        return Reply(answer, onsets_s, intervals.to_last_s(len(onsets_s)) + decision_s)

    def ask(self, follow_up: FollowUp, view: TrialView) -> FollowUpReply | None:
        protocol = self._hearing.protocol
        choices, limit_s = follow_up.choices(protocol), follow_up.limit_s(protocol)
        if self._decided is None:
            choice = choices[self._rng.integers(len(choices))]
        else:
            choice = follow_up.decide(choices, self._decided.evidence[0], self._decided.criterion)
        rt_s = _decision_s(follow_up.typical_rt_s, self._rng)
        self._clock_s += min(rt_s, limit_s)
        return FollowUpReply(choice, rt_s) if rt_s <= limit_s else None

    def give_feedback(self, view: TrialView, feedback: Feedback) -> None:
        self._clock_s += self._hearing.protocol.timing.feedback_s

    def set_background(self, playing: bool) -> None:
        """The background's effect is already part of the listener's noise and threshold."""

    def _choose(
        self, trial: Trial, answers: tuple[Answer, ...], rng: np.random.Generator
    ) -> Answer:
        if self._behaviour == "one_key":
            return answers[0]
        is_guessing = self._behaviour in ("random", "too_fast")
        lapse_rate = 1 if is_guessing else self._hearing.listener.lapse_rate
        lapses = draw_lapses(lapse_rate, [trial], answers, rng)
        if lapses.is_lapse.item():
            return answers[lapses.chosen.item()]
        levels_db = np.array([[each.level_db for each in trial.intervals]], dtype=float)
        self._decided = decide(self._hearing, [trial], levels_db, answers, rng)
        (place,) = self._decided.chosen
        return answers[-1 - place] if self._behaviour == "reversed" else answers[place]


def _decision_s(typical_s: float, rng: np.random.Generator) -> float:
    return typical_s * rng.lognormal(-0.05, 0.3)
