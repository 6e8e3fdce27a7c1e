"""Rows that are not what they seem: counts that pass for trials, and people who pass for one."""

import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.importers.tables.flags import FlagsNeededError, ask_for, offer
from analysis.importers.tables.reader import TableReader
from analysis.importers.tables.vocabulary import hints_at, listed
from analysis.importers.tidy import FACTOR_PREFIX
from analysis.io.text_table import MISSING, is_number

_FULL_GRID = 0.7
"""The share of a tally's cells that have a row, since those with no trials may be left out."""
_Numbers = NDArray[np.integer]
_WHOLE = re.compile(r"(\d{1,12}|[1-9]\d{0,2}(?:[, ]\d{3})+)(?:[.,]0{1,2})?")

_FEWEST_ROWS_EACH, _AMPLE_TRIALS_EACH = 3, 20
_LIKE_AN_ID = re.compile(r"(s|p|pp|vp|id|sub[a-z]*)[ _-]?\d+|0\d+", re.IGNORECASE)
_LIKE_A_SETTING = re.compile(r"-?(\d*[05]|\d*[.,]\d+)|\d+ ?(ms|db|hz|%)", re.IGNORECASE)
_SORT_ORDERS = (["condition"], ["condition", "is_signal"], ["session"], ["block"])


def require_no_tally(reader: TableReader, trials: pd.DataFrame) -> None:
    """Stop if each stimulus and answer has one row, beside a column that may count its trials."""
    frame, spare = reader.table.frame, reader.spare()
    answers = [name for name in ("said_yes", "rating", "confidence") if trials[name].notna().any()]
    lacks_answers = reader.flags.count and not answers
    if lacks_answers and (others := [name for name in spare if _may_count(frame[name])]):
        raise FlagsNeededError(
            "answers_in_columns",
            f"{reader.table.origin} has no answers, but {listed(others)} may count them. Give the "
            "yeses and the noes a row each.",
            offer("To name the column of their numbers", "count"),
            offer("If the levels are scores", ignore=others),
        )
    if reader.flags.count or not spare:
        return
    factors = [name for name in trials if str(name).startswith(FACTOR_PREFIX)]
    places = ["participant", "condition", *factors]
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
        for name in (name for name in spare if frame[name].map(is_number).all()):
            values = pd.to_numeric(frame[name].str.replace(",", "."), errors="coerce")
            sums = [values.groupby(keys).sum() for keys in (place, [place, stimulus])]
            are_shares = any(
                np.allclose(totals, whole, 0.02) for totals in sums for whole in (1, 100)
            )
            if is_grid or are_shares:
                raise FlagsNeededError(
                    "may_be_summaries",
                    f"{reader.table.origin}: no stimulus and answer come twice, so the rows may be "
                    "summaries. Shares will not do.",
                    ask_for("Give their numbers of trials", "count"),
                    offer("If each row is one trial", ignore=name),
                )


def row_kinds(columns: pd.DataFrame) -> _Numbers:
    """Return a number for each row, from 0, which is the same for rows that are alike."""
    return columns.groupby(list(columns), dropna=False, sort=False).ngroup().to_numpy(np.int64)


def _may_count(cells: "pd.Series[str]") -> bool:
    """Return whether these are whole numbers that do more than number the rows, or mark some."""
    filled = (cell for cell in cells.unique() if cell.casefold() not in MISSING)
    matches = {cell: _WHOLE.fullmatch(cell) for cell in filled}
    if not all(matches.values()):
        return False
    values = {cell: float(re.sub(r"\D", "", match[1])) for cell, match in matches.items() if match}
    numbers = cells.map(values).dropna().to_numpy(float)
    steps = set(np.diff(numbers))
    return numbers.max(initial=0) > 1 and steps != {1} and steps != {0}


def _is_once_each(cell: _Numbers, group: _Numbers) -> bool:
    """Return whether no cell comes twice in a group."""
    return len(np.unique(group * (cell.max() + 1) + cell)) == len(cell)


def _is_full(
    reader: TableReader, tally: str, cell: _Numbers, place: _Numbers, most_groups: float
) -> bool:
    """Return whether the rows fill a grid of stimuli by answers, with one row for each cell.

    The grid may be that of each place, or of the parts that unused columns make.
    """
    frame = reader.table.frame
    others = [*reader.spare(), *filter(None, map(reader.table.column, ("session", "block")))]
    others = [name for name in dict.fromkeys(others) if name != tally]
    labels = [name for name in others if frame[name].nunique() <= most_groups]
    # A split with too few parts leaves some cell twice in one of them.
    fewest = np.bincount(place * (cell.max() + 1) + cell).max()
    splits = ([], labels, *([label] for label in labels if frame[label].nunique() >= fewest))
    groups = (row_kinds(frame[split].assign(**{" place": place})) for split in splits)
    return any(group.max() + 1 <= most_groups and _is_once_each(cell, group) for group in groups)


def require_one_person(reader: TableReader, trials: pd.DataFrame) -> None:
    """Stop a table that names no participant, if some column may."""
    frame, suspects = reader.table.frame, []
    items = [frame[name] for name in reader.spare() if hints_at(name, "item")]
    for name in reader.spare():
        cells = frame[name][frame[name] != ""]
        values = cells.unique()
        if not 1 < len(values) <= len(cells) / _FEWEST_ROWS_EACH or hints_at(name, "item"):
            continue
        is_setting = hints_at(name, "setting") or all(map(_LIKE_A_SETTING.fullmatch, values))
        is_like_people = not is_setting or all(map(_LIKE_AN_ID.fullmatch, values))
        may_split = is_like_people and not hints_at(name, "order")
        if hints_at(name, "participant") or (may_split and _splits_people(cells, trials, items)):
            suspects.append(name)
    if suspects:
        raise FlagsNeededError(
            "people_unnamed",
            f"{reader.table.origin}: no column is plainly the participant, but {listed(suspects)} "
            "may name people.",
            ask_for("Name the column of people", "participant"),
            offer("For conditions, or to choose rows", "condition", "where"),
            offer("To pool them as one listener's", ignore=suspects),
            columns=suspects,
        )


def _splits_people(
    cells: "pd.Series[str]", all_trials: pd.DataFrame, items: "list[pd.Series[Any]]"
) -> bool:
    """Return whether a column's values split the trials as people would.

    People's shares are ample or alike, and have both classes. Each person's rows lie together, or
    have each trial number or item once.
    """
    trials, most = all_trials.loc[cells.index], len(cells) / 1.5
    sizes = trials["count"].groupby(cells).sum()
    are_alike = (sizes / max(1, sizes.median())).between(0.75, 1.25).mean() >= 0.75
    has_both = trials["is_signal"].groupby(cells).nunique().eq(2).mean() >= 0.75
    are_ample = sizes.median() >= _AMPLE_TRIALS_EACH
    if len(trials) < len(all_trials) / 2 or not (has_both and (are_alike or are_ample)):
        return False
    for keys in _SORT_ORDERS:
        within = cells.groupby(row_kinds(trials[keys]))
        stretches = (cells != within.shift()).sum()
        if within.ngroups < stretches == within.nunique().sum() <= most:
            return True
    counters = [all_trials["trial"], *items]
    pairs = (pd.DataFrame({"place": counter[cells.index], "who": cells}) for counter in counters)
    return any(
        1 < pair["place"].nunique() <= most and not pair.duplicated().any() for pair in pairs
    )
