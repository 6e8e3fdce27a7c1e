"""Writing a table for a spreadsheet or a statistics program to open."""

import codecs
import re
from collections.abc import Iterable
from typing import Any

import pandas as pd

_ROWS_AT_ONCE = 20_000  # Made into text all at once, a table takes ten times its size in memory.


def unused_name(name: str, taken: Iterable[str], kind: str = "answer") -> str:
    """Return a lab's name for a column, with a prefix if the table has that name already."""
    return f"{kind}_{name}" if name.casefold() in map(str.casefold, taken) else name


def table_bytes(frame: pd.DataFrame) -> bytes:
    """Return a table as CSV for a spreadsheet. The byte-order mark makes Excel read UTF-8."""
    safe = frame.astype(object).map(as_text).rename(columns=as_text)
    return safe.to_csv(index=False, lineterminator="\r\n").encode("utf-8-sig")


def statistics_table_bytes(frame: pd.DataFrame) -> bytes:
    """Return a table as CSV with TRUE and FALSE, which R, pandas and spreadsheets take as logical.

    Some versions of R read a byte-order mark into the first column's name, so there is one only
    where Excel needs it.
    """
    starts = range(0, max(len(frame), 1), _ROWS_AT_ONCE)
    content = b"".join(_lines(frame.iloc[at : at + _ROWS_AT_ONCE], not at) for at in starts)
    return content if content.isascii() else codecs.BOM_UTF8 + content


def _lines(frame: pd.DataFrame, header: bool) -> bytes:
    columns = {}
    for name, values in frame.items():
        if pd.api.types.is_bool_dtype(values):
            values = values.map({True: "TRUE", False: "FALSE"})
        elif not pd.api.types.is_numeric_dtype(values):
            values = values.map({value: _as_name(str(value)) for value in values.dropna().unique()})
        columns[as_text(name)] = values
    return pd.DataFrame(columns).to_csv(index=False, header=header, lineterminator="\r\n").encode()


def _as_name(text: str) -> Any:
    """Return a name that is safe in a spreadsheet. One such as -3 should stay a number in R."""
    return text if re.fullmatch(r"[-+]\d+(\.\d+)?", text) else as_text(text)


def as_text(value: Any) -> Any:
    """Return a value with an apostrophe before it, if a spreadsheet would run it as a formula."""
    if isinstance(value, str) and value.lstrip()[:1] in ("=", "+", "-", "@"):
        return f"'{value}"
    return value
