"""Read counts from a caller's DataFrame or columns, and refuse to mistake people for conditions."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from analysis.stats import inputs
from analysis.stats.column_names import COLUMN_NAMES, PERHAPS_PEOPLE, is_named, plain
from analysis.stats.inputs import Floats

_OUTCOME_ROLES = {"hits": "hit", "misses": "miss", "false_alarms": "fa", "correct_rejections": "cr"}
_ALSO_CONDITIONS = ("subject", "observer", "id")


def condition_counts(*cells: Any) -> Floats:
    """Rows of hits, misses, false alarms and correct rejections, from four columns or a table."""
    if hasattr(cells[0], "columns") and all(cell is None for cell in cells[1:]):
        _require_one_person(_person_labels(cells[0]))
        cells = tuple(_count_column(cells[0], *entry) for entry in _OUTCOME_ROLES.items())
    return _count_rows(dict(zip(_OUTCOME_ROLES, cells, strict=True)))


def rating_counts(noise: Any, signal: Any) -> Floats:
    """Rows of noise and signal counts, from "sure noise" upwards, from two columns or a table."""
    if hasattr(noise, "columns") and signal is None:
        _require_one_person(_person_labels(noise))
        frame = _by_rating(noise)
        noise, signal = (_count_column(frame, name, name) for name in ("noise", "signal"))
    if any(inputs.is_tally(c) and not c.index.is_monotonic_increasing for c in (noise, signal)):
        raise ValueError("Counts must run from the lowest rating up. Call sort_index() on them.")
    return _count_rows({"noise": noise, "signal": signal})


def require_no_person_column(values: object) -> None:
    """In a table of people by conditions, people's numbers would be tested as a condition."""
    for column in _columns(values):
        name = plain(str(column.name))
        if name in _ALSO_CONDITIONS:
            codes = inputs.vector(column, "values", missing=True)
            numbers_people = len(codes) > 1 and (codes % 1 == 0).all() and all(np.diff(codes) > 0)
        else:
            numbers_people = is_named(name, "participant")
        if numbers_people:
            raise ValueError(
                f"Column {column.name!r} names people, but every column is tested as a condition. "
                f"Call set_index({column.name!r}) first, or rename it if it is a condition."
            )


def _count_rows(columns: Mapping[str, object]) -> Floats:
    absent = [name for name, column in columns.items() if column is None]
    if absent:
        raise ValueError(f"Give {' and '.join(absent)} too, or one DataFrame with every column.")
    rows = [inputs.whole(inputs.vector(column, name), name) for name, column in columns.items()]
    inputs.paired(**columns)
    for column in columns.values():
        _require_one_person(_named(_index_levels(column), "participant"))
    if not rows[0].size:
        raise ValueError("There are no counts.")
    return np.array(rows)


def _columns(table: Any) -> list[Any]:
    is_frame = hasattr(table, "iloc") and table.ndim == 2
    return [column for _, column in table.items()] if is_frame else []


def _index_levels(table: Any) -> list[Any]:
    if not hasattr(table, "iloc"):
        return []
    return [table.index.get_level_values(level) for level in range(table.index.nlevels)]


def _named(columns: list[Any], role: str) -> list[Any]:
    return [column for column in columns if is_named(column.name, role)]


def _count_column(frame: Any, name: str, role: str) -> Any:
    found = [column for column in _named(_columns(frame), role) if "%" not in str(column.name)]
    if len(found) > 1:  # Beside "hit", a column such as "hit*" is something else.
        found = [column for column in found if re.fullmatch(r"[\w\s.-]+", str(column.name))]
    if len(found) != 1:
        spellings = " or ".join(map(plain, COLUMN_NAMES[role]))
        raise ValueError(
            f"The table needs exactly one column for {name} (named {spellings}), "
            f"but its columns are {list(frame.columns)}."
        )
    return found[0]


def _person_labels(frame: Any) -> list[Any]:
    """The columns and levels of the index that may say whose each row is."""
    columns = _columns(frame)
    labels = _index_levels(frame) + columns
    people = _named(labels, "participant")
    row_names = _named(labels, "condition") + _named(labels, "rating")
    # Such an index only numbers the rows, if something else says whose or what they are.
    may_be_id = columns if people or any(each.is_unique for each in row_names) else labels
    doubtful = set(map(plain, PERHAPS_PEOPLE))
    return people + [each for each in may_be_id if plain(str(each.name)) in doubtful]


def _require_one_person(labels: list[Any]) -> None:
    for column in labels:
        if column.nunique() > 1:
            raise ValueError(
                f"Column {column.name!r} names {column.nunique()} people. Fit each separately, "
                "for example with groupby(): pooled counts give too low an AUC."
            )


def _by_rating(frame: Any) -> Any:
    """The rows from the lowest rating up. Without numbered ratings they keep their order."""
    levels = _named(_index_levels(frame), "rating")
    for column in (levels + _named(_columns(frame), "rating"))[:1]:
        if levels and frame.index.nlevels > 1 and np.asarray(column).dtype.kind == "O":
            ratings = column.factorize()[0]
        else:
            ratings = inputs.vector(column, "rating")
        if np.unique(ratings).size < ratings.size:
            raise ValueError("A rating has several rows. Fit each person or condition apart.")
        frame = frame.iloc[np.argsort(ratings)]
    return frame
