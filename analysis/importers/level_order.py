"""The order in which a table's conditions, groups or visits are reported."""

import re
from collections.abc import Iterable

import pandas as pd


def in_order(names: Iterable[str]) -> list[str]:
    """By size if all are numbers, and otherwise as they first come."""
    distinct = pd.Series(list(dict.fromkeys(names)), dtype=object)
    numbers = pd.to_numeric(distinct.map(lambda name: name.replace(",", ".")), errors="coerce")
    return list(distinct[numbers.argsort(kind="stable")] if numbers.notna().all() else distinct)


def by_number(names: Iterable[str]) -> list[str] | None:
    """The order of names that differ only in a number, as day 2 and day 10 do. Otherwise None."""
    parts = {name: re.fullmatch(r"(\D*?)(-?\d{1,15}(?:\.\d+)?)(\D*)", name) for name in names}
    found = {name: each for name, each in parts.items() if each}
    if len(found) < len(parts) or len({(each[1], each[3]) for each in found.values()}) != 1:
        return None
    # After a word, a dash is a hyphen.
    sizes = {name: abs(float(e[2])) if e[1] else float(e[2]) for name, e in found.items()}
    return sorted(sizes, key=sizes.__getitem__)
