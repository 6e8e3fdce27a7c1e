"""Cells as values: which spellings are one value, and which values are plain."""

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd

from analysis.data.missing import MISSING

POSITIVE = {"1", "true", "yes", "y", "signal", "s", "present", "target", "old", "tiger"}
NEGATIVE = {"0", "false", "no", "n", "noise", "absent", "lure", "new", "prairie", "catch"}
TOTALS = {"total", "totals", "grand total"}
IS_RIGHT = {
    **dict.fromkeys(("1", "true", "yes", "y", "correct", "right", "hit", "cr"), True),
    **dict.fromkeys(("0", "false", "no", "n", "incorrect", "wrong", "error", "miss", "fa"), False),
}


class Coding(NamedTuple):
    """Values as `canonical` gives them. None: the column never has that side."""

    positive: str | None
    negative: str | None

    def sides(self, values: "pd.Series[str]") -> "pd.Series[bool]":
        return values.map({self.positive: True, self.negative: False}).astype("boolean")

    def described(self, column: str, positive: str, negative: str) -> str:
        sides = zip(self, (positive, negative), strict=True)
        meanings = " and ".join(
            f"'{value}' is {side}" for value, side in sides if value is not None
        )
        return f"In the column '{column}', {meanings}."


def folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text.casefold()).split())


class Spellings:
    """Names as first spelt. Jumpy is jumpy and 0,3 is 0.3, but 007 and 7 stay apart."""

    def __init__(self) -> None:
        self._first: dict[str, str] = {}

    def unify(self, names: "pd.Series[str]") -> "pd.Series[str]":
        keys = {name: re.sub(r"^(-?\d+),(\d+)$", r"\1.\2", folded(name)) for name in names.unique()}
        return names.map({name: self._first.setdefault(key, name) for name, key in keys.items()})


def canonical(value: str) -> str:
    """Case, spaces, PsychoPy's ['y'] and the spelling of a number make no difference."""
    value = folded(value).replace("−", "-")
    keys = set(re.findall(r"""['"](.*?)['"]""", value)) if value[:1] + value[-1:] == "[]" else set()
    if len(keys) == 1:
        value = keys.pop()
    if re.fullmatch(r"[+-]?\d+([.,]\d+)?(e[+-]\d\d)?", value):
        return f"{float(value.replace(',', '.')):.15g}"
    return value


def listed(values: Iterable[str], most: int = 40) -> str:
    names = list(dict.fromkeys(values))
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(f"'{name[:60]}'" for name in names[:most]) + more


def real_values(values: "pd.Series[str]") -> list[str]:
    """The different ones, without those that mark an empty cell."""
    return [value for value in values.unique() if value not in MISSING]


def plain_coding(values: list[str]) -> Coding | None:
    positive = [value for value in values if value in POSITIVE]
    negative = [value for value in values if value in NEGATIVE]
    if len(positive) > 1 or len(negative) > 1 or len(positive + negative) < len(values):
        return None
    return Coding(next(iter(positive), None), next(iter(negative), None))


def coding_with(values: list[str], positive: str | None) -> Coding | None:
    """Of at most two values. One file may lack the positive one, if both are plain."""
    if positive is None:
        return plain_coding(values)
    others = [value for value in values if value != positive]
    is_plain = len(others) < 2 and positive in POSITIVE and set(others) <= NEGATIVE
    return Coding(positive, next(iter(others), None)) if positive in values or is_plain else None
