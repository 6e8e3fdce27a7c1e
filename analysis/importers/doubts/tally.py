"""A table of counts that would pass for one trial a row."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.data.tidy import FACTOR_PREFIX
from analysis.importers.flags import FlagsNeededError, Remedy
from analysis.importers.names import hints_at
from analysis.importers.reader import TableReader

_FULL_GRID = 0.7
"""The share of a tally's cells that have a row, since those with no trials may be left out."""
_Numbers = NDArray[np.integer]


def require_no_tally(reader: TableReader, trials: pd.DataFrame) -> None:
    """Each stimulus and answer has one row, beside a column of whole numbers."""
    answers = [e for e in ("said_yes", "rating", "confidence") if trials[e].notna().any()]
    if reader.flags.count or not answers:
        return
    factors = [name for name in trials.columns if name.startswith(FACTOR_PREFIX)]
    place = row_kinds(trials[["participant", "condition", "level", *factors]])
    cell, frame = row_kinds(trials[["is_signal", *answers]]), reader.table.frame
    numbers = [name for name in reader.spare() if _may_count(frame[name])]
    named = [name for name in numbers if hints_at(name, "count")]
    for name in [*named, *numbers]:
        is_named = name in named and (name.casefold() == "count" or _is_once_each(cell, place))
        if is_named or _is_full_grid(reader, cell, place, name):
            raise FlagsNeededError(
                f"{reader.about(name)} may be a tally: a row may stand for many trials. Give "
                "--count if so, and --ignore if not.",
                Remedy("If it says how many trials each row stands for", {"count": name}),
                Remedy("If each row is one trial", {"ignore": tuple(numbers)}),
            )


def row_kinds(columns: pd.DataFrame) -> _Numbers:
    """One number for each different row, from 0."""
    return columns.groupby(list(columns), dropna=False, sort=False).ngroup().to_numpy(np.int64)


def _may_count(cells: "pd.Series[str]") -> bool:
    """Whole numbers that do more than number the rows, or mark some with 1."""
    if not all(re.fullmatch(r"(\d{1,12}([.,]0+)?|NA)?", cell) for cell in cells.unique()):
        return False
    values = {e: float(e.replace(",", ".")) for e in cells.unique() if e[:1].isdigit()}
    numbers = cells.map(values).dropna().to_numpy(float)
    steps = set(np.diff(numbers))
    return numbers.max(initial=0) > 1 and steps != {1} and steps != {0}


def _is_once_each(cell: _Numbers, group: _Numbers) -> bool:
    return len(np.unique(group * (cell.max() + 1) + cell)) == len(cell)


def _is_full_grid(reader: TableReader, cell: _Numbers, place: _Numbers, tally: str) -> bool:
    """Within each place, or within the parts that unused columns split it into."""
    most_groups = len(cell) / (_FULL_GRID * max(4, cell.max() + 1))
    # Among real trials, right answers outnumber wrong ones too far for any split to do.
    if max(np.bincount(cell).max(), place.max() + 1) > most_groups:
        return False
    frame = reader.table.frame
    others = [*reader.spare(), *filter(None, map(reader.table.column, ("session", "block")))]
    labels = [e for e in dict.fromkeys(others) if e != tally and frame[e].nunique() <= most_groups]
    splits = ([], labels, *([each] for each in labels))
    groups = (row_kinds(frame[split].assign(**{" place": place})) for split in splits)
    return any(each.max() + 1 <= most_groups and _is_once_each(cell, each) for each in groups)
