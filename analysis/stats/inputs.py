"""Turn what a caller passes into clean float arrays, or say what is wrong with it.

Counts may also come as a DataFrame, in which people are never mistaken for conditions.
"""

import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from analysis.column_names import COLUMN_NAMES, PERHAPS_PEOPLE, is_named, plain

Floats: TypeAlias = NDArray[np.float64]
Flags: TypeAlias = NDArray[np.bool_]
Values: TypeAlias = ArrayLike | Sequence[float | None] | Sequence[Sequence[float | None]]

MAX_COUNT = 10**9
MAX_RESAMPLES = 10**6
_OUTCOME_ROLES = {"hits": "hit", "misses": "miss", "false_alarms": "fa", "correct_rejections": "cr"}
_ALSO_CONDITIONS = ("subject", "observer", "id")


def numbers(values: object, name: str, *, missing: bool = False, booleans: bool = False) -> Floats:
    """Return finite floats of any shape. With `missing`, None, NA and masked cells become NaN."""
    if isinstance(values, np.ma.MaskedArray):
        values = np.array(values.tolist(), dtype=object)  # Masked cells become None.
    # NumPy would quietly read [1, True] as [1, 1], so a list is inspected item by item.
    array = np.asarray(values, dtype=object if isinstance(values, list | tuple) else None)
    if array.dtype.kind == "O":
        array = _from_objects(array, name, booleans)
    if array.dtype.kind == "b" and not booleans:
        raise ValueError(f"{name} must be numbers, not True or False.")
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{name} must be numbers, not text or other values ({array.dtype}).")
    result = array.astype(np.float64, copy=False)
    if not np.isfinite(result).all():
        if np.isinf(result).any():
            raise ValueError(f"{name} must be finite, but holds infinity.")
        if not missing:
            count = np.isnan(result).sum()
            raise ValueError(f"{name} has {count} missing value(s). Remove or fill them first.")
    return result


def _from_objects(array: NDArray[Any], name: str, booleans: bool) -> Floats:
    absent = set()
    for kind in set(map(type, array.flat)):
        if kind is type(None) or kind.__name__ in ("NAType", "MaskedConstant"):
            absent.add(kind)
        elif issubclass(kind, bool | np.bool_):
            if not booleans:
                raise ValueError(f"{name} must be numbers, not True or False.")
        elif issubclass(kind, list | tuple | np.ndarray):
            raise ValueError(f"{name} has rows of different lengths.")
        elif not issubclass(kind, Real | Decimal):
            raise ValueError(f"{name} must be numbers, but holds a value of type {kind.__name__}.")
    if absent:
        filled = [np.nan if type(item) in absent else item for item in array.flat]
        return np.array(filled, dtype=np.float64).reshape(array.shape)
    return array.astype(np.float64)


def vector(values: object, name: str, *, missing: bool = False, booleans: bool = False) -> Floats:
    """Return one list of numbers, as `numbers` reads them."""
    array = np.atleast_1d(numbers(values, name, missing=missing, booleans=booleans))
    if array.ndim != 1:
        raise ValueError(f"{name} must be one list of numbers, but has shape {array.shape}.")
    return array


def scalar(value: object, name: str) -> float:
    array = numbers(value, name)
    if array.size != 1:
        raise ValueError(f"{name} must be one number, but has {array.size}.")
    return float(array.item())


def positive(value: object, name: str) -> float:
    number = scalar(value, name)
    if number <= 0:
        raise ValueError(f"{name} must be above 0, but is {number:g}.")
    return number


def whole(array: Floats, name: str) -> Floats:
    """Return the array as whole counts, or refuse it."""
    for wrong, rule in (
        (array < 0, "cannot be negative"),
        (np.abs(array - np.rint(array)) > 1e-9, "must be whole counts, not rates"),
        (array > MAX_COUNT, f"cannot be above {MAX_COUNT:,}"),
    ):
        if wrong.any():
            raise ValueError(f"{name} {rule}, but holds {array[wrong].flat[0]:g}.")
    return np.rint(array)


def count(value: object, name: str) -> int:
    """Return one whole count."""
    if type(value) is int and 0 <= value <= MAX_COUNT:
        return value
    return int(whole(np.array([scalar(value, name)]), name)[0])


def flags(values: object, name: str) -> Flags:
    """Return one list of True and False, which may be given as 1 and 0."""
    array = vector(values, name, booleans=True)
    if ((array != 0) & (array != 1)).any():
        raise ValueError(f"{name} must be True or False (or 1 or 0) on every trial.")
    return array > 0


def integer(value: object, name: str, lowest: int, highest: int) -> int:
    if isinstance(value, Integral) and not isinstance(value, bool):  # noqa: SIM102
        if lowest <= int(value) <= highest:
            return int(value)
    raise ValueError(f"{name} must be a whole number from {lowest} to {highest:,}, not {value!r}.")


def paired(**columns: Any) -> None:
    """Refuse columns that cannot be matched up by position."""
    lengths = {name: len(column) if np.ndim(column) else 1 for name, column in columns.items()}
    if len(set(lengths.values())) > 1:
        sizes = ", ".join(f"{name} has {length}" for name, length in lengths.items())
        raise ValueError(f"The lengths must match, but {sizes}.")
    series = [(name, column) for name, column in columns.items() if hasattr(column, "iloc")]
    for name, column in series[1:]:
        first_name, first = series[0]
        if not column.index.equals(first.index) and (
            is_tally(column) or set(column.index) == set(first.index)
        ):
            raise ValueError(
                f"{first_name} and {name} are Series with different or reordered labels. "
                "Give both the same index, for example with reindex()."
            )


def of_people(**columns: object) -> list[Floats]:
    """Return columns that each hold one value for the same people. NaN is a missing one."""
    arrays = [vector(column, name, missing=True) for name, column in columns.items()]
    paired(**columns)
    return arrays


def is_tally(column: object) -> bool:
    """Tell whether pandas' value_counts() made this, which sorts by frequency and omits zeros."""
    return hasattr(column, "iloc") and getattr(column, "name", None) == "count"


def condition_counts(*cells: Any) -> Floats:
    """Return rows of hits, misses, false alarms and rejections, from four columns or a table."""
    if hasattr(cells[0], "columns") and all(cell is None for cell in cells[1:]):
        _require_one_person(_person_labels(cells[0]))
        cells = tuple(_count_column(cells[0], *entry) for entry in _OUTCOME_ROLES.items())
    return _count_rows(dict(zip(_OUTCOME_ROLES, cells, strict=True)))


def rating_counts(noise: Any, signal: Any) -> Floats:
    """Return rows of noise and signal counts, upward by rating, from columns or a table."""
    if hasattr(noise, "columns") and signal is None:
        _require_one_person(_person_labels(noise))
        frame = _by_rating(noise)
        noise, signal = (_count_column(frame, name, name) for name in ("noise", "signal"))
    if any(is_tally(row) and not row.index.is_monotonic_increasing for row in (noise, signal)):
        raise ValueError("Counts must run from the lowest rating up. Call sort_index() on them.")
    return _count_rows({"noise": noise, "signal": signal})


def require_no_person_column(values: object) -> None:
    """Refuse a table in which people's numbers would be tested as one of the conditions."""
    for column in _columns(values):
        name = plain(str(column.name))
        if name in _ALSO_CONDITIONS:
            codes = vector(column, "values", missing=True)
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
    rows = [whole(vector(column, name), name) for name, column in columns.items()]
    paired(**columns)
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
    matches = [column for column in _named(_columns(frame), role) if "%" not in str(column.name)]
    if len(matches) > 1:  # Beside "hit", a column such as "hit*" is something else.
        matches = [column for column in matches if re.fullmatch(r"[\w\s.-]+", str(column.name))]
    if len(matches) != 1:
        spellings = " or ".join(map(plain, COLUMN_NAMES[role]))
        raise ValueError(
            f"The table needs exactly one column for {name} (named {spellings}), "
            f"but its columns are {list(frame.columns)}."
        )
    return matches[0]


def _person_labels(frame: Any) -> list[Any]:
    """Return the columns and levels of the index that may say whose each row is."""
    columns = _columns(frame)
    labels = _index_levels(frame) + columns
    people = _named(labels, "participant")
    row_names = _named(labels, "condition") + _named(labels, "rating")
    # Such an index only numbers the rows, if something else says whose or what they are.
    may_be_id = columns if people or any(label.is_unique for label in row_names) else labels
    doubtful = set(map(plain, PERHAPS_PEOPLE))
    return people + [label for label in may_be_id if plain(str(label.name)) in doubtful]


def _require_one_person(labels: list[Any]) -> None:
    for column in labels:
        if column.nunique() > 1:
            raise ValueError(
                f"Column {column.name!r} names {column.nunique()} people. Fit each separately, "
                "for example with groupby(): pooled counts give too low an AUC."
            )


def _by_rating(frame: Any) -> Any:
    """Return the rows from the lowest rating up. Ratings without numbers keep their order."""
    levels = _named(_index_levels(frame), "rating")
    for column in (levels + _named(_columns(frame), "rating"))[:1]:
        if levels and frame.index.nlevels > 1 and np.asarray(column).dtype.kind == "O":
            ratings = column.factorize()[0]
        else:
            ratings = vector(column, "rating")
        if np.unique(ratings).size < ratings.size:
            raise ValueError("A rating has several rows. Fit each person or condition apart.")
        frame = frame.iloc[np.argsort(ratings)]
    return frame
