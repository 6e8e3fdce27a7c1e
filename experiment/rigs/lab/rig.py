"""Pages and trials in real time."""

import time
from collections.abc import Callable, Sequence

from experiment.protocol.interval_timing import MARK_LEAD_S
from experiment.protocol.schedule import Trial
from experiment.rigs.base import (
    ESCAPE_KEY,
    EscapePressed,
    Feedback,
    FollowUpReply,
    Page,
    Reply,
    Rig,
    SoundError,
    Stopped,
    TrialView,
)
from experiment.rigs.lab.layout import Shape, feedback_shapes, page_shapes, trial_shapes
from experiment.rigs.lab.speaker import Speaker
from experiment.rigs.lab.window import Press, Window
from experiment.sound.sound_set import Cue, SoundSet
from experiment.tasks.base import Answer
from experiment.tasks.follow_up import FollowUp

_POLL_S = 0.003
_PAGE_LEAD_S = 0.6
_REDRAW_S = 1.0

Frame = tuple[float, list[Shape]]
"""When to draw, and what."""


class LabRig(Rig):
    def __init__(self, window: Window, speaker: Speaker, sounds: SoundSet) -> None:
        self._window, self._speaker, self._sounds = window, speaker, sounds
        self._timing = sounds.protocol.timing
        self._escape_pending = False
        self._stop_cause: str | None = None
        self._zero_s = window.now_s()
        if not self._zero_s <= speaker.clock_s() <= window.now_s():
            raise SoundError(
                "The sound's clock and the keyboard's disagree, so reaction times would be wrong. "
                "Restart the computer."
            )

    def request_stop(self, cause: str) -> None:
        """For signal handlers: the stop waits until no answer is on its way to the disk."""
        self._stop_cause = cause

    def show(self, page: Page) -> str:
        shapes = page_shapes(page)
        self._window.prepare(shapes)
        if page.cues:
            self._play_page(page)
        takes_escape = ESCAPE_KEY in (page.keys or ())
        shown_s = self._window.now_s()
        while True:
            # Drawn again now and then, in case another window has covered it.
            self._window.draw(shapes)
            redraw_s = self._window.now_s() + _REDRAW_S
            while self._window.now_s() < redraw_s:
                presses = self._poll()
                if takes_escape and self._escape_pending:
                    self._escape_pending = False
                    return ESCAPE_KEY
                self._raise_if_interrupted()
                for press in [] if self._window.is_hidden else presses:
                    if press.time_s >= shown_s and (page.keys is None or press.key in page.keys):
                        return press.key

    def present(self, trial: Trial, answers: tuple[Answer, ...], view: TrialView) -> Reply:
        count, by_key = len(trial.intervals), {answer.key: answer for answer in answers}
        intervals = self._sounds.interval_timing
        listen_s, period_s = intervals.listen_s, intervals.period_s
        waiting = trial_shapes(view, count, None, "")
        marked = [trial_shapes(view, count, place, view.listen) for place in range(count)]
        asking = trial_shapes(view, count, None, view.question)
        for shapes in (waiting, *marked, asking):
            self._window.prepare(shapes)
        cues = [Cue(each.stimulus, each.level_db) for each in trial.intervals]
        samples = self._sounds.render(cues, period_s)
        self._raise_if_interrupted()

        underruns_before = self._speaker.playback().underruns
        began_s = self._window.now_s()
        self._window.draw(waiting)
        due_s = self._window.now_s() + trial.wait_s + MARK_LEAD_S
        self._speaker.play(samples, due_s)
        frames = _marked_frames(due_s, period_s, listen_s, marked, waiting, asking)
        presses: list[Press] = []
        to_last_s = intervals.to_last_s(count)

        def answer_after(onset_s: float) -> Press | None:
            opens_s = onset_s + to_last_s
            closes_s = opens_s + self._timing.answer_limit_s
            valid = (p for p in presses if p.key in by_key and opens_s <= p.time_s <= closes_s)
            return next(valid, None)

        def has_answer() -> bool:
            return answer_after(onset_s) is not None

        onset_s, has_begun = due_s, False
        try:
            self._watch(frames, presses, due_s, has_answer)
            has_begun = self._speaker.playback().has_begun
            self._watch(frames, presses, due_s + to_last_s + intervals.sound_s, has_answer)
            # Later than planned, if the device fell behind.
            onset_s, has_begun = self._speaker.finished_onset_s(), True
            limit_s = onset_s + to_last_s + self._timing.answer_limit_s
            self._watch(frames, presses, limit_s, has_answer, or_answer=True)
            if not has_answer():
                self._speaker.require_running()
            underruns = self._speaker.playback().underruns - underruns_before
        except SoundError:
            presses += self._poll()
            if not (has_begun and has_answer()):
                raise
            # The sound was heard and answered, so the trial is kept; the next one will stop.
            underruns = 1
        press = answer_after(onset_s)
        early = [
            p for p in presses if p.key in by_key and began_s <= p.time_s < onset_s + to_last_s
        ]
        return Reply(
            by_key[press.key] if press else None,
            intervals.onsets_s(onset_s - self._zero_s, count),
            press.time_s - onset_s if press else None,
            len(early),
            underruns,
        )

    def ask(self, follow_up: FollowUp, view: TrialView) -> FollowUpReply | None:
        protocol = self._sounds.protocol
        by_key = {choice.key: choice for choice in follow_up.choices(protocol)}
        self._window.draw(trial_shapes(view, 0, None, view.question))
        shown_s = self._window.now_s()
        limit_s = shown_s + follow_up.limit_s(protocol)
        presses: list[Press] = []

        def answer() -> Press | None:
            valid = (p for p in presses if p.key in by_key and shown_s <= p.time_s <= limit_s)
            return next(valid, None)

        self._watch([], presses, limit_s, lambda: answer() is not None, or_answer=True)
        press = answer()
        return FollowUpReply(by_key[press.key], press.time_s - shown_s) if press else None

    def give_feedback(self, view: TrialView, feedback: Feedback) -> None:
        self._window.draw(feedback_shapes(view, feedback))
        self._watch([], [], self._window.now_s() + self._timing.feedback_s)

    def set_background(self, playing: bool) -> None:
        self._speaker.loop(self._sounds.background() if playing else None)

    def _play_page(self, page: Page) -> None:
        sound_s = max(self._sounds.duration_s(cue.role) for cue in page.cues)
        mark_s = max(sound_s + 2 * MARK_LEAD_S, 0.4)
        period_s = max(page.cue_period_s, sound_s + 3 * MARK_LEAD_S)
        waiting = page_shapes(page, None, listening=True)
        marked = [page_shapes(page, place, listening=True) for place in range(len(page.cues))]
        for shapes in marked:
            self._window.prepare(shapes)
        self._window.draw(waiting)
        due_s = self._window.now_s() + _PAGE_LEAD_S
        self._speaker.play(self._sounds.render(page.cues, period_s), due_s)
        frames = _marked_frames(due_s, period_s, mark_s, marked, waiting, waiting)
        self._watch(frames, [], frames[-1][0])
        self._speaker.finished_onset_s()

    def _watch(
        self,
        frames: list[Frame],
        presses: list[Press],
        until_s: float,
        has_answer: Callable[[], bool] = lambda: False,
        or_answer: bool = False,
    ) -> None:
        """Draws the frames as they fall due, and collects presses. An answer defers any stop."""
        while not (or_answer and has_answer()):
            now_s = self._window.now_s()
            presses += self._poll()
            if not has_answer():
                # Nobody can see a minimised window, so it pauses the session as Escape does.
                self._escape_pending |= self._window.is_hidden
                self._raise_if_interrupted()
            if now_s >= until_s:
                return
            if frames and frames[0][0] <= now_s:
                self._window.draw(frames.pop(0)[1])

    def _poll(self) -> list[Press]:
        time.sleep(_POLL_S)
        presses = self._window.presses()
        self._escape_pending |= any(press.key == ESCAPE_KEY for press in presses)
        return presses

    def _raise_if_interrupted(self) -> None:
        if self._stop_cause is not None:
            raise Stopped(self._stop_cause)
        if self._window.is_closed:
            raise Stopped("a closed window")
        if self._escape_pending:
            self._escape_pending = False
            self._speaker.stop()
            raise EscapePressed


def _marked_frames(
    onset_s: float,
    period_s: float,
    mark_s: float,
    marked: Sequence[list[Shape]],
    between: list[Shape],
    after: list[Shape],
) -> list[Frame]:
    frames: list[Frame] = []
    for place, shapes in enumerate(marked):
        start_s = onset_s + place * period_s - MARK_LEAD_S
        frames += [(start_s, shapes), (start_s + mark_s, between)]
    return [*frames[:-1], (frames[-1][0], after)]
