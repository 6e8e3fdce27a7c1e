"""Turn what a caller passes into clean float arrays, or say what is wrong with it."""

from collections.abc import Sequence
from decimal import Decimal
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.float64]
Flags: TypeAlias = NDArray[np.bool_]
Values: TypeAlias = ArrayLike | Sequence[float | None] | Sequence[Sequence[float | None]]

MAX_COUNT = 10**9
MAX_RESAMPLES = 10**6


def numbers(values: object, name: str, *, missing: bool = False, booleans: bool = False) -> Floats:
    """Finite floats of any shape; with `missing`, None, NaN, NA and masked cells become NaN."""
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
    for wrong, rule in (
        (array < 0, "cannot be negative"),
        (np.abs(array - np.rint(array)) > 1e-9, "must be whole counts, not rates"),
        (array > MAX_COUNT, f"cannot be above {MAX_COUNT:,}"),
    ):
        if wrong.any():
            raise ValueError(f"{name} {rule}, but holds {array[wrong].flat[0]:g}.")
    return np.rint(array)


def count(value: object, name: str) -> int:
    return int(whole(np.array([scalar(value, name)]), name)[0])


def flags(values: object, name: str) -> Flags:
    array = vector(values, name, booleans=True)
    if not np.isin(array, (0, 1)).all():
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
        found = ", ".join(f"{name} has {length}" for name, length in lengths.items())
        raise ValueError(f"The lengths must match, but {found}.")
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


def is_tally(column: object) -> bool:
    """Whether this came from pandas' value_counts(), which sorts by frequency and omits zeros."""
    return hasattr(column, "iloc") and getattr(column, "name", None) == "count"
