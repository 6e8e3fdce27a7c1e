"""What each screen says. How it is drawn is the rig's business."""

import math
from dataclasses import dataclass, replace
from decimal import Decimal

from experiment.protocol.bonus import bonus_amount
from experiment.protocol.model import Protocol
from experiment.protocol.payoffs import Condition
from experiment.protocol.schedule import Trial
from experiment.protocol.texts import Texts
from experiment.rigs.base import (
    CONTINUE_KEY,
    ESCAPE_KEY,
    REPLAY_KEY,
    Feedback,
    KeyLabel,
    Page,
    PayoffTable,
    TrialView,
)
from experiment.sound.sound_set import Cue
from experiment.tasks import TASKS
from experiment.tasks.base import RIGHT_OUTCOMES, STIMULI, Answer, Outcome
from experiment.tasks.follow_up import FollowUp

FOR_EXPERIMENTER = "For the experimenter"
VOLUME_STEPS_DB = (-32, -24, -16, -8, 0)
SCORED_PHASES = ("warmup", "main")


def number(points: float) -> str:
    return f"{points:.10g}".replace("-", "−")


def signed(points: float) -> str:
    return f"+{number(points)}" if points > 0 else number(points)


def leaning(condition: Condition) -> str:
    """The answer that pays better on evidence that favours neither: yes, no or even."""
    if math.isclose(condition.optimal_beta, 1):
        return "even"
    return "yes" if condition.optimal_beta < 1 else "no"


@dataclass(frozen=True)
class Screens:
    protocol: Protocol
    texts: Texts
    signal_side: str
    blocks: int

    def page(self, title: str, *paragraphs: str, table: PayoffTable | None = None) -> Page:
        return Page(title, "\n".join(filter(None, paragraphs)), self.texts("continue"), table)

    def opening(self, resumed: bool, device: str) -> list[Page]:
        say, bonus = self.texts, self.protocol.bonus
        name = "resumed" if resumed else "story"
        footer = f"{say('begin')}\n{say('device', device=device)}"
        pages = [Page(say(f"{name}_title"), say(name), footer)]
        if bonus.announce and not resumed:
            amounts = {"amount": 100 * bonus.per_point, "floor": bonus.floor, "cap": bonus.cap}
            rule = say("bonus_rule", **{key: self._money(each) for key, each in amounts.items()})
            pages.append(self.page(say("bonus_title"), rule))
        return pages

    def volume_steps(self) -> list[Page]:
        checks = self.protocol.checks
        levels_db = [("background_excerpt", self.protocol.sounds.background_db)]
        if checks.headphones:
            levels_db.append(("hum", checks.level_db))
        if checks.listening:
            levels_db.append(("burst", checks.level_db))
        levels_db += self.protocol.loudest_db.items()
        role, loudest_db = max(levels_db, key=lambda each: each[1])
        return [
            self._listening_page(
                self.texts("volume_title", number=place, total=len(VOLUME_STEPS_DB)),
                self.texts("volume"),
                (Cue(role, loudest_db + step_db),),
            )
            for place, step_db in enumerate(VOLUME_STEPS_DB, start=1)
        ]

    def examples(self) -> list[Page]:
        return [
            self._listening_page(
                self.texts("examples_title", source=self.texts(source)),
                self.texts(f"examples_{source}"),
                tuple(Cue(source, level_db) for level_db in levels_db),
            )
            for source in STIMULI
            if (levels_db := self.protocol.levels.examples(source, self.protocol.trials.examples))
        ]

    def instruction(self, trial: Trial) -> Page:
        say, condition, table = self.texts, trial.condition, self.table(trial)
        scene = [say.condition_text(condition.name, "story")]
        if table is not None:
            scene.append(self.advice(condition))
        elif trial.phase in SCORED_PHASES:
            scene.append(say("points_per_pair", points=number(condition.hit)))
        how = [say(f"how_{trial.task}")]
        if trial.phase in SCORED_PHASES:
            seconds, points = self.protocol.timing.answer_limit_s, condition.timeout_points
            how.append(say("time_limit", seconds=number(seconds), points=number(points)))
        return Page(
            say.condition_title(condition.name),
            " ".join(filter(None, scene)) + "\n" + " ".join(how),
            say("continue"),
            table,
            self._labels(trial.task),
        )

    def advice(self, condition: Condition) -> str:
        """Worked out from the payoffs, so that it stays true when a lab changes them."""
        say = self.texts
        advice = say(f"advice_{leaning(condition)}", signal=say("signal"), noise=say("noise"))
        if all(each.signal_probability == 0.5 for each in self.protocol.conditions):
            return advice
        percent = round(100 * condition.signal_probability)
        return f"{say('prior', signal=say('signal'), percent=percent)} {advice}"

    def table(self, trial: Trial) -> PayoffTable | None:
        if not (TASKS[trial.task].shows_payoffs and trial.phase in SCORED_PHASES):
            return None
        say, pays = self.texts, trial.condition
        say_yes, say_no = (say("table_say", answer=say(each)) for each in ("signal", "noise"))
        return PayoffTable(
            (say("table_was_signal"), say("table_was_noise")),
            (
                (say_yes, signed(pays.hit), signed(pays.false_alarm)),
                (say_no, signed(pays.miss), signed(pays.correct_rejection)),
            ),
        )

    def answers(self, task: str) -> tuple[Answer, ...]:
        return TASKS[task].answers(self.protocol, self.signal_side)

    def trial_view(self, trial: Trial, progress: float, score: float) -> TrialView:
        say = self.texts
        status = say("progress", block=trial.block, blocks=self.blocks)
        shows_score = trial.phase in SCORED_PHASES and self.protocol.feedback != "off"
        return TrialView(
            heading=say.condition_title(trial.condition.name),
            status=say("warmup") if trial.phase == "warmup" else status,
            score=say("score", points=number(score)) if shows_score else "",
            progress=progress,
            listen=say("listen"),
            question=say(f"question_{trial.task}"),
            table=self.table(trial),
            labels=self._labels(trial.task),
        )

    def asking(self, view: TrialView, follow_up: FollowUp) -> TrialView:
        choices = follow_up.choices(self.protocol)
        labels = tuple(KeyLabel(each.key, self.texts(each.label)) for each in choices)
        return replace(view, question=self.texts(f"question_{follow_up.name}"), labels=labels)

    def feedback(self, trial: Trial, outcome: Outcome, points: float) -> Feedback | None:
        say, is_scored = self.texts, trial.phase in SCORED_PHASES
        if is_scored and self.protocol.feedback != "trial":
            return Feedback(None, say("too_slow"), "") if outcome == "timeout" else None
        is_right = None if outcome in ("timeout", "unsure") else outcome in RIGHT_OUTCOMES
        verdict = {"timeout": "too_slow", "unsure": "unsure"}.get(outcome)
        headline = say(verdict or ("right" if is_right else "wrong"))
        # A warm-up trial teaches what the answer would have earned.
        earned = f"({signed(points)})" if trial.phase == "warmup" else signed(points)
        return Feedback(
            is_right,
            f"{headline}   {earned}" if is_scored else headline,
            say(TASKS[trial.task].truth(trial.intervals[0].stimulus)),
        )

    def rest(self, block: int, points: float) -> Page:
        say = self.texts
        earned = say("break_points", points=number(points))
        return self.page(
            say("break_title"),
            say("break", block=block, blocks=self.blocks),
            "" if self.protocol.feedback == "off" else earned,
        )

    def still_there(self) -> Page:
        return self.page(self.texts("waiting_title"), self.texts("waiting"))

    def audio_faults(self, faults: int, trials: int) -> Page:
        say, limit = self.texts, number(100 * self.protocol.exclusions.max_audio_fault_fraction)
        body = say("audio_faults", faults=faults, trials=trials, percent=limit)
        return Page(say("halt_title"), body, say("audio_faults_keys"))

    def confirm_stop(self) -> Page:
        say = self.texts
        keys = (CONTINUE_KEY, ESCAPE_KEY)
        return Page(say("stop_title"), say("stop"), say("stop_keys"), keys=keys)

    def halt(self) -> Page:
        return self._last_page("halt_title", self.texts("halt"))

    def end(self, score: float) -> Page:
        body = self.texts("end", points=number(score))
        if self.protocol.bonus.announce:
            amount = self._money(bonus_amount(score, self.protocol.bonus))
            body += "\n" + self.texts("end_bonus", amount=amount)
        return self._last_page("end_title", body)

    def _last_page(self, title: str, body: str) -> Page:
        return Page(self.texts(title), body, self.texts("close"), keys=(CONTINUE_KEY, ESCAPE_KEY))

    def _listening_page(self, title: str, body: str, cues: tuple[Cue, ...]) -> Page:
        return Page(title, body, self.texts("replay"), cues=cues, keys=(CONTINUE_KEY, REPLAY_KEY))

    def _labels(self, task: str) -> tuple[KeyLabel, ...]:
        return tuple(KeyLabel(each.key, self.texts(each.label)) for each in self.answers(task))

    def _money(self, amount: float | Decimal) -> str:
        return f"{amount:.2f} {self.protocol.bonus.currency}".strip()
