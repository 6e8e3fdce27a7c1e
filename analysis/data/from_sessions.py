"""Sessions -> the trial table and the participant table."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from analysis.data.answers import answers_by_person, summed_items
from analysis.data.presentations import presentations, repeats_conditions
from analysis.data.sessions import Session, session_people
from analysis.data.tidy import FACTOR_PREFIX, ParticipantRow, ProtocolSummary, StudyData, tidy_frame
from experiment.protocol.forms import Value
from experiment.protocol.loading import comparable_settings
from experiment.session.judgements import undone_exclusions
from experiment.tasks import TASKS


def study_data(sessions: Sequence[Session]) -> StudyData:
    """The participant table has a row for each session, in their order."""
    trials = [_trials(session, row) for row, session in enumerate(sessions)]
    answers = answers_by_person(sessions)
    return StudyData(
        pd.concat(trials, ignore_index=True),
        tuple(map(_participant_row, sessions, (answers[who] for who in session_people(sessions)))),
        any(session.manifest.simulated for session in sessions),
    )


def _trials(session: Session, participant_row: int) -> pd.DataFrame:
    log, blocks = session.trials, session.blocks
    block_index = log["block"].to_numpy(int) - 1

    def by_trial(of_blocks: list[Any]) -> np.ndarray:
        return np.asarray(np.array(of_blocks, dtype=object)[block_index])

    names = dict.fromkeys(name for block in blocks for name in block.factors)
    factors = {name: by_trial([block.factors.get(name) for block in blocks]) for name in names}
    condition = factors.pop("condition")
    placed = {"group": session.group, "visit": session.manifest.visit}
    sounds = {name: e.sounds for name, e in presentations(session.manifest.protocol).items()}
    if any(sounds.values()):
        factors["sounds"] = by_trial([sounds.get(e.factors.get("condition", "")) for e in blocks])
    timed_out = (log["outcome"] == "timeout").to_numpy()
    second_onset_s = (log["onset2_s"] - log["onset_s"]).fillna(0)
    return tidy_frame(
        participant_row=participant_row,
        participant=session.manifest.participant,
        session=session.manifest.session,
        block=log["block"],
        trial=log["trial"],
        position=log.groupby("block").cumcount() + 1,
        phase=log["phase"].tolist(),
        task=by_trial([block.task for block in blocks]),
        intervals=by_trial([TASKS[block.task].intervals for block in blocks]),
        condition=condition,
        is_signal=log["stimulus"] == "signal",
        timed_out=timed_out,
        key=log["key"].tolist(),
        # Dropping an odd scale's middle would inflate d'. As "not yes", it gives a true ROC point.
        said_yes=pd.arrays.BooleanArray((log["response"] == "yes").to_numpy(), timed_out),
        is_unsure=log["outcome"] == "unsure",
        rating=log["rating"],
        confidence=log.get("confidence"),
        level=log["level_db"],
        second_level=log["level2_db"],
        offset_db=log["offset_db"],
        rt_s=log["rt_s"],
        decision_s=log["rt_s"] - second_onset_s,
        points=log["points"],
        audio_fault=log["underruns"] > 0,
        **{FACTOR_PREFIX + name: level for name, level in placed.items() if level is not None},
        **{FACTOR_PREFIX + name: values for name, values in factors.items()},
    )


def _participant_row(session: Session, answers: dict[str, Value]) -> ParticipantRow:
    stored = session.manifest
    threshold = next((event.details for event in session.events if event.kind == "threshold"), {})
    tasks = {block.task for block in session.blocks}
    return ParticipantRow(
        id=stored.participant,
        conditions=tuple(condition.name for condition in stored.plan.conditions),
        rating_steps=max(TASKS[task].rating_steps(stored.protocol) for task in tasks),
        protocol=_protocol_summary(session),
        session=stored.session,
        folder=session.source.folder,
        cell=stored.cell,
        simulated=stored.simulated,
        pilot=stored.pilot,
        finished=session.is_finished,
        calibrated=stored.calibration is not None,
        points=session.points,
        staircase_failed=session.staircase_failed,
        threshold_db=threshold.get("level_db"),
        threshold_sd_db=threshold.get("sd_db"),
        true_parameters=stored.true_parameters,
        event_notes=tuple(_event_notes(session)),
        caveats=session.caveats,
        rows_left_out=session.left_out,
        presentations=presentations(stored.protocol),
        group=session.group,
        visit=stored.visit,
        repeats_conditions=repeats_conditions(stored.protocol),
        is_practice=stored.is_practice,
        answers=answers,
        exclusion=session.exclusion,
        experimenter_notes=tuple(experimenter_notes(session)),
        summed_items=summed_items(stored.protocol),
        confidence_scale=tuple(range(1, stored.protocol.confidence_points + 1)),
    )


def _protocol_summary(session: Session) -> ProtocolSummary:
    stored = session.manifest
    protocol, sounds = stored.protocol, stored.protocol.sounds
    return ProtocolSummary(
        hash=stored.protocol_hash,
        settings=comparable_settings(protocol, stored.recordings),
        scored_trials=sum(block.scored_trials for block in session.blocks),
        has_two_interval_block=any(
            block.scored_trials and TASKS[block.task].intervals == 2 for block in session.blocks
        ),
        groups_and_visits=protocol.group_names + protocol.visit_names,
        has_one_sound=sounds.signal == sounds.noise,
        exclusions=protocol.exclusions,
        equivalence_margin=protocol.equivalence_margin,
    )


def experimenter_notes(session: Session) -> Iterator[str]:
    for each in session.judgements:
        if each.kind == "note":
            which = f" on session {each.session}" if each.session else ""
            yield f"The experimenter's note{which}: “{each.text}”"
    if undone := undone_exclusions(session.judgements):
        yield f"The experimenter made an exclusion, and undid it: “{'”, “'.join(undone)}”"


def _event_notes(session: Session) -> Iterator[str]:
    if (sittings := sum(event.kind == "sitting" for event in session.events)) > 1:
        yield f"Resumed: it took {sittings} sittings."
    for event in session.events:
        if event.kind == "override":
            yield f"The experimenter overrode the {event.details['check']} check."
        elif event.kind == "stopped" and event.details["cause"] == "sound_device":
            yield f"The sound device failed after trial {event.after_trial}."
        elif event.kind == "stopped" and event.details["cause"] == "staircase":
            yield "The staircase found no usable threshold."
        elif event.kind == "paused" and event.details["during"] == "trial":
            yield f"Trial {event.after_trial + 1} was interrupted, and started again."
        elif event.kind == "paused" and event.details["during"] == "audio_faults":
            yield f"It paused after trial {event.after_trial}, for gaps in the sound."
        elif event.kind == "observer_failed":
            yield f"A live display or marker stream failed after trial {event.after_trial}."
        elif event.kind == "log_restored":
            yield (
                f"Another program changed its files by trial {event.after_trial}, and they were "
                "written again, whole. Keep the data folder out of sync clients during sessions."
            )
