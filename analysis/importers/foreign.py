"""Other people's trial tables and count tables -> the trial and participant tables."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from analysis.data.rows import read_bytes
from analysis.data.text_table import as_text_table, read_text_table
from analysis.data.tidy import FACTOR_PREFIX, StudyData, with_columns
from analysis.importers.coding import Spellings, listed
from analysis.importers.columns import Columns, TableReader
from analysis.importers.count_tables import OUTCOMES, outcome_rows, rating_rows
from analysis.importers.follow_ups import rated_by_confidence, require_flags_used
from analysis.importers.lone_log import is_lone_log, keep_scored_trials
from analysis.importers.own_trials import (
    is_own_trial_table,
    is_simulated,
    logged_columns,
    own_trial_rows,
)
from analysis.importers.people import PLAIN_GROUP, describe_people, participant_rows, person_values
from analysis.importers.ratings import from_one
from analysis.importers.trials import trial_rows
from analysis.printable import printable
from experiment.errors import TwigsnapError

__all__ = ["Columns", "read_table", "read_tables"]

MAX_CONDITIONS, MAX_PEOPLE = 50, 10_000
_NO_FLAGS = Columns()


@dataclass(frozen=True)
class _FileTrials:
    trials: pd.DataFrame
    left_out: dict[str, int]
    notes: tuple[str, ...]
    simulated: bool | None
    is_own: bool
    """Whether it is twigsnap's own trial table."""
    people: pd.DataFrame
    within: tuple[str, ...]


def read_table(source: Path | pd.DataFrame, columns: Columns = _NO_FLAGS) -> StudyData:
    return _study_data(_read_one(source, columns), columns)


def read_tables(paths: Sequence[Path], columns: Columns = _NO_FLAGS) -> StudyData:
    tables: list[_FileTrials] = []
    files: dict[str, list[Path]] = {}
    seen: dict[bytes, Path] = {}
    spellings: dict[str, Spellings] = defaultdict(Spellings)
    for path in dict.fromkeys(paths):
        twin = seen.setdefault(read_bytes(path), path)
        if twin != path:
            if twin.samefile(path):
                continue
            raise TwigsnapError(f"{path} is a copy of {twin}. Give only one of them.")
        table = _read_one(path, columns)
        trials, people = (_unified(each, spellings) for each in (table.trials, table.people))
        tables.append(replace(table, trials=trials, people=people))
        for person in tables[-1].trials["participant"].unique():
            files.setdefault(person, []).append(path)
    notes = [note for table in tables for note in table.notes]
    for person, found in files.items():
        if sum(_person_of(path) == person for path in found) > 1:
            raise TwigsnapError(
                f"{listed(map(str, found))} share a name, and would count as one person. Rename "
                "them, or give --participant."
            )
        if len(found) > 1:
            notes.append(f"{person} is in {len(found)} files, whose trials are pooled.")
    kinds = {table.simulated for table in tables}
    if True in kinds and len(kinds) > 1:
        raise TwigsnapError("Some of these tables are simulated and some not. Give them apart.")
    left_out = sum((Counter(table.left_out) for table in tables), Counter())
    trials = pd.concat([table.trials for table in tables], ignore_index=True)
    simulated = kinds.pop() if len(kinds) == 1 else None
    is_own, notes = all(table.is_own for table in tables), list(dict.fromkeys(notes))
    people, within = pd.concat([table.people for table in tables]), tables[0].within
    joined = _FileTrials(trials, dict(left_out), tuple(notes), simulated, is_own, people, within)
    return _study_data(joined, columns)


def _unified(table: pd.DataFrame, spellings: dict[str, Spellings]) -> pd.DataFrame:
    """Each file may spell a name in its own way."""
    roles = ("participant", "condition", PLAIN_GROUP)
    names = (e for e in table.columns if e in roles or e.startswith(FACTOR_PREFIX))
    return table.assign(**{e: spellings[e].unify(table[e].dropna()) for e in names})


def _study_data(read: _FileTrials, columns: Columns) -> StudyData:
    trials = from_one(read.trials)
    if columns.confidence and not read.is_own:
        trials = rated_by_confidence(trials)
    require_flags_used(trials, columns)
    for role, limit in (("condition", MAX_CONDITIONS), ("participant", MAX_PEOPLE)):
        if (count := trials[role].nunique()) > limit:
            raise TwigsnapError(
                f"The data have {count:,} {role}s, and the limit is {limit:,}. Check that "
                f"--{role} names the right column, or choose rows with --where."
            )
    notes = list(read.notes)
    people = describe_people(read.people, notes, read.is_own)
    participants, rows = participant_rows(trials, people, read.within, read.is_own)
    groups = {
        name: trials["participant"].map(people[name]).astype("string")
        for name in people.columns
        if name.startswith(FACTOR_PREFIX)
    }
    trials = trials.assign(participant_row=rows, **groups)
    return StudyData(trials, participants, read.simulated, read.left_out, tuple(notes))


def _person_of(path: Path) -> str:
    """pandas refuses a name that is not valid Unicode, as when a Windows zip is opened on Linux."""
    return printable(path.stem)


def _read_one(source: Path | pd.DataFrame, columns: Columns) -> _FileTrials:
    if isinstance(source, pd.DataFrame):
        table, person = as_text_table(source), "table"
    else:
        table = read_text_table(source, expected=columns.likely_names, sheet=columns.sheet)
        person = _person_of(source)
    if table.frame.empty:
        raise TwigsnapError(f"{table.origin} has no rows under its header.")
    reader, simulated = TableReader(table, columns), None
    if is_lone_log(table):
        simulated = keep_scored_trials(reader)
        trials = _rows_of_any_kind(reader, person)
        trials = with_columns(trials, logged_columns(reader))
    elif is_own_trial_table(table):
        simulated, trials = is_simulated(source), own_trial_rows(reader, person)
    else:
        trials = _rows_of_any_kind(reader, person)
    if not trials["count"].sum():
        reasons = "; ".join(f"{count} {why}" for why, count in (+reader.left_out).items())
        raise TwigsnapError(f"{table.origin} holds no trials. Rows left out: {reasons or 'none'}.")
    left_out, is_own = dict(+reader.left_out), is_own_trial_table(table)
    people, within = person_values(reader, person), tuple(reader.flagged("within"))
    if not is_own and (visit := reader.unflagged("visit")) and table.frame[visit].nunique() > 1:
        reader.notes.append("Visits are pooled. To keep them apart, give --within visit.")
    notes = tuple(dict.fromkeys(reader.notes))
    return _FileTrials(trials, left_out, notes, simulated, is_own, people, within)


def _rows_of_any_kind(reader: TableReader, person: str) -> pd.DataFrame:
    is_per_trial = reader.find("stimulus") is not None
    if not is_per_trial and all(map(reader.find, OUTCOMES)):
        return outcome_rows(reader, person)
    if not is_per_trial and all(map(reader.find, ("rating", "noise", "signal"))):
        return rating_rows(reader, person)
    return trial_rows(reader, person)
