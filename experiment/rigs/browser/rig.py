"""Screens and trials as steps for a page, and the page's answers as replies."""

import math
from collections.abc import Callable, Collection
from dataclasses import asdict
from itertools import count
from typing import Any, TypeVar

from experiment.protocol.forms import MAX_TYPED
from experiment.protocol.interval_timing import MARK_LEAD_S
from experiment.protocol.payoffs import Condition
from experiment.protocol.schedule import Trial
from experiment.protocol.texts import BROWSER_PREFIX, Texts
from experiment.rigs.base import (
    Feedback,
    FollowUpReply,
    Page,
    Question,
    Reply,
    Rig,
    TrialView,
)
from experiment.rigs.browser.clips import Backgrounds, timed_clips
from experiment.rigs.browser.clock import SittingClock
from experiment.rigs.browser.exchange import Answered, Exchange, Step, UnfitAnswerError
from experiment.sound.sound_set import PAGE_LEAD_S, SoundSet
from experiment.tasks.base import Answer
from experiment.tasks.follow_up import FollowUp

_Read = TypeVar("_Read")


class BrowserRig(Rig):
    """The page gets neither a trial's source nor its level, nor which key a check expects."""

    def __init__(self, exchange: Exchange, sounds: SoundSet, backgrounds: Backgrounds) -> None:
        self._exchange, self._sounds, self._backgrounds = exchange, sounds, backgrounds
        self._timing, self._clock = sounds.protocol.timing, SittingClock()
        self._has_background, self._pages_played = False, count()
        self._feedback: dict[str, Any] | None = None

    def show(self, page: Page) -> str:
        shown = asdict(page)
        step = {
            name: shown[name] for name in ("title", "body", "footer", "table", "labels", "keys")
        }
        if page.cues:
            sound_s, mark_s, period_s = self._sounds.page_timing(page.cues, page.cue_period_s)
            masker_seed = [next(self._pages_played)] if self._has_background else None
            samples = self._sounds.render(page.cues, period_s, masker_seed)
            is_mono = (samples[:, 0] == samples[:, 1]).all()
            step["sound"] = timed_clips(
                samples[:, : 2 - is_mono], len(page.cues), period_s, sound_s
            )
            step["sound"] |= {"after_s": PAGE_LEAD_S, "mark_s": mark_s}
            step["marks_each_cue"] = page.marks_each_cue

        def read(answered: Answered) -> str:
            if answered.key is None or not page.takes(answered.key):
                raise UnfitAnswerError("That key does not end this page.")
            return answered.key

        return self._ask("page", step, read)

    def present(self, trial: Trial, answers: tuple[Answer, ...], view: TrialView) -> Reply:
        sounds, by_key = self._sounds.under(trial.condition), {each.key: each for each in answers}
        intervals, how_many = sounds.interval_timing, len(trial.intervals)
        opens_s = intervals.to_last_s(how_many)
        closes_s = opens_s + self._timing.limit_s(self._timing.answer_limit_s)
        # Not judged from the samples, or a silent trial's size would give it away.
        samples = sounds.render_trial(trial)[:, : 1 if sounds.protocol.sounds.is_diotic else 2]
        sound = timed_clips(samples, how_many, intervals.period_s, intervals.sound_s)
        sound |= {"after_s": trial.wait_s + MARK_LEAD_S, "mark_s": intervals.listen_s}

        def read(answered: Answered) -> tuple[Answered, float]:
            if answered.onset_s is None:
                raise UnfitAnswerError("A trial's answer needs its onset.")
            return _timed(answered, by_key, opens_s, closes_s), answered.onset_s

        step = {"view": asdict(view), "sound": sound, **_window(opens_s, closes_s)}
        sent_s = self._clock.now_s()
        answered, page_onset_s = self._ask("trial", step, read, is_timed=True)
        self._clock.spend(trial.wait_s)
        lasted_s = closes_s if answered.rt_s is None else answered.rt_s
        onsets_s = intervals.onsets_s(self._clock.onset_s(page_onset_s, sent_s, lasted_s), how_many)
        return Reply(
            by_key.get(answered.key or ""), onsets_s, answered.rt_s, answered.early_presses
        )

    def ask(self, follow_up: FollowUp, view: TrialView) -> FollowUpReply | None:
        protocol = self._sounds.protocol
        by_key = {each.key: each for each in follow_up.choices(protocol)}
        limit_s = follow_up.limit_s(protocol)
        step = {"view": asdict(view), **_window(0, limit_s)}
        answered = self._ask("follow_up", step, lambda each: _timed(each, by_key, 0, limit_s), True)
        if answered.key is None or answered.rt_s is None:
            return None
        self._clock.spend(answered.rt_s)
        return FollowUpReply(by_key[answered.key], answered.rt_s)

    def give_feedback(self, view: TrialView, feedback: Feedback) -> None:
        """It goes out with the next step, so that a trial takes one round trip."""
        seconds = self._timing.feedback_s
        self._feedback = asdict(feedback) | {"view": asdict(view), "seconds": seconds}
        self._clock.spend(seconds)

    def choose(self, question: Question) -> int:
        def read(answered: Answered) -> int:
            if answered.place is None or answered.place not in range(len(question.options)):
                raise UnfitAnswerError("There is no such option.")
            return answered.place

        options = list(map(asdict, question.options))
        return self._ask("choice", _words(question) | {"options": options}, read)

    def type_in(self, question: Question, typed: str) -> str:
        def read(answered: Answered) -> str:
            if answered.typed is None:
                raise UnfitAnswerError("Nothing was typed.")
            return "".join(each if each.isprintable() else " " for each in answered.typed)

        # A phone's number pad may have no minus.
        least = question.item.min if question.item else None
        is_unsigned = least is not None and least >= 0
        box = {"typed": typed, "max_length": MAX_TYPED, "is_unsigned_number": is_unsigned}
        return self._ask("typing", _words(question) | box, read)

    def set_background(self, playing: bool) -> None:
        self._has_background = playing

    def use_sounds(self, condition: Condition | None) -> None:
        self._sounds = self._sounds.under(condition)

    def worded(self, texts: Texts) -> Texts:
        return texts.preferring(BROWSER_PREFIX)

    def _ask(
        self, kind: str, step: Step, read: Callable[[Answered], _Read], is_timed: bool = False
    ) -> _Read:
        is_steady = self._has_background and self._sounds.protocol.sounds.masker == "steady"
        background = self._backgrounds.offer(self._sounds) if is_steady else None
        feedback, self._feedback = self._feedback, None
        around = {"kind": kind, "background": background, "feedback": feedback}
        return self._exchange.ask(step | around, read, is_timed)


def _words(question: Question) -> dict[str, Any]:
    return {"title": question.title, "body": question.body, "footer": question.footer}


def _window(opens_s: float, closes_s: float) -> dict[str, float | None]:
    return {"opens_s": opens_s, "closes_s": closes_s if math.isfinite(closes_s) else None}


def _timed(answered: Answered, keys: Collection[str], opens_s: float, closes_s: float) -> Answered:
    if answered.key is None and answered.rt_s is None and math.isfinite(closes_s):
        return answered
    if (
        answered.key not in keys
        or answered.rt_s is None
        or not opens_s <= answered.rt_s <= closes_s
    ):
        raise UnfitAnswerError("That is no answer that was on offer, or its time cannot be.")
    return answered
