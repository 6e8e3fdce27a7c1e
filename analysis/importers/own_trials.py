"""The trial table that `analyze` and `export` write, given back as data."""

from contextlib import suppress
from pathlib import Path

import pandas as pd

from analysis.importers.flags import FlagsNeededError, ask_for, offer
from analysis.importers.own_tables import TRIAL_TABLE_COLUMNS
from analysis.importers.ratings import first_spelt, read_ratings
from analysis.importers.reader import TableReader
from analysis.importers.tidy import FACTOR_PREFIX, tidy_frame
from analysis.importers.trials import carried_columns
from analysis.io.missing import MISSING
from analysis.io.text_table import TextTable, read_text_table
from experiment.errors import TwigsnapError
from experiment.tasks import TASKS

_TRUTHS = {"true": True, "false": False, "1": True, "0": False}
_FLAG_VALUES = {
    "stimulus": ("is_signal",),
    "signal": ("true", "1"),
    "response": ("said_yes",),
    "yes": ("true", "1"),
    "no": ("false", "0"),
    "level": ("level",),
    "rating": ("rating",),
    "confidence": ("confidence",),
    "rt": ("rt_s",),
    **dict.fromkeys(("versus", "correct", "count", "noise"), ()),
}


def is_own_trial_table(table: TextTable) -> bool:
    return all(map(table.column, TRIAL_TABLE_COLUMNS))


def drop_two_interval_trials(reader: TableReader) -> None:
    reader.drop(_is_two_interval(reader), "a two-interval trial")


def _is_two_interval(reader: TableReader) -> "pd.Series[bool]":
    return reader.values("task").isin([name for name, task in TASKS.items() if task.intervals == 2])


def logged_columns(reader: TableReader) -> dict[str, pd.Series]:
    """Those whose meaning is known only in twigsnap's own files."""
    tasks = reader.values("task")
    reader.use(reader.table.column("task"))
    return {"task": tasks.mask(tasks.isin(MISSING)), **carried_columns(reader, ["confidence"])}


def _require_agreeing_flags(reader: TableReader) -> None:
    for role, known in _FLAG_VALUES.items():
        given = getattr(reader.flags, role) or ()
        if {e.strip().casefold() for e in ([given] if isinstance(given, str) else given)} - {
            *known
        }:
            raise TwigsnapError(
                "flag_not_for_own_table",
                f"{reader.table.origin} is twigsnap's own trial table, whose columns are known.",
                offer("To read it", **{role: None}),
                flag=role,
            )


def _keep_group_trials(reader: TableReader) -> None:
    """Leaves the rows that the group's one-sound results came from."""
    in_sample = _truths(reader, "in_sample")
    reader.require(in_sample.notna(), "empty_cell", "in_sample is empty")
    reader.drop(~in_sample, "in_sample is FALSE")
    if reader.flags.two_interval:
        reader.drop(~_is_two_interval(reader), "a one-sound trial")
    elif _is_two_interval(reader).all():
        raise FlagsNeededError(
            "intervals_unflagged",
            f"{reader.table.origin} has only two-interval trials.",
            ask_for("Read them", "two_interval"),
        )
    else:
        drop_two_interval_trials(reader)
    reader.note(
        "own_trial_table",
        "This is twigsnap's trial table, which holds no protocol: the two-interval test, optimal "
        "criteria and thresholds need the sessions' folders.",
    )


def own_trial_rows(reader: TableReader) -> pd.DataFrame:
    """Unlike in other tables, one person may have ratings where another has only answers."""
    _require_agreeing_flags(reader)
    _keep_group_trials(reader)
    table = reader.table
    ratings = pd.Series(float("nan"), table.frame.index)
    column = table.column("rating_step") or table.column("rating")
    if column and table.numbers(column).notna().any():
        ratings = read_ratings(reader, column, may_be_empty=True)
    # Without a task these are scores, which have no answers.
    was_asked = ~reader.values("task").isin(MISSING)
    reader.drop(was_asked & _truths(reader, "said_yes").isna() & ratings.isna(), "no answer")
    is_signal = _truths(reader, "is_signal")
    reader.require(is_signal.notna(), "empty_cell", "is_signal is empty")
    names = filter(table.column, ("group", "visit", "sounds"))
    reader.use(*map(table.column, (*TRIAL_TABLE_COLUMNS, "rating", "level", "visit", "sounds")))
    reader.use(*map(table.column, ("level_scale", "audio_fault")))
    factors = {FACTOR_PREFIX + name: _names(reader, name) for name in names}
    logged = logged_columns(reader)
    for part, step_names in reader.step_names.items():
        # Where the source had its own names for the steps, their numbers stand beside them.
        if (column := table.column(f"{part}_step")) and (named := table.column(part)):
            reader.use(column, named)
            steps = reader.table.numbers(column, whole=True)
            step_names |= first_spelt(reader, named, steps)
            logged |= {part: steps} if part == "confidence" else {}
    return tidy_frame(
        **factors | dict(reader.who()),
        **logged,
        **carried_columns(reader),
        is_signal=is_signal,
        said_yes=_truths(reader, "said_yes"),
        rating=ratings[is_signal.index],
        level=reader.table.numbers("level") if table.column("level") else float("nan"),
        level_scale=_names(reader, "level_scale") if table.column("level_scale") else None,
    )


def _names(reader: TableReader, column: str) -> pd.Series:
    return reader.labels(str(reader.table.column(column)))


def is_simulated(source: Path | pd.DataFrame) -> bool | None:
    """The table has no such column, but the participant table beside it has."""
    if isinstance(source, pd.DataFrame):
        said = source.attrs.get("simulated")
        return said if isinstance(said, bool) else None
    with suppress(TwigsnapError, OSError):
        people = read_text_table(source.with_name("participants.csv"))
        if column := people.column("simulated"):
            values = {_TRUTHS.get(cell.casefold()) for cell in people.frame[column]}
            # Only this is safe to take from a file that may belong to other data.
            return True if True in values else None
    return None


def _truths(reader: TableReader, name: str) -> "pd.Series[bool]":
    values = reader.values(name)
    reader.require(
        values.isin([*_TRUTHS, *MISSING]),
        "not_true_or_false",
        f"{name} must be TRUE or FALSE, or 1 or 0",
    )
    return values.map(_TRUTHS).astype("boolean")
