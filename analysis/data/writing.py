"""Writing a table for a spreadsheet to open."""

from typing import Any

import pandas as pd


def table_bytes(frame: pd.DataFrame) -> bytes:
    """The byte-order mark is what makes Excel read UTF-8."""
    safe = frame.astype(object).map(_as_text).rename(columns=_as_text)
    return safe.to_csv(index=False, lineterminator="\r\n").encode("utf-8-sig")


def _as_text(value: Any) -> Any:
    """An apostrophe stops a spreadsheet from running text as a formula."""
    if isinstance(value, str) and value.lstrip()[:1] in ("=", "+", "-", "@"):
        return f"'{value}"
    return value
