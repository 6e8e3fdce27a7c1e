"""One trial in real time: its sounds, its marks on the screen, its answer and its markers."""

from collections.abc import Callable

from experiment.protocol.interval_timing import MARK_LEAD_S
from experiment.protocol.schedule import Trial
from experiment.rigs.base import Press, Reply, SoundError, TrialView
from experiment.rigs.lab.keyboard import now_s
from experiment.rigs.lab.markers import Markers, onset_marker, response_marker
from experiment.rigs.lab.polling import Poller, Redraw, interval_redraws
from experiment.rigs.lab.shapes import trial_shapes
from experiment.rigs.lab.speaker import Speaker
from experiment.sound.sound_set import SoundSet
from experiment.tasks.base import Answer

# By then the sound is in the device's buffer, so its true onset is known.
_TRIGGER_LEAD_S = 0.07


class Presentation:
    def __init__(
        self,
        trial: Trial,
        answers: tuple[Answer, ...],
        view: TrialView,
        sounds: SoundSet,
        markers: Markers,
        speaker: Speaker,
    ) -> None:
        self._trial, self._markers, self._speaker = trial, markers, speaker
        self._count, self._by_key = len(trial.intervals), {each.key: each for each in answers}
        self._intervals, timing = sounds.interval_timing, sounds.protocol.timing
        self._to_last_s = self._intervals.to_last_s(self._count)
        self._limit_s = timing.limit_s(timing.answer_limit_s)
        self.screens = [
            trial_shapes(view, self._count, None, ""),
            *(trial_shapes(view, self._count, place, view.listen) for place in range(self._count)),
            trial_shapes(view, self._count, None, view.question),
        ]
        self._samples = sounds.render_trial(trial)
        self._presses: list[Press] = []
        self._onset_s, self._has_triggered = 0.0, False
        self._kept: Press | None = None

    def play(self, poller: Poller, zero_s: float, keep: Callable[[Reply], None]) -> Reply:
        """An answer that comes before the sound has ended is given to `keep` at once."""
        speaker, intervals, (waiting, *marked, asking) = (
            self._speaker,
            self._intervals,
            self.screens,
        )
        underruns_before, began_s = speaker.playback().underruns, now_s()
        poller.draw(waiting)
        due_s = self._onset_s = now_s() + self._trial.wait_s + MARK_LEAD_S
        speaker.play(self._samples, due_s)
        redraws = interval_redraws(
            due_s, intervals.period_s, intervals.listen_s, marked, waiting, asking
        )
        has_begun = has_ended = False
        try:
            if self._markers.triggers:
                self._trigger_onset(poller, redraws, 0)
            self._watch(poller, redraws, due_s)
            has_begun = speaker.playback().has_begun
            for place in range(1, self._count) if self._markers.triggers else ():
                self._trigger_onset(poller, redraws, place)
            ends_s = due_s + self._to_last_s + intervals.sound_s
            self._watch(poller, redraws, ends_s, or_answer=True)
            if self._settle_early_answer():
                keep(self._reply(began_s, zero_s, speaker.playback().underruns - underruns_before))
                has_begun = True
            self._watch(poller, redraws, ends_s)
            self._correct_onset(speaker.finished_onset_s())
            has_begun = has_ended = True
            self._stamp_onsets()
            self._watch(poller, redraws, self._opens_s + self._limit_s, or_answer=True)
            if not self._has_answer():
                speaker.require_running()
            underruns = speaker.playback().underruns - underruns_before
        except SoundError:
            self._presses += poller.poll()
            if not (has_begun and self._has_answer()):
                raise
            if not has_ended:
                self._stamp_onsets()
            # The sound was heard and answered, so the trial is kept; the next one will stop.
            underruns = 1
        self._mark_answer()
        return self._reply(began_s, zero_s, underruns)

    @property
    def _opens_s(self) -> float:
        return self._onset_s + self._to_last_s

    def _watch(
        self, poller: Poller, redraws: list[Redraw], until_s: float, or_answer: bool = False
    ) -> None:
        poller.watch(redraws, self._presses, until_s, self._has_answer, or_answer)

    def _trigger_onset(self, poller: Poller, redraws: list[Redraw], place: int) -> None:
        after_s = self._intervals.to_last_s(place + 1)
        self._watch(poller, redraws, self._onset_s + after_s - _TRIGGER_LEAD_S)
        self._onset_s = self._speaker.coming_onset_s() or self._onset_s
        self._markers.trigger(onset_marker(self._trial, place), self._onset_s + after_s)

    def _settle_early_answer(self) -> bool:
        """Return whether there is an answer to a sound that has truly begun. It is then final."""
        if self._answer() and (onset_s := self._speaker.coming_onset_s()) is not None:
            self._onset_s = onset_s
            self._kept = self._answer()
        return self._kept is not None

    def _correct_onset(self, onset_s: float) -> None:
        """It is later than planned if the device fell behind, but never after a kept answer."""
        before_s, self._onset_s = self._onset_s, onset_s
        if self._kept and self._answer() != self._kept:
            self._onset_s = before_s

    def _stamp_onsets(self) -> None:
        for place, onset_s in enumerate(self._intervals.onsets_s(self._onset_s, self._count)):
            self._markers.stamp(onset_marker(self._trial, place), onset_s)

    def _answer(self) -> Press | None:
        opens_s, closes_s = self._opens_s, self._opens_s + self._limit_s
        valid = (p for p in self._presses if p.key in self._by_key)
        return next((p for p in valid if opens_s <= p.time_s <= closes_s), None)

    def _has_answer(self) -> bool:
        """Its trigger leaves at first sight, which can be before the sound has ended."""
        if (press := self._answer()) and not self._has_triggered:
            self._has_triggered = True
            self._markers.trigger(response_marker(self._trial, self._by_key[press.key]), now_s())
        return press is not None

    def _mark_answer(self) -> None:
        if press := self._answer():
            self._markers.stamp(response_marker(self._trial, self._by_key[press.key]), press.time_s)
        else:
            self._markers.mark(response_marker(self._trial, None), now_s())

    def _reply(self, began_s: float, zero_s: float, underruns: int) -> Reply:
        press = self._answer()
        answer = self._by_key[press.key] if press else None
        early = [
            p
            for p in self._presses
            if p.key in self._by_key and began_s <= p.time_s < self._opens_s
        ]
        return Reply(
            answer,
            self._intervals.onsets_s(self._onset_s - zero_s, self._count),
            press.time_s - self._onset_s if press else None,
            len(early),
            underruns,
        )
