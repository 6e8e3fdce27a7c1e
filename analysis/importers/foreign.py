"""Other people's trial tables and count tables -> the tidy table."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from analysis.data.rows import read_bytes
from analysis.data.text_table import frame_cells, read_cells
from analysis.data.tidy import TrialTable
from analysis.importers.coding import Spellings, listed
from analysis.importers.columns import Columns, Reading
from analysis.importers.counts import OUTCOMES, outcome_counts, rating_counts
from analysis.importers.lone_log import is_lone_log, keep_scored_trials
from analysis.importers.ratings import from_one
from analysis.importers.trials import trial_rows
from analysis.printable import printable
from experiment.errors import TwigsnapError

__all__ = ["Columns", "read_table", "read_tables"]

_NO_FLAGS = Columns()


def read_table(source: Path | pd.DataFrame, columns: Columns = _NO_FLAGS) -> TrialTable:
    table = _read_one(source, columns)
    return replace(table, trials=from_one(table.trials))


def read_tables(paths: Sequence[Path], columns: Columns = _NO_FLAGS) -> TrialTable:
    tables: list[TrialTable] = []
    files: dict[str, list[Path]] = {}
    seen: dict[bytes, Path] = {}
    spellings = {role: Spellings() for role in ("participant", "condition")}
    for path in dict.fromkeys(paths):
        twin = seen.setdefault(read_bytes(path), path)
        if twin != path:
            if twin.samefile(path):
                continue
            raise TwigsnapError(f"{path} is a copy of {twin}. Give only one of them.")
        table = _read_one(path, columns)
        names = {role: known.unify(table.trials[role]) for role, known in spellings.items()}
        tables.append(replace(table, trials=table.trials.assign(**names)))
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
    trials = from_one(pd.concat([table.trials for table in tables], ignore_index=True))
    simulated = kinds.pop() if len(kinds) == 1 else None
    return TrialTable(trials, dict(left_out), tuple(dict.fromkeys(notes)), simulated)


def _person_of(path: Path) -> str:
    """pandas refuses a name that is not valid Unicode, as when a Windows zip is opened on Linux."""
    return printable(path.stem)


def _read_one(source: Path | pd.DataFrame, columns: Columns) -> TrialTable:
    if isinstance(source, pd.DataFrame):
        cells, person = frame_cells(source), "table"
    else:
        cells = read_cells(source, expected=columns.likely_names, sheet=columns.sheet)
        person = _person_of(source)
    if cells.frame.empty:
        raise TwigsnapError(f"{cells.origin} has no rows under its header.")
    reading = Reading(cells, columns)
    simulated = keep_scored_trials(reading) if is_lone_log(cells) else None
    is_per_trial = reading.find("stimulus") is not None
    if not is_per_trial and all(map(reading.find, OUTCOMES)):
        trials = outcome_counts(reading, person)
    elif not is_per_trial and all(map(reading.find, ("rating", "noise", "signal"))):
        trials = rating_counts(reading, person)
    else:
        trials = trial_rows(reading, person)
    if not trials["count"].sum():
        reasons = "; ".join(f"{count} {why}" for why, count in (+reading.left_out).items())
        raise TwigsnapError(f"{cells.origin} holds no trials. Rows left out: {reasons or 'none'}.")
    return TrialTable(trials, dict(+reading.left_out), tuple(reading.notes), simulated)
