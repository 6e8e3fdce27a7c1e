"""Several people's trials that would pass for one person's."""

import re
from typing import Any

import pandas as pd

from analysis.importers.coding import listed
from analysis.importers.doubts.tally import row_kinds
from analysis.importers.flags import FlagsNeededError, ask_for, offer
from analysis.importers.names import hints_at
from analysis.importers.reader import TableReader

_FEWEST_ROWS_EACH, _AMPLE_TRIALS_EACH = 3, 20
_LIKE_AN_ID = re.compile(r"(s|p|pp|vp|id|sub[a-z]*)[ _-]?\d+|0\d+", re.IGNORECASE)
_LIKE_A_SETTING = re.compile(r"-?(\d*[05]|\d*[.,]\d+)|\d+ ?(ms|db|hz|%)", re.IGNORECASE)
_SORT_ORDERS = (["condition"], ["condition", "is_signal"], ["session"], ["block"])


def require_one_person(reader: TableReader, trials: pd.DataFrame) -> None:
    """Stop a table that names no participant, if some column may."""
    frame, found = reader.table.frame, []
    counters = [trials["trial"], *(frame[e] for e in reader.spare() if hints_at(e, "item"))]
    for name in reader.spare():
        cells = frame[name][frame[name] != ""]
        values = cells.unique()
        if not 1 < len(values) <= len(cells) / _FEWEST_ROWS_EACH or hints_at(name, "item"):
            continue
        is_setting = hints_at(name, "setting") or all(map(_LIKE_A_SETTING.fullmatch, values))
        may_be_people = not is_setting or all(map(_LIKE_AN_ID.fullmatch, values))
        if hints_at(name, "participant") or (
            may_be_people
            and not hints_at(name, "order")
            and _splits_people(cells, trials, counters)
        ):
            found.append(name)
    if found:
        raise FlagsNeededError(
            "people_unnamed",
            f"{reader.table.origin}: no column is plainly the participant, but {listed(found)} may "
            "name people.",
            ask_for("Name the column of people", "participant"),
            offer("For conditions, or to choose rows", "condition", "where"),
            offer("To pool them as one listener's", ignore=found),
            columns=found,
        )


def _splits_people(
    cells: "pd.Series[str]", every: pd.DataFrame, counters: "list[pd.Series[Any]]"
) -> bool:
    """People's shares are ample or alike, and have both classes. Each person's rows lie together,
    or have each trial number or item once."""
    trials, most = every.loc[cells.index], len(cells) / 1.5
    sizes = trials["count"].groupby(cells).sum()
    are_alike = (sizes / max(1, sizes.median())).between(0.75, 1.25).mean() >= 0.75
    has_both = trials["is_signal"].groupby(cells).nunique().eq(2).mean() >= 0.75
    if len(trials) < len(every) / 2 or not (
        has_both and (are_alike or sizes.median() >= _AMPLE_TRIALS_EACH)
    ):
        return False
    for keys in _SORT_ORDERS:
        within = cells.groupby(row_kinds(trials[keys]))
        stretches = (cells != within.shift()).sum()
        if within.ngroups < stretches == within.nunique().sum() <= most:
            return True
    pairs = (pd.DataFrame({"place": each[cells.index], "who": cells}) for each in counters)
    return any(1 < e["place"].nunique() <= most and not e.duplicated().any() for e in pairs)
