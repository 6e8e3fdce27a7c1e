"""The stored format: the manifest, a trial's row, and an event."""

import csv
import io
from collections.abc import Iterable
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from experiment.booth.settings import Calibration
from experiment.protocol.designs import Stimulus
from experiment.protocol.model import Protocol
from experiment.protocol.schedule import Phase
from experiment.tasks.base import Outcome, Response

FORMAT = 1


class _Stored(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, use_attribute_docstrings=True)


class Device(_Stored):
    name: str
    host_api: str
    rate_hz: int
    output: str | None = None
    """The sink and socket that it led to, where PulseAudio stood in between."""

    @property
    def label(self) -> str:
        return f"'{self.name}'" + (f", leading to '{self.output}'," if self.output else "")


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
    """What was asked: yes_no, rating or two_interval."""
    condition: str
    """The protocol's condition, or practice, staircase or two-interval."""
    stimulus: Stimulus
    """The source of the sound; on a two-interval trial, of the first."""
    level_db: float | None = None
    """The level played, as RMS over 150 ms; on a two-interval trial, the first. Empty: silence."""
    level2_db: float | None = None
    """The level played in the second interval."""
    offset_db: float | None = None
    """The signal's level relative to the listener's threshold, where a staircase found one."""
    key: str | None = None
    """The key pressed. Empty on a timeout."""
    response: Response | None = None
    """Whether the listener called the (first) sound the signal. Empty on a timeout, and in the
    middle of an odd rating scale."""
    rating: int | None = Field(default=None, ge=1, le=9)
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
    # Last, never empty, and no value begins another: so a row cut short is always recognised.
    listener: Literal["human", "simulated"]
    """Who answered."""


COLUMNS = tuple(TrialRecord.model_fields)


class Event(_Stored):
    """One line of `events.jsonl`: whatever happened that was not a trial."""

    kind: str
    time: str
    sitting: int
    after_trial: int
    details: dict[str, Any] = Field(default_factory=dict)


def csv_line(cells: Iterable[object]) -> bytes:
    line = io.StringIO()
    csv.writer(line, lineterminator="\n").writerow(
        f"{cell:.12g}" if isinstance(cell, float) else cell for cell in cells
    )
    return line.getvalue().encode()
