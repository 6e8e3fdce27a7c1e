"""Sessions -> the trial table and the participant table."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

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
    Presentation,
    ProtocolSummary,
    StudyData,
    tidy_frame,
)
from experiment.protocol.forms import Value
from experiment.protocol.model import Protocol
from experiment.protocol.pooling import analysis_rules, noticeable_settings, stored_pooling_key
from experiment.session.events import FOCUS, lost_devices
from experiment.session.judgements import undone_exclusions
from experiment.session.record import Manifest, once_per_protocol
from experiment.tasks import TASKS

_AT_ONCE = 50  # Sessions in one frame. A frame for each is slow, and one for all needs more memory.


class _ProtocolFacts(NamedTuple):
    """What is slow to work out, and the same for every session of a protocol."""

    settings: Mapping[str, Any]
    analysis_rules: Mapping[str, Any]
    presentations: Mapping[str, Presentation]
    repeats_conditions: bool


def _facts_of(manifest: Manifest) -> _ProtocolFacts:
    return _protocol_facts(manifest.protocol, tuple(manifest.recordings.items()))


@once_per_protocol
def _protocol_facts(protocol: Protocol, recordings: Iterable[tuple[str, str]]) -> _ProtocolFacts:
    return _ProtocolFacts(
        noticeable_settings(protocol, dict(recordings)),
        analysis_rules(protocol),
        presentations(protocol),
        repeats_conditions(protocol),
    )


def study_data(sessions: Sequence[Session]) -> StudyData:
    """Return the two tables. The participant table has a row for each session, in their order."""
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
    """Return the rows of the trial table for some sessions, the first of which is `first_row`."""
    by_session = [
        _columns(session, row, scales[row]) for row, session in enumerate(sessions, first_row)
    ]
    lengths = [len(session.records) for session in sessions]

    def joined(name: str) -> np.ndarray:
        pieces = (np.asarray(columns.get(name)) for columns in by_session)
        return np.concatenate([*map(np.broadcast_to, pieces, lengths)])

    names = dict.fromkeys(name for columns in by_session for name in columns)
    return tidy_frame(**{name: joined(name) for name in names})


def _columns(session: Session, participant_row: int, scales: Mapping[int, str]) -> dict[str, Any]:
    """Return a session's columns of the trial table. Each is one value, or one for each trial."""
    blocks, facts = session.blocks, _facts_of(session.manifest)

    def logged(name: str, kind: type = object) -> np.ndarray:
        return np.array(session.records.column(name), kind)

    def by_trial(of_blocks: list[Any]) -> np.ndarray:
        return np.asarray(np.array(of_blocks, dtype=object)[block_numbers - 1])

    block_numbers, outcome, rt_s = logged("block", int), logged("outcome"), logged("rt_s", float)
    names = dict.fromkeys(name for block in blocks for name in block.factors)
    factors = {name: by_trial([block.factors.get(name) for block in blocks]) for name in names}
    condition = factors.pop("condition")
    placed = {"group": session.group, "visit": session.manifest.visit}
    sounds = {name: presented.sounds for name, presented in facts.presentations.items()}
    if any(sounds.values()):
        factors["sounds"] = by_trial(
            [sounds.get(block.factors.get("condition", "")) for block in blocks]
        )
    timed_out, has_gap = outcome == "timeout", logged("underruns", float) > 0
    phase, block_starts = logged("phase"), np.searchsorted(block_numbers, block_numbers)
    return {
        "participant_row": participant_row,
        "participant": np.array(session.manifest.participant, object),
        "session": session.manifest.session,
        "block": block_numbers,
        "trial": logged("trial", int),
        "position": np.arange(1, len(block_numbers) + 1) - block_starts,
        "phase": np.where(has_gap & (phase == "main"), SPOILT, phase),
        "task": by_trial([block.task for block in blocks]),
        "intervals": by_trial([TASKS[block.task].intervals for block in blocks]),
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
        "level_scale": np.array([*map(scales.get, session.records.column("sitting"))], object),
        "offset_db": logged("offset_db", float),
        "rt_s": rt_s,
        "decision_s": rt_s - np.nan_to_num(logged("onset2_s", float) - logged("onset_s", float)),
        "points": logged("points", float),
        "audio_fault": has_gap,
        **{
            FACTOR_PREFIX + name: np.array(at, object)
            for name, at in placed.items()
            if at is not None
        },
        **{FACTOR_PREFIX + name: values for name, values in factors.items()},
    }


def _participant_row(
    session: Session, answers: dict[str, Value], summed: frozenset[str]
) -> ParticipantRow:
    stored, facts = session.manifest, _facts_of(session.manifest)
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
        presentations=facts.presentations,
        group=session.group,
        visit=stored.visit,
        repeats_conditions=facts.repeats_conditions,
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
    protocol, sounds, facts = stored.protocol, stored.protocol.sounds, _facts_of(stored)
    return ProtocolSummary(
        hash=stored.protocol_hash,
        pooling_key=stored_pooling_key(stored),
        settings=facts.settings,
        analysis_rules=facts.analysis_rules,
        scored_trials=sum(block.scored_trials for block in session.blocks),
        has_two_interval_block=any(block.is_pairs for block in session.blocks),
        groups_and_visits=protocol.group_names + protocol.visit_names,
        has_one_sound=sounds.signal == sounds.noise,
        has_fixed_levels_in_quiet=any(
            variant.design == "detection"
            and variant.detection.fixed_db
            and variant.sounds.masker == "absent"
            for variant in protocol.variants[1:]
        ),
        exclusions=protocol.exclusions,
        equivalence_margin=protocol.equivalence_margin,
    )


def experimenter_notes(session: Session) -> Iterator[str]:
    """Yield the notes and the reasons of undone exclusions, which are for the lab's eyes only."""
    for judgement in session.judgements:
        if judgement.kind == "note":
            which = f" on session {judgement.session}" if judgement.session else ""
            yield f"The experimenter's note{which}: “{judgement.text}”"
    if undone := undone_exclusions(session.judgements):
        yield f"The experimenter made an exclusion, and undid it: “{'”, “'.join(undone)}”"


def _event_notes(session: Session) -> Iterator[str]:
    """Yield a sentence for each thing that happened besides the trials."""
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
