"""About how long a session takes."""

from experiment.protocol.cells import all_cells
from experiment.protocol.schedule import build_schedule
from experiment.run.checks import HEADPHONE_ROUNDS, LISTENING_ROUNDS
from experiment.run.screens import SCORED_PHASES, VOLUME_STEPS_DB
from experiment.sound.sound_set import MARK_LEAD_S, SoundSet
from experiment.tasks import TASKS

# Guesses at a participant's pace, to be checked against a lab's pilot.
_STORY_S, _INSTRUCTION_S, _BREAK_S, _QUESTION_S, _STEP_S = 20, 12, 15, 10, 3


def session_minutes(sounds: SoundSet) -> float:
    protocol = sounds.protocol
    timing, checks = protocol.timing, protocol.checks
    blocks = build_schedule(protocol, all_cells(protocol)[0], protocol.seed)
    total_s = float(_STORY_S + len(VOLUME_STEPS_DB) * _STEP_S)
    total_s += 2 * (protocol.trials.examples + _STEP_S) * bool(protocol.trials.examples)
    total_s += checks.keys * _QUESTION_S + checks.quiz * 2 * _QUESTION_S * len(protocol.conditions)
    total_s += _QUESTION_S * (
        checks.listening * LISTENING_ROUNDS + checks.headphones * HEADPHONE_ROUNDS
    )
    for block in blocks:
        total_s += _INSTRUCTION_S + _BREAK_S * (block[-1].phase == "main" and block != blocks[-1])
        for trial in block:
            to_last_s = (len(trial.intervals) - 1) * (sounds.listen_s + timing.gap_s)
            answer_s = max(TASKS[trial.task].typical_rt_s, sounds.trial_sound_s)
            has_feedback = protocol.feedback == "trial" or trial.phase not in SCORED_PHASES
            total_s += trial.wait_s + MARK_LEAD_S + to_last_s + answer_s
            total_s += has_feedback * timing.feedback_s
    return total_s / 60
