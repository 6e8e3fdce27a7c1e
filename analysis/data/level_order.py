"""The order in which a table's conditions, groups or visits are reported."""

from collections.abc import Iterable

import pandas as pd


def in_order(names: Iterable[str]) -> list[str]:
    """By size if all are numbers, and otherwise as they first come."""
    distinct = pd.Series(list(dict.fromkeys(names)), dtype=object)
    numbers = pd.to_numeric(distinct.map(lambda name: name.replace(",", ".")), errors="coerce")
    return list(distinct[numbers.argsort(kind="stable")] if numbers.notna().all() else distinct)
