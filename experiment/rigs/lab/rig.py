"""Pages and trials in real time, by co-ordinating a display, a keyboard and a speaker."""

import time
from collections.abc import Callable, Iterator, Sequence
from itertools import count as count_up

from experiment.protocol.interval_timing import MARK_LEAD_S
from experiment.protocol.payoffs import Condition
from experiment.protocol.schedule import Trial
from experiment.rigs.base import (
    ESCAPE_KEY,
    EscapePressed,
    Feedback,
    FollowUpReply,
    Page,
    Question,
    Reply,
    Rig,
    SoundError,
    Stopped,
    TrialView,
)
from experiment.rigs.lab.display import Display
from experiment.rigs.lab.entry import OptionList, TextBox
from experiment.rigs.lab.keyboard import Keyboard, Press
from experiment.rigs.lab.shapes import (
    Shape,
    feedback_shapes,
    follow_up_shapes,
    page_shapes,
    trial_shapes,
)
from experiment.rigs.lab.speaker import Speaker
from experiment.sound.sound_set import Cue, SoundSet
from experiment.tasks.base import Answer
from experiment.tasks.follow_up import FollowUp

_POLL_S = 0.003
_PAGE_LEAD_S = 0.6
_REFRESH_S = 1.0

_Redraw = tuple[float, list[Shape]]
"""When to draw, and what."""


class LabRig(Rig):
    def __init__(
        self, display: Display, keyboard: Keyboard, speaker: Speaker, sounds: SoundSet
    ) -> None:
        self._display, self._keyboard, self._speaker = display, keyboard, speaker
        self._sounds, self._timing = sounds, sounds.protocol.timing
        self._has_background, self._pages_played = False, count_up()
        self._escape_pending = False
        self._stop_cause: str | None = None
        self._zero_s = keyboard.now_s()
        if not self._zero_s <= speaker.clock_s() <= keyboard.now_s():
            raise SoundError(
                "The sound's clock and the keyboard's disagree, so reaction times would be wrong. "
                "Restart the computer."
            )

    def request_stop(self, cause: str) -> None:
        """For signal handlers: the stop waits until no answer is on its way to the disk."""
        self._stop_cause = cause

    def show(self, page: Page) -> str:
        shapes = page_shapes(page)
        self._display.prepare(shapes)
        if page.cues:
            self._play_page(page)
        takes_escape = ESCAPE_KEY in (page.keys or ())
        shown_s = self._keyboard.now_s()
        while True:
            # Drawn again now and then, in case another window has covered it.
            self._display.draw(shapes)
            refresh_s = self._keyboard.now_s() + _REFRESH_S
            while self._keyboard.now_s() < refresh_s:
                presses = self._poll()
                if takes_escape and self._escape_pending:
                    self._escape_pending = False
                    return ESCAPE_KEY
                self._raise_if_interrupted()
                for press in [] if self._display.is_hidden else presses:
                    if press.time_s >= shown_s and (page.keys is None or press.key in page.keys):
                        return press.key

    def present(self, trial: Trial, answers: tuple[Answer, ...], view: TrialView) -> Reply:
        count, by_key = len(trial.intervals), {answer.key: answer for answer in answers}
        sounds = self._sounds.under(trial.condition)
        intervals, limit_s = (
            sounds.interval_timing,
            self._timing.limit_s(self._timing.answer_limit_s),
        )
        listen_s, period_s = intervals.listen_s, intervals.period_s
        waiting = trial_shapes(view, count, None, "")
        marked = [trial_shapes(view, count, place, view.listen) for place in range(count)]
        asking = trial_shapes(view, count, None, view.question)
        for shapes in (waiting, *marked, asking):
            self._display.prepare(shapes)
        cues = [Cue(each.stimulus, each.level_db) for each in trial.intervals]
        # The wait differs between people, and is stored: so the masker can be made again.
        samples = sounds.render(cues, period_s, (trial.number, round(1000 * trial.wait_s)))
        self._raise_if_interrupted()

        underruns_before = self._speaker.playback().underruns
        began_s = self._keyboard.now_s()
        self._display.draw(waiting)
        due_s = self._keyboard.now_s() + trial.wait_s + MARK_LEAD_S
        self._speaker.play(samples, due_s)
        redraws = _interval_redraws(due_s, period_s, listen_s, marked, waiting, asking)
        presses: list[Press] = []
        to_last_s = intervals.to_last_s(count)

        def answer_after(onset_s: float) -> Press | None:
            opens_s = onset_s + to_last_s
            closes_s = opens_s + limit_s
            valid = (p for p in presses if p.key in by_key and opens_s <= p.time_s <= closes_s)
            return next(valid, None)

        def has_answer() -> bool:
            return answer_after(onset_s) is not None

        onset_s, has_begun = due_s, False
        try:
            self._watch(redraws, presses, due_s, has_answer)
            has_begun = self._speaker.playback().has_begun
            self._watch(redraws, presses, due_s + to_last_s + intervals.sound_s, has_answer)
            # Later than planned, if the device fell behind.
            onset_s, has_begun = self._speaker.finished_onset_s(), True
            self._watch(redraws, presses, onset_s + to_last_s + limit_s, has_answer, or_answer=True)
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
        """It comes once the sound has ended. An earlier key has no RT, so it does not count."""
        protocol = self._sounds.protocol
        by_key = {choice.key: choice for choice in follow_up.choices(protocol)}
        self._display.draw(follow_up_shapes(view))
        shown_s = self._keyboard.now_s()
        limit_s = shown_s + follow_up.limit_s(protocol)
        presses: list[Press] = []

        def answer() -> Press | None:
            valid = (p for p in presses if p.key in by_key and shown_s <= p.time_s <= limit_s)
            return next(valid, None)

        self._watch([], presses, limit_s, lambda: answer() is not None, or_answer=True)
        press = answer()
        return FollowUpReply(by_key[press.key], press.time_s - shown_s) if press else None

    def give_feedback(self, view: TrialView, feedback: Feedback) -> None:
        self._display.draw(feedback_shapes(view, feedback))
        self._watch([], [], self._keyboard.now_s() + self._timing.feedback_s)

    def choose(self, question: Question) -> int:
        options = OptionList(question)
        shown_s = self._keyboard.now_s()
        for presses in self._showing(options.shapes):
            if options.press(each.key for each in presses if each.time_s >= shown_s):
                break
        assert options.chosen is not None
        return options.chosen

    def type_in(self, question: Question, typed: str) -> str:
        box = TextBox(question, typed)
        with self._display.typing() as characters:
            for _ in self._showing(box.shapes):
                if box.take(characters):
                    break
        return box.typed

    def set_background(self, playing: bool) -> None:
        self._has_background = playing
        is_steady = playing and self._sounds.protocol.sounds.masker == "steady"
        self._speaker.loop(self._sounds.background() if is_steady else None)

    def use_sounds(self, condition: Condition | None) -> None:
        before, self._sounds = self._sounds.protocol.sounds, self._sounds.under(condition)
        if self._has_background and self._sounds.protocol.sounds.masking != before.masking:
            self.set_background(True)

    def _showing(self, shapes: Callable[[], list[Shape]]) -> Iterator[list[Press]]:
        """Keeps a form's screen up to date, and yields the presses of each poll."""
        drawn, refresh_s = None, 0.0
        while True:
            if (wanted := shapes()) != drawn or self._keyboard.now_s() > refresh_s:
                self._display.draw(drawn := wanted)
                refresh_s = self._keyboard.now_s() + _REFRESH_S
            presses = self._poll()
            self._raise_if_interrupted()
            yield [] if self._display.is_hidden else presses

    def _play_page(self, page: Page) -> None:
        roles = [cue.role if cue.role in self._sounds.waves else "signal" for cue in page.cues]
        sound_s = max(map(self._sounds.duration_s, roles))
        mark_s = max(sound_s + 2 * MARK_LEAD_S, 0.4)
        period_s = max(page.cue_period_s, sound_s + 3 * MARK_LEAD_S)
        waiting = page_shapes(page, None, listening=True)
        marked = [page_shapes(page, place, listening=True) for place in range(len(page.cues))]
        for shapes in marked:
            self._display.prepare(shapes)
        masker_seed = [next(self._pages_played)] if self._has_background else None
        samples = self._sounds.render(page.cues, period_s, masker_seed)
        self._display.draw(waiting)
        due_s = self._keyboard.now_s() + _PAGE_LEAD_S
        self._speaker.play(samples, due_s)
        redraws = _interval_redraws(due_s, period_s, mark_s, marked, waiting, waiting)
        self._watch(redraws, [], redraws[-1][0])
        self._speaker.finished_onset_s()

    def _watch(
        self,
        redraws: list[_Redraw],
        presses: list[Press],
        until_s: float,
        has_answer: Callable[[], bool] = lambda: False,
        or_answer: bool = False,
    ) -> None:
        """Makes each redraw when it is due, and collects presses. An answer defers any stop."""
        while not (or_answer and has_answer()):
            now_s = self._keyboard.now_s()
            presses += self._poll()
            if not has_answer():
                # Nobody can see a minimised window, so it pauses the session as Escape does.
                self._escape_pending |= self._display.is_hidden
                self._raise_if_interrupted()
            if now_s >= until_s:
                return
            if redraws and redraws[0][0] <= now_s:
                self._display.draw(redraws.pop(0)[1])

    def _poll(self) -> list[Press]:
        time.sleep(_POLL_S)
        self._display.read_events()
        presses = self._keyboard.presses()
        self._escape_pending |= any(press.key == ESCAPE_KEY for press in presses)
        return presses

    def _raise_if_interrupted(self) -> None:
        if self._stop_cause is not None:
            raise Stopped(self._stop_cause)
        if self._display.is_closed:
            raise Stopped("a closed window")
        if self._escape_pending:
            self._escape_pending = False
            self._speaker.stop()
            raise EscapePressed


def _interval_redraws(
    onset_s: float,
    period_s: float,
    mark_s: float,
    marked: Sequence[list[Shape]],
    between: list[Shape],
    after: list[Shape],
) -> list[_Redraw]:
    redraws: list[_Redraw] = []
    for place, shapes in enumerate(marked):
        start_s = onset_s + place * period_s - MARK_LEAD_S
        redraws += [(start_s, shapes), (start_s + mark_s, between)]
    return [*redraws[:-1], (redraws[-1][0], after)]
