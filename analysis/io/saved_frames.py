"""An SPSS, R or MATLAB file -> its table. Each library is slow to import."""

import io
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from analysis.io import limits
from analysis.io.header import only_table
from analysis.io.limits import require_cells, require_size, unpacked_name
from analysis.io.matlab_files import matlab_frame
from analysis.io.r_files import r_frame
from experiment.errors import TwigsnapError


class SavedFrame(NamedTuple):
    frame: pd.DataFrame
    codes: dict[str, dict[str, Any]]
    """For each column that is read as its labels, the code of each label."""
    unused: list[str]
    """The variables beside the table."""


def saved_frame(content: bytes, path: Path, sheet: str | None, names: set[str]) -> SavedFrame:
    """Return the table that `sheet` names, or else the one that has the expected plain `names`."""
    program, remedy, read = _PROGRAMS[unpacked_name(path).suffix.lower()]
    try:
        with warnings.catch_warnings(action="ignore"):
            frame, unused = read(content, path, sheet, names)
    except TwigsnapError:
        raise
    except Exception as error:  # The libraries pass on whatever their parsers raise.
        raise TwigsnapError(
            "unreadable_file", f"{path} is not a readable {program} file. {remedy}", program=program
        ) from error
    if frame.columns.empty:
        raise TwigsnapError(
            "not_a_table", f"{path} holds no table that can be read. {remedy}", program=program
        )
    require_cells(path, frame.size)
    return SavedFrame(frame, frame.attrs.get("codes", {}), unused)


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
        codes = {label.strip(): code for code, label in labels.items()}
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
