"""The one trial loop. Real sessions, simulations and tests differ only in the rig it is handed."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar

import numpy as np

from experiment.errors import TwigsnapError
from experiment.protocol.cells import cell_named
from experiment.protocol.designs import design_of
from experiment.protocol.schedule import Block, Trial, build_schedule
from experiment.protocol.staircase import StaircaseError, ThresholdTracker
from experiment.protocol.texts import Texts
from experiment.rigs.base import ESCAPE_KEY, REPLAY_KEY, EscapePressed, Page, Reply, Rig, Stopped
from experiment.run.audio_faults import AudioFaultWatch
from experiment.run.checks import Checker
from experiment.run.screens import Screens
from experiment.session.record import TrialRecord
from experiment.session.scoring import worth
from experiment.session.writer import DiskError, SessionWriter
from experiment.tasks.base import Outcome

Result = TypeVar("Result")
_TIMEOUTS_BEFORE_WAITING = 3


class Sitting:
    """Takes a session from its next unanswered trial to its end. All state comes from the log."""

    def __init__(self, writer: SessionWriter, rig: Rig) -> None:
        manifest = writer.manifest
        self._writer, self._rig, self._protocol = writer, rig, manifest.protocol
        cell = cell_named(self._protocol, manifest.cell)
        self._blocks = build_schedule(self._protocol, cell, manifest.seed)
        self._screens = Screens(
            self._protocol, Texts(manifest.texts), cell.signal_side, len(self._blocks)
        )
        rng = np.random.default_rng([manifest.seed, 1, writer.sitting])
        self._checker = Checker(self._screens, self._show, writer, rng)
        self._tracker = None
        if design_of(self._protocol).staircase_trials:
            self._tracker = ThresholdTracker(self._protocol.detection)
        self._audio_faults = AudioFaultWatch(self._protocol, writer.records)
        self._score = 0.0
        self._has_background = False
        self._catch_up()

    def run(self, device: str) -> None:
        try:
            self._settle_threshold()
            self._open(device)
            for block in self._blocks:
                if block[-1].number > len(self._writer.records):
                    self._run_block(block)
        except BaseException as stop:
            self._log_stop(stop)
            if isinstance(stop, StaircaseError):
                self._close(self._screens.halt())
            raise
        self._writer.event("finished", score=self._score)
        self._close(self._screens.end(self._score))

    def _log_stop(self, stop: BaseException) -> None:
        if isinstance(stop, DiskError) and not stop.is_whole:
            return
        try:
            self._writer.event("stopped", cause=type(stop).__name__, message=str(stop))
            self._writer.save(reread=True)
        except DiskError as error:
            # Any other stop is reported as having saved everything.
            if not error.is_whole:
                raise

    def _catch_up(self) -> None:
        for record in self._writer.records:
            self._absorb(record)
        # A failed staircase stops here. Nothing may be logged yet: a log may still be torn.
        if self._tracker is not None and len(self._writer.records) >= len(self._blocks[0]):
            self._tracker.threshold()

    def _open(self, device: str) -> None:
        checks, screens = self._protocol.checks, self._screens
        for page in screens.opening(bool(self._writer.records), device):
            self._show(page)
        if checks.keys:
            tasks = dict.fromkeys(block[0].task for block in self._blocks)
            keys = (answer.key for task in tasks for answer in screens.answers(task))
            self._checker.test_keys(list(dict.fromkeys(keys)))
        # First of all sounds, also after a break: a restart may have reset the volume.
        for page in screens.volume_steps():
            self._show(page)
        if checks.listening:
            self._checker.test_listening()
        if checks.headphones:
            self._checker.test_headphones()
        self._rig.set_background(True)
        self._has_background = True
        for page in screens.examples():
            self._show(page)

    def _run_block(self, block: Block) -> None:
        first, records = block[0], self._writer.records
        self._show(self._screens.instruction(first))
        is_new = all(record.condition != first.condition.name for record in records)
        if self._protocol.checks.quiz and is_new and self._screens.table(first):
            self._checker.quiz(first)
            self._show(self._screens.instruction(first))
        done = len(records) - first.number + 1
        points_so_far = sum(record.points for record in records[first.number - 1 :])
        score_before = self._score - points_so_far
        timeouts = 0
        for place, trial in enumerate(block[done:], start=done):
            # An unplugged keyboard or an empty chair must not use the block up.
            if timeouts == _TIMEOUTS_BEFORE_WAITING:
                self._writer.event("paused", during="timeouts")
                self._show(self._screens.still_there())
                timeouts = 0
            if alarm := self._audio_faults.alarm():
                self._writer.event("paused", during="audio_faults")
                self._show(self._screens.audio_faults(*alarm))
            shown_score = self._score if self._protocol.feedback == "trial" else score_before
            self._run_trial(trial, place / len(block), shown_score)
            timeouts = timeouts + 1 if records[-1].outcome == "timeout" else 0
        self._settle_threshold()
        if block[-1].phase == "main" and block is not self._blocks[-1]:
            self._show(self._screens.rest(first.block, self._score - score_before))

    def _run_trial(self, trial: Trial, progress: float, shown_score: float) -> None:
        if self._tracker is not None:
            trial = self._tracker.place(trial)
        view = self._screens.trial_view(trial, progress, shown_score)
        answers = self._screens.answers(trial.task)
        reply = self._pausable(partial(self._rig.present, trial, answers, view), "trial")
        stimulus = trial.intervals[0].stimulus
        outcome, points = worth(trial.task, stimulus, reply.answer, trial.condition)
        record = self._record(trial, reply, outcome, points)
        self._writer.append(record)
        self._absorb(record)
        if feedback := self._screens.feedback(trial, outcome, points):
            if self._protocol.feedback == "trial":
                view = self._screens.trial_view(trial, progress, self._score)
            self._pausable(partial(self._rig.give_feedback, view, feedback), "feedback")

    def _record(self, trial: Trial, reply: Reply, outcome: Outcome, points: float) -> TrialRecord:
        manifest, answer = self._writer.manifest, reply.answer
        levels_db = [each.level_db for each in trial.intervals] + [None]
        onsets_s = [round(each, 6) for each in reply.onsets_s]
        return TrialRecord(
            participant=manifest.participant,
            session=manifest.session,
            block=trial.block,
            trial=trial.number,
            phase=trial.phase,
            task=trial.task,
            condition=trial.condition.name,
            stimulus=trial.intervals[0].stimulus,
            level_db=levels_db[0],
            level2_db=levels_db[1],
            offset_db=trial.offset_db,
            key=answer.key if answer else None,
            response=answer.response if answer else None,
            rating=answer.rating if answer else None,
            chosen_interval=answer.chosen_interval if answer else None,
            outcome=outcome,
            points=points if trial.phase == "main" else 0,
            onset_s=onsets_s[0],
            onset2_s=onsets_s[1] if len(onsets_s) > 1 else None,
            rt_s=None if reply.rt_s is None else round(reply.rt_s, 6),
            early_presses=reply.early_presses,
            underruns=reply.underruns,
            sitting=self._writer.sitting,
            listener="simulated" if manifest.simulated else "human",
        )

    def _absorb(self, record: TrialRecord) -> None:
        self._score = round(self._score + record.points, 6)
        if self._tracker is not None:
            self._tracker.observe(record)

    def _settle_threshold(self) -> None:
        """Once the staircase is over: stop if it failed, and log its result if not yet logged."""
        if self._tracker is not None and len(self._writer.records) >= len(self._blocks[0]):
            found = self._tracker.threshold()
            if all(event.kind != "threshold" for event in self._writer.events):
                self._writer.event("threshold", level_db=found.level_db, sd_db=found.sd_db)

    def _show(self, page: Page) -> str:
        while True:
            key = self._pausable(partial(self._rig.show, page), "page")
            if not (page.cues and key == REPLAY_KEY):
                return key

    def _pausable(self, step: Callable[[], Result], during: str) -> Result:
        """Escape asks whether to stop. If not, the step starts again."""
        while True:
            try:
                return step()
            except EscapePressed:
                # The sound itself may be why they pressed it.
                self._rig.set_background(False)
                if self._rig.show(self._screens.confirm_stop()) == ESCAPE_KEY:
                    raise Stopped("Escape") from None
                self._writer.event("paused", during=during)
                self._rig.set_background(self._has_background)

    def _close(self, page: Page) -> None:
        # The data are complete, so nothing that happens to the rig now is a failure.
        with suppress(TwigsnapError, Stopped, EscapePressed):
            self._rig.show(page)
            self._rig.set_background(False)
        # The page may have stood for minutes, and no later trial will look at the files.
        self._writer.save(reread=True)
