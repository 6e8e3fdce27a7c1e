"""The one check of a session's log against its manifest, its schedule and its events.

Resuming, analysis, export and `status` all go through it.
"""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

from experiment.errors import Message, Remedy, TwigsnapError
from experiment.formats.additions import is_addition
from experiment.protocol.cells import all_cells
from experiment.protocol.loading import protocol_hash
from experiment.protocol.schedule import Trial
from experiment.session.event_rules import event_problems, standing_events, unlogged_sittings
from experiment.session.layout import MANIFEST_NAME
from experiment.session.record import COLUMNS, Event, Manifest, TrialRecord
from experiment.session.row_rules import RowRules
from experiment.session.staircase_rules import found_threshold_db, staircase_problems
from experiment.session.stored_schedule import (
    is_surely_as_drawn,
    planned_schedule,
    schedule_problem,
)
from experiment.tasks.base import STIMULI

_RESTORE = "Undo any edit, or restore the session's files from a backup."
_RUN_AGAIN = Remedy(
    "new_session",
    "With no backup, run the person again with a new --session number, and any --visit; a copy of "
    "trials.csv in another folder can still be analysed, unchecked.",
)
_RESAVED = "If it was only re-saved or sorted, it cannot be resumed, but can be analysed as it is."


class DamagedSessionError(TwigsnapError):
    """A session's files contradict one another, so nothing may be made of them.

    Its kind is `damaged_session`. The `flaw` is a clause that says what is wrong. Its kind becomes
    the fact `cause`, beside its own facts. `advice` takes the place of the usual advice.
    """

    def __init__(
        self, file: Path, flaw: Message, advice: str | None = None, *, may_be_resaved: bool = False
    ) -> None:
        flaw = flaw if isinstance(flaw, Message) else Message("TODO", flaw)
        usual = f"{_RESAVED} {_RESTORE}" if may_be_resaved else _RESTORE
        super().__init__(
            "damaged_session",
            f"{file} cannot be trusted: {flaw}. {advice or usual}",
            *([] if advice else [_RUN_AGAIN]),
            cause=flaw.kind,
            file=file.name,
            may_be_resaved=may_be_resaved,
            **flaw.facts,
        )
        self.flaw = self.problem = flaw


def check_session(
    manifest: Manifest,
    records: Sequence[TrialRecord],
    events: Sequence[Event],
    origin: Path,
    *,
    to_resume: bool = True,
) -> tuple[Message, ...]:
    """Raises unless the three agree, and returns a sentence for whatever could not be checked.

    `origin` is the log. Where a session may be running, read its events before its log, or the
    log would seem to have lost the trials in between. A log that is only read (not `to_resume`)
    may have been rounded by a spreadsheet and, in format 1, drawn by an unlike NumPy.
    """
    if problem := _manifest_problem(manifest):
        raise DamagedSessionError(origin.with_name(MANIFEST_NAME), problem)
    planned = list(chain.from_iterable(planned_schedule(manifest)))
    if len(planned) != manifest.planned_trials:
        raise DamagedSessionError(
            origin.with_name(MANIFEST_NAME),
            Message(
                "planned_trials",
                f"planned_trials is {manifest.planned_trials}, but its protocol has {len(planned)}",
            ),
        )
    rules = RowRules(manifest, may_be_rounded=not to_resume)
    events = standing_events(events)
    if problem := next(_problems(rules, records, events, planned), None):
        raise DamagedSessionError(origin, problem, may_be_resaved=to_resume)
    caveats = []
    if problem := next(rules.draw_problems(records, planned), None):
        if is_surely_as_drawn(manifest) or _has_planned_order(records, planned):
            raise DamagedSessionError(origin, problem, may_be_resaved=to_resume)
        drawn_by = manifest.versions.get("numpy", "")
        cause = (
            f"Either the log was edited, or this NumPy draws another schedule than NumPy {drawn_by}"
            ", which ran the session. Use the computer that ran it, or install that version."
        )
        if to_resume:
            raise TwigsnapError(
                "schedule_unconfirmed", f"{origin} cannot be resumed here: {problem}. {cause}"
            )
        caveats.append(
            Message(
                "schedule_unconfirmed",
                f"The order and levels of its sounds could not be confirmed. {cause}",
            )
        )
    if unlogged_sittings(records, events) and len(records) < len(planned):
        caveats.append(
            Message(
                "events_missing",
                "Its events are missing, so trials lost from the end of its log would go "
                "unnoticed.",
            )
        )
    return tuple(caveats)


def _manifest_problem(manifest: Manifest) -> Message | None:
    if protocol_hash(manifest.protocol, manifest.recordings) != manifest.protocol_hash:
        return Message("settings_changed", "its settings are not those that the session ran with")
    if manifest.cell not in (cell.name for cell in all_cells(manifest.protocol)):
        return Message("unknown_cell", f"its protocol has no cell '{manifest.cell}'")
    for kind, name, names in (
        ("group", manifest.group, manifest.protocol.group_names),
        ("visit", manifest.visit, manifest.protocol.visit_names),
    ):
        if name not in (names or [None]):
            if name:
                return Message(f"unknown_{kind}", f"its protocol has no {kind} '{name}'")
            return Message(f"lost_{kind}", f"it has lost its {kind}")
    if manifest.seed < 0:
        return Message("negative_seed", "its seed is negative")
    follow_ups = (each for task in manifest.protocol.tasks for each in task.follow_ups)
    needed = [name for name in COLUMNS if not is_addition("column", [name])]
    if not {*needed, *chain.from_iterable(each.columns for each in follow_ups)} <= {
        *manifest.columns
    }:
        return Message("columns_incomplete", "its list of columns is incomplete")
    return schedule_problem(manifest)


def _problems(
    rules: RowRules,
    records: Sequence[TrialRecord],
    events: Sequence[Event],
    planned: Sequence[Trial],
) -> Iterator[Message]:
    """All that needs no random draw. Take the first only: each rule trusts those before it."""
    yield from _numbering_problems(records, len(planned))
    yield from rules.row_problems(records, planned)
    yield from event_problems(rules.manifest, records, events)
    yield from rules.time_problems(records)
    protocol = rules.manifest.protocol
    if 0 < protocol.levels.staircase_trials <= len(records):
        yield from staircase_problems(rules.manifest, records, events)
        threshold_db = found_threshold_db(rules.manifest, records, events)
        yield from rules.placement_problems(records, threshold_db)


def _has_planned_order(records: Sequence[TrialRecord], planned: Sequence[Trial]) -> bool:
    """Another stream would not, by chance, put a dozen of each stimulus in their places."""
    logged = [record.stimulus for record in records]
    drawn = [trial.intervals[0].stimulus for trial in planned[: len(records)]]
    return logged == drawn and min(map(logged.count, STIMULI)) >= 12


def _numbering_problems(records: Sequence[TrialRecord], planned_trials: int) -> Iterator[Message]:
    for number, record in enumerate(records, start=1):
        if not 1 <= record.trial <= planned_trials or number > planned_trials:
            yield Message(
                "extra_row",
                f"it has a row too many, numbered trial {record.trial}",
                trial=record.trial,
            )
        if record.trial != number:
            is_elsewhere = any(each.trial == number for each in records)
            fate = "out of order" if is_elsewhere else "missing"
            yield Message(
                "row_out_of_order" if is_elsewhere else "row_missing",
                f"it departs from its schedule at trial {number}, whose row is {fate}",
                trial=number,
            )
