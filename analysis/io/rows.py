"""A file of any kind -> numbered rows of text, and which of them is the header."""

import io
import warnings
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from analysis.column_names import plain
from analysis.io import limits
from analysis.io.delimited import FROM_E_PRIME, text_rows
from analysis.io.header import header_place, only_table
from analysis.io.limits import Row, require_cells, require_size, unpacked_name
from analysis.io.matlab_files import matlab_frame
from analysis.io.r_files import r_frame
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
    """A file's rows, and what is needed to make a table of them."""

    rows: list[Row]
    header_at: int
    codes: Codes
    delimiter: str
    """Empty for a workbook or another file that stores its numbers as numbers."""
    unused: tuple[str, ...] = ()


def read_rows(content: bytes, path: Path, expected: Collection[str], sheet: str | None) -> Rows:
    """Return the rows of a file's content. The `expected` columns help to find the header."""
    names, suffix = {plain(name) for name in expected}, unpacked_name(path).suffix.lower()
    if suffix in _NOT_TABLES:
        raise TwigsnapError(
            "needs_converting", f"{path} cannot be read as it is. {_NOT_TABLES[suffix]}"
        )
    if suffix in SAVED_FRAME_SUFFIXES:
        return _saved_rows(content, path, sheet, names)
    if is_workbook(content):
        rows, delimiter = table_rows(content, path, sheet, names), ""
    else:
        rows, delimiter = text_rows(content, path, names)
    if not any(any(cells) for _, cells in rows):
        raise TwigsnapError("empty_file", f"{path} is empty.")
    return Rows(rows, header_place(rows, path, names), {}, delimiter)


def frame_rows(frame: pd.DataFrame) -> list[Row]:
    """Return a DataFrame as text. The names are line 0, so that a line's number is its row's."""
    values = frame.astype(object).where(frame.notna(), "").to_numpy().tolist()
    return list(enumerate([*map(cell_text, row)] for row in (frame.columns, *values)))


def _saved_rows(content: bytes, path: Path, sheet: str | None, names: set[str]) -> Rows:
    """Return the table of an SPSS, R or MATLAB file. Each of their libraries is slow to import."""
    program, remedy, read = _PROGRAMS[unpacked_name(path).suffix.lower()]
    try:
        with warnings.catch_warnings(action="ignore"):
            frame, unused = read(content, path, sheet, names)
    except TwigsnapError:
        raise
    except Exception as error:  # The libraries pass on whatever their parsers raise.
        raise TwigsnapError(
            "unreadable_file", f"{path} is not a readable {program} file. {remedy}"
        ) from error
    if frame.columns.empty:
        raise TwigsnapError("not_a_table", f"{path} holds no table that can be read. {remedy}")
    require_cells(path, frame.size)
    return Rows(
        frame_rows(frame), 0, frame.attrs.get("codes", {}), "", tuple(dict.fromkeys(unused))
    )


def _spss_frame(
    content: bytes, path: Path, sheet: str | None, names: set[str]
) -> tuple[pd.DataFrame, list[str]]:
    """Return the table, with labels where every value has one: a code of 1 may stand for "new"."""
    import pyreadstat

    about = pyreadstat.read_sav(io.BytesIO(content), metadataonly=True)[1]
    only_table({unpacked_name(path).stem: [(0, about.column_names)]}, path, sheet, names, "tables")
    width = len(about.column_names)
    require_cells(path, (about.number_rows or 0) * width)
    require_size(path, (about.number_rows or 0) * sum(about.variable_storage_width.values()) // 8)
    most_rows = limits.MAX_CELLS // width + 1
    frame: Any = pyreadstat.read_sav(io.BytesIO(content), row_limit=most_rows)[0]
    for name, labels in about.variable_value_labels.items():
        codes = {label.strip(): cell_text(code) for code, label in labels.items()}
        if len(codes) == len(labels) and frame[name].dropna().isin(labels).all():
            frame[name] = frame[name].map(labels)
            frame.attrs.setdefault("codes", {})[name] = codes
    return frame, []


_SPSS = "SPSS", "In SPSS, choose File, Export, CSV Data.", _spss_frame
_R = "R", "In R, save the data frame by itself, with write.csv(d, 'trials.csv').", r_frame
_MATLAB = (
    "MATLAB",
    "Save vectors with save('trials.mat', 'stimulus', 'response', '-v7'), or a table with "
    "writetable(t, 'trials.csv').",
    matlab_frame,
)
_PROGRAMS = {".sav": _SPSS, ".zsav": _SPSS, ".rds": _R, ".rda": _R, ".rdata": _R, ".mat": _MATLAB}
SAVED_FRAME_SUFFIXES = tuple(_PROGRAMS)
