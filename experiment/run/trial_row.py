"""A trial and the rig's replies -> its row in the log."""

from collections.abc import Sequence

from experiment.protocol.schedule import Trial
from experiment.rigs.base import FollowUpReply, Reply
from experiment.session.equipment import BETWEEN_DEVICES
from experiment.session.record import TrialRecord
from experiment.session.scoring import outcome_and_payoff
from experiment.session.writer import SessionWriter
from experiment.tasks import TASKS
from experiment.tasks.base import FollowUp


def record_of(writer: SessionWriter, trial: Trial, reply: Reply) -> TrialRecord:
    manifest, answer, stimulus = writer.manifest, reply.answer, trial.stimulus
    outcome, points = outcome_and_payoff(trial.task, stimulus, answer, trial.condition)
    levels_db = [each.level_db for each in trial.intervals] + [None]
    onsets_s = [round(each, 6) for each in reply.onsets_s]
    return manifest.row_type(
        participant=manifest.participant,
        session=manifest.session,
        block=trial.block,
        trial=trial.number,
        phase=trial.phase,
        task=trial.task,
        condition=trial.condition.name,
        stimulus=stimulus,
        **({"kind": trial.kind.name} if TASKS[trial.task].needs_kind_column else {}),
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
        sitting=writer.sitting,
        listener="simulated" if manifest.simulated else "human",
    )


def with_device_faults(record: TrialRecord, devices: Sequence[str]) -> TrialRecord:
    named = BETWEEN_DEVICES.join(dict.fromkeys(devices))
    return record.model_copy(update={"device_fault": named}) if named else record


def with_follow_up(record: TrialRecord, follow_up: FollowUp, reply: FollowUpReply) -> TrialRecord:
    cells = reply.choice.value, reply.choice.key, round(reply.rt_s, 6)
    return record.model_copy(update=dict(zip(follow_up.columns, cells, strict=True)))
