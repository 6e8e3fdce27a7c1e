"""A `trials.csv` that has been parted from its `session.json`, and is read as a trial table."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from analysis.data.sessions import checked_session
from analysis.data.text_table import Cells, read_cells
from analysis.importers.columns import Reading
from experiment.errors import TwigsnapError
from experiment.session.layout import SessionFolder
from experiment.session.reader import read_events, read_manifest
from experiment.session.record import COLUMNS

_TRIAL_COLUMNS = ("participant", "session", "trial")
_TELLING_COLUMNS = (
    *_TRIAL_COLUMNS,
    "phase",
    "task",
    "level2_db",
    "outcome",
    "response",
    "listener",
)


def is_lone_log(cells: Cells) -> bool:
    return all(map(cells.column, _TELLING_COLUMNS))


def keep_scored_trials(reading: Reading) -> bool:
    """Returns whether they are simulated."""

    def values(name: str) -> "pd.Series[str]":
        return reading.values(str(reading.cells.column(name)))

    is_checked = _check_if_in_a_session(Path(reading.cells.origin), reading.columns.sheet)
    reading.drop(values("phase") != "main", "not scored")
    reading.drop(values("task") == "two_interval", "a two-interval trial")
    reading.drop(reading.cells.frame.duplicated(), "a copy of another row")
    is_again = pd.DataFrame(
        {name: reading.cells.frame[reading.cells.column(name)] for name in _TRIAL_COLUMNS}
    ).duplicated()
    reading.require(~is_again, "this trial is given twice, and differently. Give the logs apart")
    # As in a whole session, the middle of an odd rating scale counts as not yes.
    frame = reading.cells.frame.copy()
    frame.loc[values("outcome") == "unsure", str(reading.cells.column("response"))] = "no"
    reading.cells = replace(reading.cells, frame=frame)
    is_simulated = values("listener") == "simulated"
    if is_simulated.nunique() > 1:
        raise TwigsnapError(
            f"{reading.cells.origin} joins simulated listeners' logs to people's. Choose one kind "
            "with --where listener=human or --where listener=simulated."
        )
    reading.notes.append(
        "Without session.json, no exclusion rules apply, and logs are pooled even if their "
        "protocols differ. Give the sessions' folders where you have them."
    )
    if not is_checked:
        reading.notes.append(
            "A log by itself cannot be checked against its schedule: lost rows, or a column "
            "sorted on its own, would go unnoticed."
        )
    return bool(is_simulated.any())


def _check_if_in_a_session(log: Path, sheet: str | None) -> bool:
    """A log saved beside its session.json under another name is no way round the check."""
    folder = SessionFolder(log.parent)
    if not (log.is_file() and folder.manifest.exists()):
        return False
    manifest, events = read_manifest(folder), read_events(folder)
    # Read again, since --where may already have dropped rows.
    cells = read_cells(log, expected=COLUMNS, sheet=sheet)
    return not checked_session(cells, manifest, events, folder.path).caveats
