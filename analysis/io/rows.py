"""A file of any kind -> numbered rows of text, and which of them is the header."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from analysis.column_names import plain
from analysis.io.delimited import FROM_E_PRIME, text_rows
from analysis.io.header import header_place
from analysis.io.limits import Row, unpacked_name
from analysis.io.saved_frames import SAVED_FRAME_SUFFIXES, saved_frame
from analysis.io.workbooks import cell_text, is_workbook, table_rows
from experiment.errors import TwigsnapError

_NOT_TABLES = {
    **dict.fromkeys((".edat", ".edat2", ".edat3", ".emrg", ".emrg2", ".emrg3"), FROM_E_PRIME),
    ".psydat": "Give the .csv file that PsychoPy saved beside it.",
    ".dta": "In Stata, export it as CSV.",
    **dict.fromkeys((".tar", ".tgz", ".7z", ".rar"), "Extract it, and give what comes out."),
}

Codes = dict[str, dict[str, str]]
"""For each column that is read as its labels, the code of each label."""


class Rows(NamedTuple):
    rows: list[Row]
    header_at: int
    codes: Codes
    delimiter: str
    """Empty for a workbook or another file that stores its numbers as numbers."""
    unused: tuple[str, ...] = ()


def read_rows(content: bytes, path: Path, expected: Collection[str], sheet: str | None) -> Rows:
    names, suffix = {plain(name) for name in expected}, unpacked_name(path).suffix.lower()
    if suffix in _NOT_TABLES:
        raise TwigsnapError(
            "needs_converting",
            f"{path} cannot be read as it is. {_NOT_TABLES[suffix]}",
            file=str(path),
        )
    if suffix in SAVED_FRAME_SUFFIXES:
        frame, labels, unused = saved_frame(content, path, sheet, names)
        codes = {name: {k: cell_text(e) for k, e in own.items()} for name, own in labels.items()}
        return Rows(frame_rows(frame), 0, codes, "", tuple(dict.fromkeys(unused)))
    if is_workbook(content):
        rows, delimiter = table_rows(content, path, sheet, names), ""
    else:
        rows, delimiter = text_rows(content, path, names)
    if not any(any(cells) for _, cells in rows):
        raise TwigsnapError("empty_file", f"{path} is empty.")
    return Rows(rows, header_place(rows, path, names), {}, delimiter)


def frame_rows(frame: pd.DataFrame) -> list[Row]:
    """The names are line 0, so that a line's number is that of the frame's row."""
    values = frame.astype(object).where(frame.notna(), "").to_numpy().tolist()
    return list(enumerate([*map(cell_text, row)] for row in (frame.columns, *values)))
