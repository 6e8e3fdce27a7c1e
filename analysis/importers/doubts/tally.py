"""A table of counts that would pass for one trial a row."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.importers.coding import listed
from analysis.importers.flags import FlagsNeededError, ask_for, offer
from analysis.importers.names import hints_at
from analysis.importers.reader import TableReader
from analysis.importers.tidy import FACTOR_PREFIX
from analysis.io.missing import MISSING
from analysis.io.text_table import is_number

_FULL_GRID = 0.7
"""The share of a tally's cells that have a row, since those with no trials may be left out."""
_Numbers = NDArray[np.integer]
_WHOLE = re.compile(r"(\d{1,12}|[1-9]\d{0,2}(?:[, ]\d{3})+)(?:[.,]0{1,2})?")


def require_no_tally(reader: TableReader, trials: pd.DataFrame) -> None:
    """Each stimulus and answer has one row, beside a column of whole numbers."""
    frame, spare = reader.table.frame, reader.spare()
    answers = [e for e in ("said_yes", "rating", "confidence") if trials[e].notna().any()]
    if (
        reader.flags.count
        and not answers
        and (others := [e for e in spare if _may_count(frame[e])])
    ):
        raise FlagsNeededError(
            "answers_in_columns",
            f"{reader.table.origin} has no answers, but {listed(others)} may count them. Give the "
            "yeses and the noes a row each.",
            offer("To name the column of their numbers", "count"),
            offer("If the levels are scores", ignore=others),
            columns=others,
        )
    if reader.flags.count or not spare:
        return
    places = ["participant", "condition", *(e for e in trials if str(e).startswith(FACTOR_PREFIX))]
    place = row_kinds(trials[[*places, "level"] if answers else places])
    answer = row_kinds(trials[answers or ["level"]])
    # With wildcards, several stimulus values make one class.
    stimulus = pd.factorize(reader.values(str(reader.find("stimulus"))))[0]
    cell = pd.factorize(stimulus * (answer.max() + 1) + answer)[0]
    is_once_each = _is_once_each(2 * answer + trials["is_signal"].to_numpy(), place)
    is_small_tally = is_once_each and (bool(answers) or trials["level"].duplicated().any())
    most_groups = len(trials) / (_FULL_GRID * max(4, (stimulus.max() + 1) * (answer.max() + 1)))
    # Among real trials, right answers outnumber wrong ones too far for any split to fill the grid.
    may_be_full = max(place.max() + 1, np.bincount(cell).max()) <= most_groups
    is_suspect = may_be_full or any(hints_at(name, "count") for name in spare)
    numbers = [name for name in spare if is_suspect and _may_count(frame[name])]
    named = [name for name in numbers if hints_at(name, "count")]
    for name in dict.fromkeys([*named, *numbers]):
        is_named = name in named and (name.casefold() == "count" or is_small_tally)
        if is_named or (may_be_full and _is_full(reader, name, cell, place, most_groups)):
            raise FlagsNeededError(
                "may_be_tally",
                f"{reader.about(name)} may be a tally: a row may stand for many trials. The yeses "
                "and the noes then need a row each.",
                ask_for("If so, give it", "count"),
                offer("If each row is one trial", ignore=numbers),
                column=name,
            )
    if answers and is_once_each and len(trials) >= 2 * (place.max() + 1):
        is_grid = 2 < place.max() + 1 <= most_groups and len(trials) >= 3 * (place.max() + 1)
        for name in (e for e in spare if frame[e].map(is_number).all()):
            values = pd.to_numeric(frame[name].str.replace(",", "."), errors="coerce")
            sums = [values.groupby(keys).sum() for keys in (place, [place, stimulus])]
            if is_grid or any(np.allclose(e, whole, 0.02) for e in sums for whole in (1, 100)):
                raise FlagsNeededError(
                    "may_be_summaries",
                    f"{reader.table.origin}: no stimulus and answer come twice, so the rows may be "
                    "summaries. Shares will not do.",
                    ask_for("Give their numbers of trials", "count"),
                    offer("If each row is one trial", ignore=name),
                    column=name,
                )


def row_kinds(columns: pd.DataFrame) -> _Numbers:
    """One number for each different row, from 0."""
    return columns.groupby(list(columns), dropna=False, sort=False).ngroup().to_numpy(np.int64)


def _may_count(cells: "pd.Series[str]") -> bool:
    """Whole numbers that do more than number the rows, or mark some with 1."""
    found = {
        cell: _WHOLE.fullmatch(cell) for cell in cells.unique() if cell.casefold() not in MISSING
    }
    if not all(found.values()):
        return False
    values = {cell: float(re.sub(r"\D", "", each[1])) for cell, each in found.items() if each}
    numbers = cells.map(values).dropna().to_numpy(float)
    steps = set(np.diff(numbers))
    return numbers.max(initial=0) > 1 and steps != {1} and steps != {0}


def _is_once_each(cell: _Numbers, group: _Numbers) -> bool:
    return len(np.unique(group * (cell.max() + 1) + cell)) == len(cell)


def _is_full(
    reader: TableReader, tally: str, cell: _Numbers, place: _Numbers, most_groups: float
) -> bool:
    """The grid of stimuli by answers, in each place or in the parts that unused columns make."""
    frame = reader.table.frame
    others = [*reader.spare(), *filter(None, map(reader.table.column, ("session", "block")))]
    labels = [e for e in dict.fromkeys(others) if e != tally and frame[e].nunique() <= most_groups]
    # A split with too few parts leaves some cell twice in one of them.
    fewest = np.bincount(place * (cell.max() + 1) + cell).max()
    splits = ([], labels, *([each] for each in labels if frame[each].nunique() >= fewest))
    groups = (row_kinds(frame[split].assign(**{" place": place})) for split in splits)
    return any(each.max() + 1 <= most_groups and _is_once_each(cell, each) for each in groups)
