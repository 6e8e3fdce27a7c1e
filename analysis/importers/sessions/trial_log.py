"""A session's `trials.csv` -> its trials, whether or not a spreadsheet has re-saved the file."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from math import isnan
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, get_args, get_origin, overload

from pydantic import ConfigDict, TypeAdapter, ValidationError

from analysis.io.text_table import TextTable, parse_text_table
from experiment.errors import Message
from experiment.protocol.sections import ANSWER_KEYS
from experiment.session.integrity import DamagedSessionError
from experiment.session.reader import parse_trial, split_log
from experiment.session.record import Manifest, TrialRecord, csv_line
from experiment.session.scoring import total_points

_CUT_SHORT = "a last row cut short"
_LISTENERS = ("human", "simulated")
# As the writer spells numbers. It leaves no last zero, which would let 1.250 mean 1250.
_WRITTEN_NUMBERS = re.compile(r"(?:(?:-?[0-9]{1,15}(?:\.[0-9]{0,30}[1-9])?(?:e-[0-9][0-9])?)?,)*+")


@dataclass(frozen=True, repr=False, eq=False)
class TrialLog(Sequence[TrialRecord]):
    """A session's trials in the order played, held as columns.

    An object for each trial would be most of a study's memory, so records are made only when they
    are asked for. To go through all of a study's trials, use `column`.
    """

    row_type: type[TrialRecord]
    columns: Mapping[str, tuple[Any, ...]]
    """One for each field of `row_type`, in their order."""
    points: float
    """The total, worked out again from the answers and the stored payoffs."""

    @classmethod
    def of(cls, records: Sequence[TrialRecord], manifest: Manifest) -> "TrialLog":
        names = manifest.row_type.model_fields
        if not records:
            return cls(manifest.row_type, dict.fromkeys(names, ()), 0.0)
        values = zip(*(vars(record).values() for record in records), strict=True)
        columns = dict(zip(names, values, strict=True))
        return cls(manifest.row_type, columns, total_points(records, manifest.blocks))

    def column(self, name: str) -> tuple[Any, ...]:
        """Return each trial's value. A follow-up that the protocol does not ask is all None."""
        return self.columns.get(name) or (None,) * len(self)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and tuple(self) == tuple(other)

    def __len__(self) -> int:
        return len(self.columns["trial"])

    def __iter__(self) -> Iterator[TrialRecord]:
        return _as_records(self.row_type, zip(*self.columns.values(), strict=True))

    @overload
    def __getitem__(self, place: int) -> TrialRecord: ...
    @overload
    def __getitem__(self, place: slice) -> tuple[TrialRecord, ...]: ...
    def __getitem__(self, place: int | slice) -> TrialRecord | tuple[TrialRecord, ...]:
        values = [column[place] for column in self.columns.values()]
        if isinstance(place, slice):
            return tuple(_as_records(self.row_type, zip(*values, strict=True)))
        return next(_as_records(self.row_type, [values]))


def _as_records(
    row_type: type[TrialRecord], rows: Iterable[Sequence[Any]]
) -> Iterator[TrialRecord]:
    """Yield records of values that are already validated, and are in the order of the fields."""
    names = tuple(row_type.model_fields)
    state: dict[str, Any] = dict.fromkeys(("__pydantic_extra__", "__pydantic_private__"))
    state["__pydantic_fields_set__"] = {*names}
    for values in rows:
        record = row_type.__new__(row_type)
        state["__dict__"] = dict(zip(names, values))  # noqa: B905
        record.__setstate__(state)
        yield record


class LoggedTrials(NamedTuple):
    """What a log holds, before it is checked against its schedule."""

    records: list[TrialRecord]
    """In the order of their numbers."""
    left_out: dict[str, int]
    """The numbers of rows that are not trials, by reason."""


def parse_log(content: bytes, manifest: Manifest, log: Path) -> LoggedTrials:
    """Return the trials in a log's bytes. `log` names the file in errors."""
    torn, columns = b"", None
    if content.startswith(csv_line(manifest.columns)):
        # Cut off before decoding, since a crash can also split a character.
        content, torn = split_log(content)
        columns = _columns_as_written(content, manifest)
    if columns is None:
        trials = trials_in_table(
            parse_text_table(content, log, expected=manifest.columns), manifest
        )
    else:
        trials = _logged_trials(columns, range(2, len(columns["trial"]) + 2), manifest, log, {})
    if torn.strip():
        trials.left_out[_CUT_SHORT] = 1
    return trials


def _columns_as_written(content: bytes, manifest: Manifest) -> dict[str, Sequence[Any]] | None:
    """Return the columns of a log that is spelt just as the writer spells it, and otherwise None.

    Nearly all logs are. They need none of the slow search for an encoding, a separator, a header
    and a decimal mark that `trials_in_table` rests on, and give the same values.
    """
    if any(mark in content for mark in (b'"', b"\r", b"\0", "\ufeff".encode())):
        return None
    try:
        rows = [line.split(",") for line in content.decode().removesuffix("\n").split("\n")[1:]]
    except UnicodeDecodeError:
        return None
    if set(map(len, rows)) != {len(manifest.columns)}:
        return None
    columns: dict[str, Sequence[Any]] = {}
    for name, cells in zip(manifest.columns, zip(*rows, strict=True), strict=True):
        distinct = set(cells)
        if _kind(manifest.row_type, name) == "number":
            if not _WRITTEN_NUMBERS.fullmatch(",".join(distinct) + ","):
                return None
            numbers = {cell: float(cell) if cell else None for cell in distinct}
            columns[name] = list(map(numbers.__getitem__, cells))
        elif any(cell != cell.strip() for cell in distinct):
            return None
        else:
            columns[name] = cells
    return columns if set(columns.get("listener", [""])) <= set(_LISTENERS) else None


def trials_in_table(table: TextTable, manifest: Manifest) -> LoggedTrials:
    """Return the trials of a log that may have been sorted, translated or joined to itself."""
    log, left_out = Path(table.origin), dict(table.left_out)
    if missing := [name for name in manifest.columns if table.column(name) is None]:
        flaw = f"it has lost the column {', '.join(missing)}"
        raise DamagedSessionError(log, Message("lost_column", flaw, columns=missing))
    if len(table.frame) and _is_cut_short(table):
        table = table.without_lines(table.frame.index[-1:])
        left_out[_CUT_SHORT] = 1
    columns: dict[str, Sequence[Any]] = {}
    for name in manifest.columns:
        if _kind(manifest.row_type, name) == "number":
            numbers = table.numbers(name).tolist()
            columns[name] = [None if isnan(number) else number for number in numbers]
        else:
            columns[name] = table.frame[table.column(name)].tolist()
    return _logged_trials(columns, table.frame.index.tolist(), manifest, log, left_out)


def _is_cut_short(table: TextTable) -> bool:
    """Return whether the last row ends part way through `listener`, which is the last column."""
    last = str(table.frame[table.column("listener")].iloc[-1]).lower()
    return any(whole != last and whole.startswith(last) for whole in _LISTENERS)


def _logged_trials(
    columns: Mapping[str, Sequence[Any]],
    lines: Sequence[int],
    manifest: Manifest,
    log: Path,
    left_out: dict[str, int],
) -> LoggedTrials:
    """Return the trials of columns of numbers and text. A row that comes twice counts once."""
    by_number: dict[int, TrialRecord] = {}
    records = _validated(_with_spelling_restored(columns, manifest), lines, manifest, log)
    for line, record in zip(lines, records, strict=True):
        first = by_number.setdefault(record.trial, record)
        if first is not record and first != record:
            flaw = f"on line {line}, trial {record.trial} is given twice, and differently"
            raise DamagedSessionError(
                log, Message("trial_given_twice", flaw, line=line, trial=record.trial)
            )
    if repeats := len(lines) - len(by_number):
        left_out["copies of another row"] = repeats
    return LoggedTrials([by_number[number] for number in sorted(by_number)], left_out)


def _with_spelling_restored(
    columns: Mapping[str, Sequence[Any]], manifest: Manifest
) -> dict[str, Sequence[Any]]:
    """Undo what a spreadsheet does to text, and put None in each empty cell."""
    protocol = manifest.protocol
    known_names = {
        "participant": [manifest.participant],
        "condition": list(dict.fromkeys(block.condition.name for block in protocol.blocks())),
    }
    follow_ups = (follow_up for task in protocol.tasks for follow_up in task.follow_ups)
    key_columns = {"key", *(follow_up.columns[1] for follow_up in follow_ups)}

    def restored(column: str, cell: str) -> str | None:
        if column in known_names:
            return restore_name(cell, known_names[column]) or None
        if _kind(manifest.row_type, column) == "word" or column in ("task", *key_columns):
            cell = cell.lower()
        if cell and column in key_columns:
            cell = restore_name(cell, ANSWER_KEYS)
        return None if cell.lower() in ("", "n/a", "na") else cell

    restored_columns = dict(columns)
    for name, cells in columns.items():
        if _kind(manifest.row_type, name) != "number":
            spellings = {cell: restored(name, cell) for cell in set(cells)}
            restored_columns[name] = list(map(spellings.__getitem__, cells))
    return restored_columns


def _validated(
    columns: Mapping[str, Sequence[Any]], lines: Sequence[int], manifest: Manifest, log: Path
) -> Iterable[TrialRecord]:
    """Return each line's record. An empty cell, or an added column that it lacks, has its default.

    Whole columns are quicker to validate than rows.
    """
    row_type, values = manifest.row_type, []
    try:
        for name, field in row_type.model_fields.items():
            cells = columns.get(name, [None] * len(lines))
            if not field.is_required() and field.default is not None:
                cells = [field.default if cell is None else cell for cell in cells]
            values.append(_column_validator(row_type, name).validate_python(cells))
    except ValidationError:
        # Row by row, the error names the first bad line.
        rows = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
        numbered = zip(lines, rows, strict=True)
        return (parse_trial(row, manifest, str(log), line) for line, row in numbered)
    return _as_records(row_type, zip(*values, strict=True))


@cache
def _column_validator(row_type: type[TrialRecord], column: str) -> TypeAdapter[list[Any]]:
    field = row_type.model_fields[column]
    cell: Any = Annotated[field.annotation, *field.metadata, column]
    return TypeAdapter(list[cell], config=ConfigDict(allow_inf_nan=False))


@cache
def _kind(row_type: type[TrialRecord], column: str) -> Literal["number", "word", "text"]:
    """Return what a column holds, where a word is one of a fixed set.

    It follows from the column's type, so that an added column needs nothing here.
    """
    annotation = row_type.model_fields[column].annotation
    options = (annotation, *get_args(annotation))
    if any(get_origin(option) is Literal for option in options):
        return "word"
    return "number" if int in options or float in options else "text"


def number_columns(row_type: type[TrialRecord]) -> list[str]:
    """Return the names of the log's columns that hold numbers."""
    return [name for name in row_type.model_fields if _kind(row_type, name) == "number"]


def restore_name(cell: str, names: Sequence[str]) -> str:
    """Return the one name that a spreadsheet would have turned into this cell: 007 into 7, say."""
    if cell in names:
        return cell
    matches = [name for name in names if _as_resaved(name) == _as_resaved(cell)]
    return matches[0] if len(matches) == 1 else cell


def _as_resaved(text: str) -> str | float:
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return text.casefold()
