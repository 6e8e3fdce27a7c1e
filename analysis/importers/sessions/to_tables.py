"""Sessions -> the trial table and the participant table."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from analysis.importers.sessions.answers import answers_by_person, summed_columns
from analysis.importers.sessions.level_scales import sitting_scales
from analysis.importers.sessions.loading import Session, session_people
from analysis.importers.sessions.presentations import presentations, repeats_conditions
from analysis.importers.tidy import (
    FACTOR_PREFIX,
    SPOILT,
    ParticipantRow,
    ProtocolSummary,
    StudyData,
    tidy_frame,
)
from experiment.protocol.forms import Value
from experiment.protocol.pooling import analysis_rules, noticeable_settings, stored_pooling_key
from experiment.session.event_rules import FOCUS, lost_devices
from experiment.session.judgements import undone_exclusions
from experiment.tasks import TASKS

_AT_ONCE = 50  # Sessions in one frame. A frame for each is slow, and one for all needs more memory.


def study_data(sessions: Sequence[Session]) -> StudyData:
    """The participant table has a row for each session, in their order."""
    scales = sitting_scales(sessions)
    trials = [
        _trials(sessions[at : at + _AT_ONCE], at, scales)
        for at in range(0, len(sessions), _AT_ONCE)
    ]
    answers, summed = answers_by_person(sessions), summed_columns(sessions)
    whose = zip(sessions, session_people(sessions), strict=True)
    table = pd.concat(trials, ignore_index=True)
    spoilt = int((table["phase"] == SPOILT).sum())
    return StudyData(
        table,
        tuple(_participant_row(session, answers[who], summed) for session, who in whose),
        any(session.manifest.simulated for session in sessions),
        left_out={"a gap in the sound": spoilt} if spoilt else {},
    )


def _trials(
    sessions: Sequence[Session], first_row: int, scales: Sequence[Mapping[int, str]]
) -> pd.DataFrame:
    own = [_columns(each, row, scales[row]) for row, each in enumerate(sessions, first_row)]
    return tidy_frame(
        **{
            name: np.concatenate(
                [
                    np.broadcast_to(columns.get(name, None), len(session.records))  # type: ignore[arg-type]
                    for columns, session in zip(own, sessions, strict=True)
                ]
            )
            for name in dict.fromkeys(name for columns in own for name in columns)
        }
    )


def _columns(session: Session, participant_row: int, scales: Mapping[int, str]) -> dict[str, Any]:
    """Each is one value, or one for each trial."""
    blocks, fields = session.blocks, session.manifest.row_type.model_fields
    log = dict(
        zip(fields, zip(*(vars(e).values() for e in session.records), strict=True), strict=False)
    )

    def logged(name: str, kind: type = object) -> np.ndarray:
        return np.array(log.get(name) or [None] * len(session.records), kind)

    def by_trial(of_blocks: list[Any]) -> np.ndarray:
        return np.asarray(np.array(of_blocks, dtype=object)[block - 1])

    block, outcome, rt_s = logged("block", int), logged("outcome"), logged("rt_s", float)
    names = dict.fromkeys(name for each in blocks for name in each.factors)
    factors = {name: by_trial([each.factors.get(name) for each in blocks]) for name in names}
    condition = factors.pop("condition")
    placed = {"group": session.group, "visit": session.manifest.visit}
    sounds = {name: e.sounds for name, e in presentations(session.manifest.protocol).items()}
    if any(sounds.values()):
        factors["sounds"] = by_trial([sounds.get(e.factors.get("condition", "")) for e in blocks])
    timed_out, phase, has_gap = (
        outcome == "timeout",
        logged("phase"),
        logged("underruns", float) > 0,
    )
    return {
        "participant_row": participant_row,
        "participant": np.array(session.manifest.participant, object),
        "session": session.manifest.session,
        "block": block,
        "trial": logged("trial", int),
        "position": np.arange(1, len(block) + 1) - np.searchsorted(block, block),
        "phase": np.where(has_gap & (phase == "main"), SPOILT, phase),
        "task": by_trial([each.task for each in blocks]),
        "intervals": by_trial([TASKS[each.task].intervals for each in blocks]),
        "condition": condition,
        "is_signal": logged("stimulus") == "signal",
        "timed_out": timed_out,
        "key": logged("key"),
        # Dropping an odd scale's middle would inflate d'. As "not yes", it gives a true ROC point.
        "said_yes": np.where(timed_out, np.nan, logged("response") == "yes"),
        "is_unsure": outcome == "unsure",
        "rating": logged("rating", float),
        "confidence": logged("confidence", float),
        "level": logged("level_db", float),
        "second_level": logged("level2_db", float),
        "level_scale": np.array([scales[each] for each in logged("sitting")], object),
        "offset_db": logged("offset_db", float),
        "rt_s": rt_s,
        "decision_s": rt_s - np.nan_to_num(logged("onset2_s", float) - logged("onset_s", float)),
        "points": logged("points", float),
        "audio_fault": has_gap,
        **{FACTOR_PREFIX + n: np.array(at, object) for n, at in placed.items() if at is not None},
        **{FACTOR_PREFIX + name: values for name, values in factors.items()},
    }


def _participant_row(
    session: Session, answers: dict[str, Value], summed: frozenset[str]
) -> ParticipantRow:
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
        staircase_failure=session.staircase_failure,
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
        has_notes=any(experimenter_notes(session)),
        summed_items=summed,
        confidence_scale=tuple(range(1, stored.protocol.confidence_points + 1)),
        in_browser=stored.in_browser,
    )


def _protocol_summary(session: Session) -> ProtocolSummary:
    stored = session.manifest
    protocol, sounds = stored.protocol, stored.protocol.sounds
    return ProtocolSummary(
        hash=stored.protocol_hash,
        pooling_key=stored_pooling_key(stored),
        settings=noticeable_settings(protocol, stored.recordings),
        analysis_rules=analysis_rules(protocol),
        scored_trials=sum(block.scored_trials for block in session.blocks),
        has_two_interval_block=any(
            block.scored_trials and TASKS[block.task].intervals == 2 for block in session.blocks
        ),
        groups_and_visits=protocol.group_names + protocol.visit_names,
        has_one_sound=sounds.signal == sounds.noise,
        has_fixed_levels_in_quiet=any(
            each.design == "detection"
            and each.detection.fixed_db
            and each.sounds.masker == "absent"
            for each in protocol.variants[1:]
        ),
        exclusions=protocol.exclusions,
        equivalence_margin=protocol.equivalence_margin,
    )


def experimenter_notes(session: Session) -> Iterator[str]:
    """Yield the notes and the reasons of undone exclusions, which are for the lab's eyes only."""
    for each in session.judgements:
        if each.kind == "note":
            which = f" on session {each.session}" if each.session else ""
            yield f"The experimenter's note{which}: “{each.text}”"
    if undone := undone_exclusions(session.judgements):
        yield f"The experimenter made an exclusion, and undid it: “{'”, “'.join(undone)}”"


def _event_notes(session: Session) -> Iterator[str]:
    if session.manifest.in_browser:
        yield "Sat in a browser, uncalibrated."
    if (sittings := sum(event.kind == "sitting" for event in session.events)) > 1:
        yield f"Resumed: it took {sittings} sittings."
    for device, count in session.device_faults.items():
        yield f"Trials marked as without the {device}: {count}."
    for event in session.events:
        if event.kind == "paused" and event.details["during"] == "trial":
            yield f"Trial {event.after_trial + 1} was interrupted, and started again."
        if event.kind == "override":
            yield f"The {session.overrider} overrode the {event.details['check']} check."
        elif event.kind == "stopped" and event.details["cause"] == "sound_device":
            what = "The sound failed, or its output or volume changed,"
            yield f"{what} after trial {event.after_trial}."
        elif event.kind == "paused" and event.details["during"] == "audio_faults":
            yield f"It paused after trial {event.after_trial}, for gaps in the sound."
        elif lost := lost_devices(event):
            yield f"It paused after trial {event.after_trial}, on losing the {lost}."
        elif event.kind == "paused" and FOCUS in event.details.get("by", ()):
            yield f"It paused after trial {event.after_trial}: another window took the keyboard."
        elif event.kind == "observer_failed":
            yield f"A live display or marker stream failed after trial {event.after_trial}."
        elif event.kind == "log_restored":
            yield (
                f"Another program changed its files by trial {event.after_trial}, and they were "
                "written again, whole. Keep the data folder out of sync clients during sessions."
            )
