"""Cells as values: which spellings are one value, and which values are plain."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import pandas as pd

from analysis.io.missing import MISSING

POSITIVE = {"1", "true", "yes", "y", "signal", "s", "present", "target", "old", "tiger"}
NEGATIVE = {"0", "false", "no", "n", "noise", "absent", "lure", "new", "prairie", "catch"}
TOTALS = {"total", "totals", "grand total"}
IS_RIGHT = {
    **dict.fromkeys(("1", "true", "yes", "y", "correct", "right", "hit", "cr"), True),
    **dict.fromkeys(("0", "false", "no", "n", "incorrect", "wrong", "error", "miss", "fa"), False),
}


class Coding(NamedTuple):
    """The values of each side, as `canonical` gives them. A column may lack a side."""

    positive: tuple[str, ...]
    negative: tuple[str, ...]

    @property
    def values(self) -> set[str]:
        return {*self.positive, *self.negative}

    def sides(self, values: "pd.Series[str]") -> "pd.Series[bool]":
        meanings = dict.fromkeys(self.negative, False) | dict.fromkeys(self.positive, True)
        return values.map(meanings).astype("boolean")

    def described(self, column: str, positive: str, negative: str) -> str:
        sides = zip(self, (positive, negative), strict=True)
        meanings = "; ".join(f"{side} is {listed(own, 8)}" for own, side in sides if own)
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


def listed(values: Iterable[str], most: int = 40, width: int = 60) -> str:
    names = list(dict.fromkeys(values))
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(f"'{name[:width]}'" for name in names[:most]) + more


def real_values(values: "pd.Series[str]") -> list[str]:
    """The different ones, without those that mark an empty cell."""
    return [value for value in values.unique() if value not in MISSING]


def coding_with(values: Sequence[str], positive: tuple[str, ...] = ()) -> Coding | None:
    """Return the coding in which one value at most is left for the other side.

    Without `positive`, both values must be plain. So they must in a file that lacks that side.
    """
    sure = positive or tuple(value for value in values if value in POSITIVE)[:1]
    others = tuple(value for value in values if value not in sure)
    is_plain = set(sure) <= POSITIVE and set(others) <= NEGATIVE
    is_known = is_plain or set(positive) & set(values)
    return Coding(sure, others) if is_known and len(others) < 2 else None
