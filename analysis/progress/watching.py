"""A session that is still running: its rates so far, and what should worry the experimenter."""

from dataclasses import dataclass
from itertools import takewhile

import numpy as np
import pandas as pd

from analysis.importers.sessions.loading import Session
from analysis.importers.sessions.to_tables import study_data
from analysis.importers.tidy import SCORED_PHASES
from analysis.study.counts import outcome_counts, rating_counts
from analysis.study.exclusions import MIN_ANSWERS, judge_trials
from experiment.run.checks import CHECK_NAMES
from experiment.run.loop import TIMEOUTS_BEFORE_WAITING
from experiment.session.record import Event
from experiment.tasks import TASKS


@dataclass(frozen=True)
class Alarm:
    title: str
    detail: str


@dataclass(frozen=True)
class RatesSoFar:
    condition: str
    hits: int
    signals: int
    false_alarms: int
    noises: int
    points: tuple[tuple[float, float], ...]
    """Uncorrected (false-alarm rate, hit rate): one, or one for each cut of a rating scale."""


@dataclass(frozen=True)
class SoFar:
    rates: tuple[RatesSoFar, ...]
    timeouts: int
    audio_faults: int
    alarms: tuple[Alarm, ...]


def so_far(session: Session) -> SoFar:
    data, plan = study_data([session]), session.manifest.plan
    trials, scored = data.trials, data.trials[data.trials["phase"] == "main"]
    alarms = [*_failed_check(session.events), *_empty_chair(session), *_missing_device(session)]
    # One timeout in the first five trials is over any limit, and means nothing yet.
    if trials["phase"].isin(SCORED_PHASES).sum() >= min(MIN_ANSWERS, plan.scored_trials / 2):
        faults = judge_trials(trials, data.participants[0]).faults
        if reasons := [e.reason for e in faults if e.kind not in ("incomplete", "experimenter")]:
            alarms.append(Alarm("On course to be excluded", " ".join(reasons)))
    elif len(trials) >= MIN_ANSWERS:
        faults = judge_trials(trials.assign(phase="main"), data.participants[0]).faults
        if reasons := [e.reason for e in faults if e.kind in ("one_key", "too_fast")]:
            alarms.append(Alarm("Has the task been understood?", " ".join(reasons)))
    one_sound, rates = scored[scored["intervals"] == 1], []
    for each in plan.conditions:
        steps = TASKS[plan.under(each).task].rating_steps(plan)
        rates.append(_rates(one_sound[one_sound["condition"] == each.name], each.name, steps))
    timeouts, faults_heard = (int(trials[name].sum()) for name in ("timed_out", "audio_fault"))
    return SoFar(tuple(rates), timeouts, faults_heard, tuple(alarms))


def _rates(trials: pd.DataFrame, condition: str, rating_steps: int) -> RatesSoFar:
    hits, misses, false_alarms, rejections = map(int, outcome_counts(trials)[:, 0])
    counts = np.array([[rejections, false_alarms], [misses, hits]])
    if rating_steps:
        counts = rating_counts(trials, rating_steps)
    totals, points = counts.sum(1, keepdims=True), []
    if totals.all():
        points = (counts[:, :0:-1].cumsum(1) / totals).T.tolist()
    signals, noises = hits + misses, false_alarms + rejections
    return RatesSoFar(condition, hits, signals, false_alarms, noises, tuple(map(tuple, points)))


def _failed_check(events: tuple[Event, ...]) -> list[Alarm]:
    """It stands until the check is passed or overridden."""
    last = next((e for e in reversed(events) if e.kind in ("check", "override", "sitting")), None)
    if last is None or last.kind != "check" or last.details["passed"]:
        return []
    detail = "Are the headphones on, plugged in and working?"
    if last.details.get("swapped"):
        detail = "Left and right were swapped. The headphones may be on the wrong way round."
    return [Alarm(f"The {CHECK_NAMES[last.details['check']]} was failed", detail)]


def _empty_chair(session: Session) -> list[Alarm]:
    latest = reversed(session.records)
    missed = sum(1 for _ in takewhile(lambda each: each.outcome == "timeout", latest))
    if missed < TIMEOUTS_BEFORE_WAITING:
        return []
    detail = f"The last {missed} trials went unanswered. Look in on the listener."
    return [Alarm("Is the chair empty?", detail)]


def _missing_device(session: Session) -> list[Alarm]:
    last = session.records[-1] if session.records else None
    if last is None or not last.device_fault:
        return []
    return [Alarm("Equipment was missing", f"The last trial lacked the {last.device_fault}.")]
