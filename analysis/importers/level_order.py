"""The order in which a table's conditions, groups or visits are reported."""

import re
from collections.abc import Iterable

import pandas as pd


def in_order(names: Iterable[str]) -> list[str]:
    """Return the different names, by size if all are numbers, and otherwise as they first come."""
    distinct = pd.Series(list(dict.fromkeys(names)), dtype=object)
    numbers = pd.to_numeric(distinct.map(lambda name: name.replace(",", ".")), errors="coerce")
    return list(distinct[numbers.argsort(kind="stable")] if numbers.notna().all() else distinct)


def by_number(names: Iterable[str]) -> list[str] | None:
    """Return names in order if they differ only in a number, as day 2 and day 10 do; or None."""
    parts = {name: re.fullmatch(r"(\D*?)(-?\d{1,15}(?:\.\d+)?)(\D*)", name) for name in names}
    matches = {name: match for name, match in parts.items() if match}
    if len(matches) < len(parts) or len({(match[1], match[3]) for match in matches.values()}) != 1:
        return None
    # After a word, a dash is a hyphen.
    sizes = {
        name: abs(float(match[2])) if match[1] else float(match[2])
        for name, match in matches.items()
    }
    return sorted(sizes, key=sizes.__getitem__)
