"""What a table of trials may hold besides the answer: its confidence, its time, a second score."""

import numpy as np
import pandas as pd

from analysis.importers.columns import Columns, TableReader
from analysis.importers.ratings import MAX_RATING_STEPS, require_no_stray_end
from experiment.errors import TwigsnapError

_LONGEST_MEDIAN_RT_S = 60


def follow_ups(reader: TableReader, has_answers: bool) -> dict[str, "pd.Series[float]"]:
    """Columns of the trial table. Each needs its flag, since a name does not give a unit."""
    found = {}
    if column := reader.find("confidence"):
        if not has_answers:
            raise TwigsnapError(
                f"{reader.table.origin}: --confidence needs the answers too. Give --response."
            )
        found["confidence"] = _confidences(reader, column)
    if column := reader.find("rt"):
        found["rt_s"] = _times_s(reader, column)
    if column := reader.find("versus"):
        found["second_level"] = reader.table.numbers(column)
        reader.notes.append(f"The scores to compare with are in the column '{column}'.")
    return found


def _confidences(reader: TableReader, column: str) -> "pd.Series[float]":
    values = reader.table.numbers(column, whole=True)
    if not 2 <= values.nunique() <= MAX_RATING_STEPS:
        raise TwigsnapError(
            f"{reader.table.origin}: confidence needs 2 to {MAX_RATING_STEPS} different values, "
            f"and '{column}' has {values.nunique()}."
        )
    require_no_stray_end(reader, values, column)
    if values.min() < 0:
        raise TwigsnapError(
            f"{reader.table.origin}: '{column}' has {values.min():g}, but confidence is never "
            "below 0. If that marks a missing answer, empty those cells. For a scale from sure no "
            "to sure yes, give --rating."
        )
    reader.notes.append(
        f"Confidence is in the column '{column}', from {values.min():g} to {values.max():g}; "
        "higher means surer of the answer given."
    )
    return values


def _times_s(reader: TableReader, column: str) -> "pd.Series[float]":
    times_s = reader.table.numbers(column)
    if times_s.median() > _LONGEST_MEDIAN_RT_S:
        raise TwigsnapError(
            f"{reader.table.origin}: --rt takes seconds, but the median of '{column}' is "
            f"{times_s.median():g}. If those are milliseconds, divide the column by 1000."
        )
    reader.notes.append(f"Reaction times are in the column '{column}', in seconds.")
    if count := int((times_s <= 0).sum()):
        reader.notes.append(f"Reaction times of 0 or less count as missing ({count}).")
    return times_s.where(times_s > 0)


def require_flags_used(trials: pd.DataFrame, flags: Columns) -> None:
    """Once all files are joined. A flag must not quietly do nothing."""
    for flag, name in (("confidence", "confidence"), ("rt", "rt_s"), ("versus", "second_level")):
        if getattr(flags, flag) and trials[name].isna().all():
            raise TwigsnapError(
                f"--{flag} finds no values in '{getattr(flags, flag)}'. It needs a table with a "
                "row for each trial, and that column filled in."
            )
    if flags.versus and trials["rating"].isna().all() and trials["level"].isna().all():
        raise TwigsnapError(
            "--versus needs a first score to compare with. Give --level or --rating."
        )


def rated_by_confidence(trials: pd.DataFrame) -> pd.DataFrame:
    """Once all files are joined: an answer and its confidence, as one scale from sure no."""
    if trials["rating"].notna().any():
        return trials
    steps = trials["confidence"].rank(method="dense").astype(float)
    side = trials["said_yes"].map({True: 1, False: -1}).astype(float)
    ratings = steps.max() + 0.5 + side * (steps - 0.5)
    return trials.assign(rating=np.round(ratings).astype("Int64"))
