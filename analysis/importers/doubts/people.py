"""Several people's trials that would pass for one person's."""

import re

import pandas as pd

from analysis.importers.doubts.tally import row_kinds
from analysis.importers.flags import FlagsNeededError, Remedy, typed
from analysis.importers.names import hints_at
from analysis.importers.reader import TableReader

_FEWEST_ROWS_EACH, _AMPLE_TRIALS_EACH = 3, 20
# Two stretches are as often two halves or ears. Among files of a person each, so are a few.
_FEWEST_PEOPLE_ALONE, _FEWEST_PEOPLE_AMONG_FILES = 3, 9
_LIKE_AN_ID = re.compile(r"(s|p|pp|vp|id|sub[a-z]*)[ _-]?\d+|0\d+", re.IGNORECASE)
_SORT_ORDERS = (["condition"], ["condition", "is_signal"], ["session"], ["block"])


def require_one_person(reader: TableReader, trials: pd.DataFrame, is_alone: bool) -> None:
    """For a table that names no participant. Where people are only possible, it warns."""
    fewest = _FEWEST_PEOPLE_ALONE if is_alone else _FEWEST_PEOPLE_AMONG_FILES
    found: dict[str, tuple[bool, bool, int]] = {}
    for name in reader.spare():
        cells, is_named = reader.table.frame[name], hints_at(name, "participant")
        if not 1 < (count := cells.nunique()) <= len(cells) / _FEWEST_ROWS_EACH:
            continue
        if is_named or (not hints_at(name, "within a person") and _splits_people(cells, trials)):
            are_ids = all(map(_LIKE_AN_ID.fullmatch, cells.unique()))
            found[name] = is_named or are_ids or count >= fewest, is_named, count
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


def _splits_people(cells: "pd.Series[str]", trials: pd.DataFrame) -> bool:
    """People's shares are ample or alike, and have both classes. Each person's rows lie together,
    or number their own trials."""
    sizes = trials["count"].groupby(cells).sum()
    are_alike = (sizes / max(1, sizes.median())).between(0.75, 1.25).mean() >= 0.75
    has_both = trials["is_signal"].groupby(cells).nunique().eq(2).mean() >= 0.75
    if "" in sizes or not (has_both and (are_alike or sizes.median() >= _AMPLE_TRIALS_EACH)):
        return False
    for keys in _SORT_ORDERS:
        within = cells.groupby(row_kinds(trials[keys]))
        stretches = (cells != within.shift()).sum()
        if within.ngroups < stretches == within.nunique().sum() <= len(cells) / 1.5:
            return True
    numbers = pd.DataFrame({"trial": trials["trial"], "who": cells})
    return 1 < numbers["trial"].nunique() <= len(cells) / 1.5 and not numbers.duplicated().any()
