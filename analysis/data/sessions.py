"""Session folders -> checked trials, whether or not a spreadsheet has re-saved the log."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from analysis.data.rows import read_bytes
from analysis.data.text_table import Cells, parse_cells
from experiment.protocol.payoffs import PRACTICE, STAIRCASE, TWO_INTERVAL
from experiment.protocol.sections import ANSWER_KEYS
from experiment.session.integrity import DamagedSessionError, check_session
from experiment.session.layout import SessionFolder
from experiment.session.reader import parse_trial, read_events, read_manifest, split_log
from experiment.session.record import COLUMNS, Event, Manifest, TrialRecord, csv_line
from experiment.session.scoring import total_points

_CUT_SHORT = "a last row cut short"
_WORDS = ("phase", "task", "stimulus", "key", "response", "outcome", "listener")
_NAMES = ("participant", "condition")
_NUMBERS = tuple(name for name in COLUMNS if name not in _WORDS + _NAMES)


@dataclass(frozen=True)
class Session:
    origin: Path
    manifest: Manifest
    records: tuple[TrialRecord, ...]
    """In the order played."""
    events: tuple[Event, ...]
    left_out: dict[str, int]
    """Rows of the file that are not trials, by reason."""
    caveats: tuple[str, ...] = ()
    """What could not be checked."""

    @cached_property
    def trials(self) -> pd.DataFrame:
        """The records as a table. Empty numbers are NaN."""
        frame = pd.DataFrame([vars(record) for record in self.records], columns=list(COLUMNS))
        return frame.astype({name: float for name in _NUMBERS if frame[name].dtype == object})

    @property
    def is_finished(self) -> bool:
        return bool(self.records) and self.records[-1].trial == self.manifest.planned_trials

    @property
    def points(self) -> float:
        """Worked out again from the answers and the stored payoffs."""
        return total_points(self.records, self.manifest.protocol)


def load_session(folder: SessionFolder) -> Session:
    # Events first: read after the log of a running session, they could be ahead of it.
    manifest, events = read_manifest(folder), read_events(folder)
    return read_session(folder.trials, manifest, events, folder.path)


def read_session(log: Path, manifest: Manifest, events: Iterable[Event], origin: Path) -> Session:
    content, torn = read_bytes(log), b""
    if content.startswith(csv_line(COLUMNS)):
        # Cut off before decoding, since a crash can also split a character.
        content, torn = split_log(content)
    cells = parse_cells(content, log, expected=COLUMNS)
    if torn.strip():
        cells = replace(cells, left_out=cells.left_out | {_CUT_SHORT: 1})
    return checked_session(cells, manifest, events, origin)


def checked_session(
    cells: Cells, manifest: Manifest, events: Iterable[Event], origin: Path
) -> Session:
    log, left_out = Path(cells.origin), dict(cells.left_out)
    missing = [name for name in COLUMNS if cells.column(name) is None]
    if missing:
        raise DamagedSessionError(log, f"it has lost the column {', '.join(missing)}")
    if len(cells.frame) and _is_cut_short(cells):
        cells = replace(cells, frame=cells.frame.iloc[:-1])
        left_out[_CUT_SHORT] = 1
    records: dict[int, TrialRecord] = {}
    for line, row in zip(cells.frame.index, _rows(cells), strict=True):
        record = parse_trial(_with_stored_names(row, manifest), f"{log}, line {line}")
        if records.setdefault(record.trial, record) != record:
            problem = f"on line {line}, trial {record.trial} is given twice, and differently"
            raise DamagedSessionError(log, problem)
    if repeats := len(cells.frame) - len(records):
        left_out["copies of another row"] = repeats
    in_order, events = tuple(records[number] for number in sorted(records)), tuple(events)
    caveats = check_session(manifest, in_order, events, log, to_resume=False)
    return Session(origin, manifest, in_order, events, left_out, caveats)


def _is_cut_short(cells: Cells) -> bool:
    last = str(cells.frame[cells.column("listener")].iloc[-1]).lower()
    return any(whole != last and whole.startswith(last) for whole in ("human", "simulated"))


def _rows(cells: Cells) -> list[dict[str, Any]]:
    columns: dict[str, list[Any]] = {}
    for name in _NUMBERS:
        columns[name] = [None if pd.isna(each) else each for each in cells.numbers(name).tolist()]
    for name in _NAMES:
        columns[name] = cells.frame[cells.column(name)].tolist()
    for name in _WORDS:
        words = (each.lower() for each in cells.frame[cells.column(name)].tolist())
        columns[name] = [None if word in ("n/a", "na") else word for word in words]
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _with_stored_names(row: dict[str, Any], manifest: Manifest) -> dict[str, Any]:
    conditions = [each.name for each in manifest.protocol.conditions]
    return row | {
        "participant": _restore(row["participant"], [manifest.participant]),
        "condition": _restore(row["condition"], [*conditions, PRACTICE, STAIRCASE, TWO_INTERVAL]),
        "key": row["key"] and _restore(row["key"], ANSWER_KEYS),
    }


def _restore(cell: str, names: Sequence[str]) -> str:
    """The one name that a spreadsheet would have turned into this cell: 007 into 7, say."""
    if cell in names:
        return cell
    matches = [name for name in names if _as_resaved(name) == _as_resaved(cell)]
    return matches[0] if len(matches) == 1 else cell


def _as_resaved(text: str) -> str | float:
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return text.casefold()
