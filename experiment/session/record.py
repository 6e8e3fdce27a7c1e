"""The stored format: the manifest, a trial's row, and an event."""

import csv
import datetime
import io
import sys
from collections.abc import Iterable
from functools import cache, cached_property
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, create_model, field_serializer, field_validator

from experiment.formats import format_1
from experiment.formats.additions import without_idle_additions
from experiment.protocol.blocks import Block, Phase
from experiment.protocol.cells import cell_named
from experiment.protocol.fields import Number, Section
from experiment.protocol.model import Protocol
from experiment.protocol.schedule import Draws
from experiment.protocol.texts import Texts, with_added_texts
from experiment.protocol.visits import GroupSource
from experiment.session.equipment import LabEquipment
from experiment.session.volume import Volume
from experiment.tasks.base import MAX_RATING_STEPS, Outcome, Response, Stimulus
from experiment.tasks.follow_up import FollowUp

FORMAT = 2
"""An addition leaves this as it is. It rises when an earlier release would misread the files."""

Cause = Literal["request", "sound_device", "disk", "staircase", "error"]
"""Why a sitting stopped."""


class _Stored(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, use_attribute_docstrings=True)


class Device(_Stored):
    name: str
    host_api: str
    rate_hz: int
    output: str | None = None
    """The sink and socket that it led to, where the system could move the sound."""

    @property
    def label(self) -> str:
        return f"'{self.name}'" + (f", leading to '{self.output}'," if self.output else "")


class Calibration(Section):
    device: str
    """The device that was measured. The calibration is used for no other."""
    output: str | None = None
    """What that device led to, where the system can move the sound. This must be the same too."""
    full_scale_db: Annotated[Number, Field(ge=40, le=150)]
    """dB SPL from a signal whose RMS is 1. It holds only while no knob is turned."""
    date: datetime.date
    headphones: str
    meter: str
    readings_db: tuple[Number, ...] = ()
    """What the meter showed for the test noise, and for the same 10 and 20 dB lower."""
    right_full_scale_db: Annotated[Number, Field(ge=40, le=150)] | None = None
    """The right ear's, after calibrate --each-ear. The values above are then the left's."""
    right_readings_db: tuple[Number, ...] = ()
    volume: Volume | None = None
    """The system's volume during the readings. Nothing plays at any other."""

    def is_of(self, device: str, output: str | None) -> bool:
        """Return whether this measured the same headphones' socket, under any of its names."""
        if output and self.output:
            return output == self.output
        return device.strip() == self.device.strip()


class TrialRecord(_Stored):
    """One row of `trials.csv`. The docstrings describe the columns in exports."""

    participant: str
    """The participant's ID."""
    session: int
    """The number of this participant's session."""
    block: int
    """The block, counted from 1 through the session, practice and staircase included."""
    trial: int
    """The trial, counted from 1 through the session."""
    phase: Phase
    """The kind of trial. Only main trials are scored."""
    task: str
    """What was asked, such as yes_no, rating, confidence or two_interval."""
    condition: str
    """The protocol's condition, or practice, staircase or two-interval."""
    stimulus: Stimulus
    """The source of the sound; on a two-interval trial, of the first."""
    level_db: float | None = None
    """The level played, as RMS over 150 ms or over a shorter tone; on a two-interval trial, the
    first. Empty: silence."""
    level2_db: float | None = None
    """The level played in the second interval."""
    offset_db: float | None = None
    """The signal's level relative to the listener's threshold, where a staircase found one."""
    key: str | None = None
    """The key pressed. Empty on a timeout."""
    response: Response | None = None
    """Whether the listener called the (first) sound the signal. Empty on a timeout, and in the
    middle of an odd rating scale."""
    rating: int | None = Field(default=None, ge=1, le=MAX_RATING_STEPS)
    """Confidence, upward from 1 (surely noise), whichever way the keys ran."""
    chosen_interval: int | None = None
    """The interval that the listener called the signal."""
    outcome: Outcome
    """The answer, scored against the source."""
    points: float
    """Points added to the score; 0 outside the main phase."""
    onset_s: float
    """The (first) sound's onset, since this sitting began."""
    onset2_s: float | None = None
    """The second sound's onset, since this sitting began."""
    rt_s: float | None = None
    """The key's time, from onset_s."""
    early_presses: int
    """Answer keys pressed before the (last) sound began. They never answer the trial."""
    underruns: int
    """Gaps in the sound during the trial. A device that failed counts as one."""
    sitting: int
    """1, and one more after each resume."""
    listener: Literal["human", "simulated"]
    """Who answered."""
    device_fault: str | None = None
    """The response box, trigger box or LSL recorder that was away during the trial, if any."""

    @property
    def signal_db(self) -> float | None:
        """The signal's level, in whichever interval it came."""
        return self.level_db if self.stimulus == "signal" else self.level2_db

    def cells(self, columns: Iterable[str]) -> list[Any]:
        return [getattr(self, name, None) for name in columns]


def row_type_of(protocol: Protocol) -> type[TrialRecord]:
    """`TrialRecord`, with the columns of the follow-ups that the protocol's tasks ask."""
    return _with_follow_ups(tuple(each for task in protocol.tasks for each in task.follow_ups))


@cache
def _with_follow_ups(follow_ups: tuple[FollowUp, ...]) -> type[TrialRecord]:
    fields: dict[str, Any] = {}
    for each in follow_ups:
        if taken := TrialRecord.model_fields.keys() & each.columns:
            raise ValueError(f"A follow-up would overwrite the column {min(taken)}. Rename it.")
        value, key, rt_s = each.columns
        fields[value] = int | None, Field(None, description=f"After the answer: {each.meaning}.")
        fields[key] = str | None, Field(None, description=f"The key pressed for {value}.")
        fields[rt_s] = float | None, Field(None, description="That key's time, from its question.")
    return create_model("TrialRecord", __base__=TrialRecord, **fields) if fields else TrialRecord


def in_log_order(columns: Iterable[str]) -> tuple[str, ...]:
    """`listener` is last. It is never empty and no value begins another, so a cut row shows."""
    return tuple(sorted(columns, key=lambda name: name == "listener"))


def log_columns(row_type: type[TrialRecord], has_equipment: bool = False) -> tuple[str, ...]:
    return in_log_order(e for e in row_type.model_fields if has_equipment or e != "device_fault")


COLUMNS = log_columns(TrialRecord)


class Manifest(_Stored):
    """`session.json`, written once before the first screen."""

    format: int = FORMAT
    participant: str
    session: int
    started: str
    """ISO 8601, with the offset from UTC."""
    pilot: bool = False
    simulated: bool
    true_parameters: dict[str, Any] | None = None
    """The simulated listener's."""
    cell: str
    replaces: str | None = None
    """The excluded participant whose cell this one took."""
    seed: int
    planned_trials: int
    protocol: Protocol
    protocol_hash: str
    recordings: dict[str, str] = Field(default_factory=dict)
    """The SHA-256 of each recording, by role."""
    device: Device | None = None
    calibration: Calibration | None = None
    """None: levels are nominal."""
    versions: dict[str, str]
    texts: dict[str, str]
    columns: tuple[str, ...] = format_1.COLUMNS
    """Those of its log, which a later release keeps to when it resumes the session."""
    schedule_hash: str | None = None
    schedule: tuple[Draws, ...] | None = None
    """One for each block. Format 1 has only the seed."""
    group: str | None = None
    group_source: GroupSource | None = None
    """How the person came to be in it."""
    visit: str | None = None
    consented: bool = False
    """Whether the person agreed to the protocol's consent pages, now or at an earlier session."""
    equipment: LabEquipment | None = None
    """Any markers, with their codes, and any response box."""
    in_browser: bool = False
    """Whether it was sat on the listener's own device, through twigsnap classroom."""
    staircase_skips_gaps: bool = False
    """Whether a staircase learns nothing from a trial whose sound had a gap."""

    @field_serializer("protocol")
    def _without_unused_additions(self, protocol: Protocol) -> Any:
        return without_idle_additions(protocol)

    @property
    def plan(self) -> Protocol:
        """The protocol, with only this visit's conditions."""
        return self.protocol.at_visit(self.visit)

    def steers_staircase(self, record: TrialRecord) -> bool:
        """Return whether the trial's answer counts toward the threshold."""
        is_spoilt = self.staircase_skips_gaps and record.underruns > 0
        return record.phase == "staircase" and record.outcome != "timeout" and not is_spoilt

    @property
    def is_practice(self) -> bool:
        return self.visit is not None and self.protocol.visit(self.visit).practice

    @property
    def blocks(self) -> tuple[Block, ...]:
        return cell_named(self.protocol, self.cell).blocks(self.plan)

    @property
    def signal_side(self) -> str:
        return cell_named(self.protocol, self.cell).signal_side

    @property
    def screen_texts(self) -> Texts:
        return with_added_texts(self.texts, self.protocol.story)

    @cached_property
    def row_type(self) -> type[TrialRecord]:
        return row_type_of(self.protocol)

    def __getstate__(self) -> dict[Any, Any]:
        """Without the cached values, which another process makes again."""
        stored = {name: getattr(self, name) for name in type(self).model_fields}
        return super().__getstate__() | {"__dict__": stored}


def lean_records(manifest: Manifest, rows: Iterable[Iterable[Any]]) -> tuple[TrialRecord, ...]:
    """From checked values, in the order of the fields.

    They share pydantic's set of given fields, their words, and the keys of their dictionaries, as
    the instances of a plain class do (PEP 412). Otherwise those are most of a study's memory.
    """
    row_type, records = manifest.row_type, []
    names = tuple(row_type.model_fields)
    state = dict.fromkeys(("__pydantic_extra__", "__pydantic_private__"))
    state["__pydantic_fields_set__"] = {*names}
    plain = type("Plain", (), {})()
    for name in names:
        setattr(plain, name, None)
    for values in rows:
        own = vars(plain).copy()
        for name, value in zip(names, values, strict=True):
            own[name] = sys.intern(value) if type(value) is str else value
        records.append(record := row_type.__new__(row_type))
        record.__setstate__(state | {"__dict__": own})
    return tuple(records)


class Event(_Stored):
    """One line of `events.jsonl`: whatever happened that was not a trial."""

    kind: str
    time: str
    sitting: int
    after_trial: int
    details: dict[str, Any] = Field(default_factory=dict)

    @field_validator("details")
    @classmethod
    def _with_plain_cause(cls, details: dict[str, Any]) -> dict[str, Any]:
        if isinstance(cause := details.get("cause"), str):
            return details | {"cause": format_1.plain_cause(cause)}
        return details


def csv_line(cells: Iterable[object]) -> bytes:
    line = io.StringIO()
    csv.writer(line, lineterminator="\n").writerow(
        f"{cell:.12g}" if isinstance(cell, float) else cell for cell in cells
    )
    return line.getvalue().encode()
