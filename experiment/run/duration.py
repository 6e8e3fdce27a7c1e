"""About how long a session takes."""

from itertools import chain

from experiment.protocol.cells import all_cells
from experiment.protocol.interval_timing import MARK_LEAD_S, IntervalTiming
from experiment.protocol.model import Protocol
from experiment.protocol.schedule import Trial, build_schedule
from experiment.run.checks import HEADPHONE_ROUNDS, LISTENING_ROUNDS
from experiment.run.screens import SCORED_PHASES, VOLUME_STEPS_DB
from experiment.sound.sound_set import SoundSet
from experiment.tasks import TASKS

# Guesses at a participant's pace, to be checked against a lab's pilot.
_STORY_S, INSTRUCTION_S, BREAK_S, _QUESTION_S, _STEP_S, _CONSENT_S = 20, 12, 15, 10, 3, 45


def session_minutes(sounds: SoundSet, visit: str | None = None) -> float:
    protocol, checks = sounds.protocol.at_visit(visit), sounds.protocol.checks
    schedule = build_schedule(protocol, all_cells(sounds.protocol)[0], protocol.seed)
    total_s = float(_STORY_S + len(VOLUME_STEPS_DB) * _STEP_S)
    questions = len(protocol.asked_at(visit, protocol.items))
    if visit in (None, *protocol.visit_names[:1]):
        total_s += len(protocol.consent) * _CONSENT_S
    if protocol.trials.examples:
        kinds = len({each.stimuli for each in protocol.variants})
        total_s += kinds * 2 * (protocol.trials.examples + _STEP_S)
    if checks.keys:
        questions += 1
    if checks.quiz:
        questions += (1 + protocol.coaching.advice) * len(protocol.conditions)
    if checks.listening:
        questions += LISTENING_ROUNDS
    if checks.headphones:
        questions += HEADPHONE_ROUNDS
    breaks = sum(trials[-1].phase == "main" for trials in schedule[:-1])
    total_s += questions * _QUESTION_S + len(schedule) * INSTRUCTION_S + breaks * BREAK_S
    timings = [sounds.under(trials[0].condition).interval_timing for trials in schedule]
    for trial in chain.from_iterable(schedule):
        total_s += trial_seconds(protocol, trial, timings[trial.block - 1])
    return total_s / 60


def trial_seconds(protocol: Protocol, trial: Trial, intervals: IntervalTiming) -> float:
    task = TASKS[trial.task]
    total_s = trial.wait_s + MARK_LEAD_S + intervals.to_last_s(task.intervals)
    total_s += max(task.typical_rt_s, intervals.sound_s)
    total_s += sum(each.typical_rt_s for each in task.follow_ups)
    has_feedback = protocol.feedback == "trial" or trial.phase not in SCORED_PHASES
    return total_s + has_feedback * protocol.timing.feedback_s
