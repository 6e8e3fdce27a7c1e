"""A `trials.csv` that has been parted from its `session.json`, and is read as a trial table."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from analysis.importers.flags import offer
from analysis.importers.own_trials import drop_two_interval_trials
from analysis.importers.reader import TableReader
from analysis.importers.sessions.loading import checked_session
from analysis.io.text_table import TextTable, read_text_table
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


def is_lone_log(table: TextTable) -> bool:
    return all(map(table.column, _TELLING_COLUMNS))


def keep_scored_trials(reader: TableReader) -> bool:
    """Returns whether they are simulated."""
    if reader.flags.two_interval:
        raise TwigsnapError(
            "flag_not_for_own_table",
            f"{reader.table.origin} is a session's log. Its two-interval trials are analysed from "
            "the session's folder.",
            offer("To read its other trials", two_interval=None),
            flag="two_interval",
        )
    reader.use(*map(reader.table.column, ("phase", "outcome", "listener")))
    is_checked = _check_if_in_a_session(Path(reader.table.origin), reader.flags.sheet)
    reader.drop(reader.values("phase") != "main", "not scored")
    if column := reader.table.column("underruns"):
        reader.use(column)
        reader.drop(reader.table.numbers(column) > 0, "a gap in the sound")
    drop_two_interval_trials(reader)
    reader.drop(reader.table.frame.duplicated(), "a copy of another row")
    is_again = pd.DataFrame(
        {name: reader.table.frame[reader.table.column(name)] for name in _TRIAL_COLUMNS}
    ).duplicated()
    reader.require(
        ~is_again,
        "trial_given_twice",
        "this trial is given twice, and differently. Give the logs apart",
    )
    # As in a whole session, the middle of an odd rating scale counts as not yes.
    frame = reader.table.frame.copy()
    frame.loc[reader.values("outcome") == "unsure", str(reader.table.column("response"))] = "no"
    reader.table = replace(reader.table, frame=frame)
    is_simulated = reader.values("listener") == "simulated"
    if is_simulated.nunique() > 1:
        raise TwigsnapError(
            "simulated_beside_real",
            f"{reader.table.origin} joins simulated listeners' logs to people's.",
            offer("To choose the people", where="listener=human"),
            offer("To choose the others", where="listener=simulated"),
        )
    if len(tasks := reader.values("task").unique()) > 1:
        raise TwigsnapError(
            "several_tasks",
            f"{reader.table.origin} has the tasks {' and '.join(tasks)}. Give the sessions' "
            "folders.",
            offer("To choose one task instead", where=f"task={tasks[0]}"),
            tasks=list(tasks),
        )
    reader.note(
        "log_without_manifest",
        "Without session.json, no exclusion rules apply, and logs are pooled even if their "
        "protocols differ. Give the sessions' folders where you have them.",
    )
    if not is_checked:
        reader.note(
            "log_unchecked",
            "A log by itself cannot be checked against its schedule: lost rows, or a column "
            "sorted on its own, would go unnoticed.",
        )
    return bool(is_simulated.any())


def _check_if_in_a_session(log: Path, sheet: str | None) -> bool:
    """A log saved beside its session.json under another name is no way round the check."""
    folder = SessionFolder(log.parent)
    if not (log.is_file() and folder.manifest.exists()):
        return False
    manifest, events = read_manifest(folder), read_events(folder)
    # Read again, since --where may already have dropped rows.
    table = read_text_table(log, expected=COLUMNS, sheet=sheet)
    return not checked_session(table, manifest, events, folder.path).caveats
