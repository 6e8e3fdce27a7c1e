"""One table -> its trials, and what to tell the user of how it was read."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from analysis.importers.confidence_database import database_flags
from analysis.importers.count_tables import count_rows
from analysis.importers.doubts.people import require_one_person
from analysis.importers.doubts.pooling import spare_cells
from analysis.importers.doubts.ratings import answer_columns, require_true_ratings
from analysis.importers.doubts.tally import require_no_tally
from analysis.importers.file_names import bids_person, person_of
from analysis.importers.flags import Columns, FlagsNeededError, ask_for, offer
from analysis.importers.lone_log import is_lone_log, keep_scored_trials
from analysis.importers.names import hints_at
from analysis.importers.own_trials import (
    is_own_trial_table,
    is_simulated,
    logged_columns,
    own_trial_rows,
)
from analysis.importers.people import person_values
from analysis.importers.reader import TableReader
from analysis.importers.tidy import with_columns
from analysis.importers.trials import has_trial_columns, one_row_each, trial_rows
from analysis.io.text_table import TextTable
from experiment.errors import Message, TwigsnapError


@dataclass(frozen=True)
class Source:
    table: TextTable
    given: Path | pd.DataFrame
    outside_columns: dict[str, str]


@dataclass(frozen=True)
class TableTrials:
    trials: pd.DataFrame
    people: pd.DataFrame
    within: tuple[str, ...]
    left_out: dict[str, int]
    notes: list[Message]
    spare: pd.DataFrame
    """For each row of `trials`, the cells of unused columns that may set its trials apart."""
    parts: dict[str, str] | None
    """The columns of answers, ratings or scores that may be doubted. None in twigsnap's files."""
    step_names: dict[str, dict[float, str]]
    unmatched: set[tuple[str, str]]
    unused: list[str]
    simulated: bool | None
    is_own: bool
    """Whether it is twigsnap's own trial table."""
    likely_ids: dict[str, str] | None
    """Where the file's name is the only ID: the columns that hold one value and may be another."""


def read_one(source: Source, flags: Columns) -> TableTrials:
    table, path = source.table, source.given if isinstance(source.given, Path) else None
    flags, is_own, simulated = database_flags(table, flags), is_own_trial_table(table), None
    reader = TableReader(table, flags, person_of(path) if path else "table", source.outside_columns)
    if table.frame.empty:
        raise TwigsnapError("no_rows", f"{table.origin} has no rows under its header.")
    # An unused formula does no harm, unless it would have named the people or a base rate.
    hinted = (e for e in reader.spare() if hints_at(e, "participant") or hints_at(e, "bias"))
    reader.table.require_computed(*hinted)
    is_named = bool(reader.find("participant") or flags.pool_people or (path and bids_person(path)))
    spare = parts = None
    if is_lone_log(table):
        simulated = keep_scored_trials(reader)
        trials = with_columns(trial_rows(reader), logged_columns(reader))
    elif is_own:
        simulated, trials = is_simulated(source.given), own_trial_rows(reader)
    else:
        trials = _other_peoples_rows(reader, is_named)
        spare, parts = spare_cells(reader, trials), answer_columns(reader)
    if not trials["count"].sum():
        raise reader.no_trials()
    if flags.two_interval:
        trials = _as_two_interval(trials, reader)
    people, within = person_values(reader), tuple(reader.flagged("within"))
    if not is_own and (visit := reader.unflagged("visit")) and table.frame[visit].nunique() > 1:
        reader.note(
            "visits_pooled", "Visits are pooled.", offer("To keep them apart", within="visit")
        )
    if path and bids_person(path) and not reader.find("participant"):
        reader.note(
            "people_from_file_names", "Each participant is named in the BIDS name of the file."
        )
    elif not flags.pool_people and (trials["participant"] == reader.person).all():
        reader.note(
            "table_is_one_person", "No column names the participant, so a table is one person."
        )
    return TableTrials(
        trials=trials,
        people=people,
        within=within,
        left_out=dict(+reader.left_out),
        notes=reader.notes,
        spare=pd.DataFrame(index=trials.index) if spare is None else spare,
        parts=parts,
        step_names=reader.step_names,
        unmatched=reader.unmatched,
        unused=reader.unused(),
        simulated=simulated,
        is_own=is_own,
        likely_ids=None if is_named else _likely_ids(reader),
    )


def _other_peoples_rows(reader: TableReader, is_named: bool) -> pd.DataFrame:
    is_per_trial = reader.flags.stimulus or has_trial_columns(reader)
    if (counted := count_rows(reader, bool(is_per_trial))) is not None:
        return counted
    trials = trial_rows(reader)
    if trials["count"].any():
        require_no_tally(reader, trials)
        if not is_named:
            require_one_person(reader, trials)
        require_true_ratings(reader, trials)
    return one_row_each(trials, reader.table.origin)


def _as_two_interval(trials: pd.DataFrame, reader: TableReader) -> pd.DataFrame:
    if trials["said_yes"].isna().all():
        raise TwigsnapError(
            "answers_needed",
            f"{reader.table.origin}: a two-interval table needs the interval that was chosen.",
            offer("To name it", "response", "correct"),
        )
    if reader.flags.level:
        raise FlagsNeededError(
            "levels_of_pairs",
            "In a two-interval table, levels are analysed as a factor within people.",
            ask_for("Give them instead", "within", replaces="level"),
        )
    reader.note(
        "two_interval",
        "Each trial is a choice between two intervals. “Signal” and “yes” only name one of them, "
        "and c is the bias against it.",
    )
    return trials.assign(intervals=2, task=pd.array(["two_interval"] * len(trials), "string"))


def _likely_ids(reader: TableReader) -> dict[str, str]:
    names = (name for name in reader.spare() if hints_at(name, "participant"))
    values = {name: reader.labels(name).dropna().unique() for name in names}
    return {name: own[0] for name, own in values.items() if len(own) == 1}
