"""Several people's trials that would pass for one person's."""

import re
from typing import Any

import pandas as pd

from analysis.importers.doubts.tally import row_kinds
from analysis.importers.flags import FlagsNeededError, Remedy, typed
from analysis.importers.names import hints_at
from analysis.importers.reader import TableReader

_FEWEST_ROWS_EACH, _AMPLE_TRIALS_EACH = 3, 20
# Two stretches are as often two halves or ears. Among files of a person each, so are a few.
_FEWEST_PEOPLE_ALONE, _FEWEST_PEOPLE_AMONG_FILES = 3, 9
_LIKE_AN_ID = re.compile(r"(s|p|pp|vp|id|sub[a-z]*)[ _-]?\d+|0\d+", re.IGNORECASE)
_LIKE_A_SETTING = re.compile(r"-?(\d*[05]|\d*[.,]\d+)|\d+ ?(ms|db|hz|%)", re.IGNORECASE)
_SORT_ORDERS = (["condition"], ["condition", "is_signal"], ["session"], ["block"])


def require_one_person(reader: TableReader, trials: pd.DataFrame, is_alone: bool) -> None:
    """For a table that names no participant. Where people are only possible, it warns."""
    frame, fewest = (
        reader.table.frame,
        _FEWEST_PEOPLE_ALONE if is_alone else _FEWEST_PEOPLE_AMONG_FILES,
    )
    counters = [trials["trial"], *(frame[e] for e in reader.spare() if hints_at(e, "item"))]
    found: dict[str, tuple[bool, bool, int]] = {}
    for name in reader.spare():
        cells, is_named = frame[name][frame[name] != ""], hints_at(name, "participant")
        count = cells.nunique()
        if not 1 < count <= len(cells) / _FEWEST_ROWS_EACH or hints_at(name, "item"):
            continue
        if is_named or (not hints_at(name, "order") and _splits_people(cells, trials, counters)):
            values = cells.unique()
            is_setting = hints_at(name, "setting") or all(map(_LIKE_A_SETTING.fullmatch, values))
            are_many = count >= fewest and not is_setting
            is_likely = is_named or are_many or all(map(_LIKE_AN_ID.fullmatch, values))
            found[name] = is_likely, is_named, count
    if not found:
        return
    name = max(found, key=found.__getitem__)
    is_likely, _, count = found[name]
    if not is_likely:
        reader.warnings.append(
            f"The column '{name}' splits the rows, and its parts are pooled. If it names people, "
            f"add {typed(['--participant', name])}; if conditions, {typed(['--condition', name])}."
        )
        return
    as_conditions = [] if reader.find("condition") else [{"condition": name}]
    raise FlagsNeededError(
        f"{reader.about(name)} may name people: it splits the rows {count} ways.",
        Remedy("If it names people", {"participant": name}),
        *(Remedy("If it names conditions", each) for each in as_conditions),
        Remedy(
            "If the table is one listener's",
            {"pool_people": True} if is_alone else {"ignore": tuple(found)},
        ),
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
