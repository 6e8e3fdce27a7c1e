"""A column of ratings, and the ways in which it may not be one."""

from typing import Any

import numpy as np
import pandas as pd

from analysis.importers.columns import TableReader
from experiment.errors import TwigsnapError

MAX_RATING_STEPS = 101


def read_ratings(
    reader: TableReader, column: str, may_be_empty: bool = False
) -> "pd.Series[float]":
    """As they stand in the table."""
    ratings = reader.table.numbers(column, whole=True)
    if not may_be_empty:
        reader.require(ratings.notna(), f"{column} is empty")
    require_no_stray_end(reader, ratings, column)
    if ratings.max() - min(ratings.min(), 1) >= MAX_RATING_STEPS:
        raise TwigsnapError(
            f"{reader.table.origin}: {column} runs from {ratings.min():g} to {ratings.max():g}, "
            f"over {MAX_RATING_STEPS} steps. For scores, give --level instead of --rating."
        )
    reader.notes.append(
        f"Ratings are in the column '{column}', from {ratings.min():g} to {ratings.max():g}; "
        "higher means surer of a signal."
    )
    return ratings


def require_no_stray_end(reader: TableReader, values: "pd.Series[float]", column: str) -> None:
    """A value far from the rest, such as 99, is likely a code for a missing answer."""
    used = np.unique(values.dropna())
    for end, rest in ((used[:1], used[1:]), (used[-1:], used[:-1])) if len(used) > 3 else ():
        if np.abs(rest - end).min() > np.ptp(rest):
            raise TwigsnapError(
                f"{reader.table.origin}: {column} runs from {rest[0]:g} to {rest[-1]:g}, but also "
                f"has {end[0]:g}. If that marks a missing answer, give --where '{column}!="
                f"{end[0]:g}'. If not, number the ratings in even steps."
            )


def require_agreement(
    reader: TableReader, ratings: "pd.Series[float]", said: "pd.Series[Any]", column: str
) -> None:
    yes, no = (set(ratings[said.eq(each).fillna(False).astype(bool)]) for each in (True, False))
    if len(yes & no) > 1:
        raise TwigsnapError(
            f"{reader.table.origin}: the same values of '{column}' go with both answers, so it is "
            "confidence in the answer, not a rating from sure noise to sure signal. Combine the "
            "two into one such column, or rename it and give it as --confidence."
        )
    if yes and no and min(yes) < min(no) and max(yes) < max(no):
        raise TwigsnapError(
            f"{reader.table.origin}: yes goes with the low values of '{column}', but ratings must "
            "run upward to sure signal. Reverse that column, or check --yes."
        )


def from_one(trials: pd.DataFrame) -> pd.DataFrame:
    """Once all files are joined, since one file may lack the scale's lowest step."""
    ratings = trials["rating"]
    return trials.assign(rating=ratings + max(0, 1 - min(ratings.dropna().unique(), default=1)))
