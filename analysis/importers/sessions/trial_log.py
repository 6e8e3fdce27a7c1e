"""A session's `trials.csv` -> its trials, whether or not a spreadsheet has re-saved the file."""

import pickle
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin, overload

from pydantic import TypeAdapter, ValidationError

from analysis.io.limits import read_bytes
from analysis.io.text_table import TextTable, parse_text_table
from experiment.errors import Message
from experiment.protocol.model import Protocol
from experiment.protocol.sections import ANSWER_KEYS
from experiment.session.integrity import DamagedSessionError
from experiment.session.reader import parse_trial, split_log
from experiment.session.record import Manifest, TrialRecord, csv_line, once_per_protocol
from experiment.session.scoring import total_points

_CUT_SHORT = "a last row cut short"


@dataclass(frozen=True, repr=False, eq=False)
class TrialLog(Sequence[TrialRecord]):
    """A session's trials in the order played, held as packed columns.

    An object for each trial or number would be most of a study's memory, so they are made only when
    they are asked for. To go through all of a study's trials, use `column`.
    """

    row_type: type[TrialRecord]
    packed: Mapping[str, bytes]
    """The pickled values of each field of `row_type`, in their order."""
    length: int
    points: float
    """The total, worked out again from the answers and the stored payoffs."""

    @classmethod
    def of(cls, records: Sequence[TrialRecord], manifest: Manifest) -> "TrialLog":
        names = manifest.row_type.model_fields
        columns = [*zip(*(vars(record).values() for record in records), strict=True)]
        packed = dict(zip(names, map(pickle.dumps, columns or [()] * len(names)), strict=True))
        return cls(manifest.row_type, packed, len(records), total_points(records, manifest.blocks))

    def column(self, name: str) -> tuple[Any, ...]:
        """Return each trial's value. A follow-up that the protocol does not ask is all None."""
        return pickle.loads(self.packed[name]) if name in self.packed else (None,) * self.length

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and tuple(self) == tuple(other)

    def __len__(self) -> int:
        return self.length

    def __iter__(self) -> Iterator[TrialRecord]:
        return _as_records(self.row_type, map(self.column, self.packed))

    def __reversed__(self) -> Iterator[TrialRecord]:
        return iter(self[::-1])

    @overload
    def __getitem__(self, place: int) -> TrialRecord: ...
    @overload
    def __getitem__(self, place: slice) -> tuple[TrialRecord, ...]: ...
    def __getitem__(self, place: int | slice) -> TrialRecord | tuple[TrialRecord, ...]:
        columns = map(self.column, self.packed)
        if isinstance(place, slice):
            return tuple(_as_records(self.row_type, (column[place] for column in columns)))
        return next(_as_records(self.row_type, ([column[place]] for column in columns)))


def _as_records(
    row_type: type[TrialRecord], columns: Iterable[Sequence[Any]]
) -> Iterator[TrialRecord]:
    """Yield the records of columns that are already validated, in the order of the fields."""
    names = tuple(row_type.model_fields)
    state: dict[str, Any] = dict.fromkeys(("__pydantic_extra__", "__pydantic_private__"))
    state["__pydantic_fields_set__"] = {*names}
    for values in zip(*columns, strict=True):
        record = row_type.__new__(row_type)
        state["__dict__"] = dict(zip(names, values))  # noqa: B905
        record.__setstate__(state)
        yield record


def read_log(log: Path, manifest: Manifest) -> TextTable:
    """Return a log's cells, without whatever a crash left of a last row."""
    content, torn = read_bytes(log), b""
    if content.startswith(csv_line(manifest.columns)):
        # Cut off before decoding, since a crash can also split a character.
        content, torn = split_log(content)
    table = parse_text_table(content, log, expected=manifest.columns)
    return replace(table, left_out=table.left_out | {_CUT_SHORT: 1}) if torn.strip() else table


def trials_in(table: TextTable, manifest: Manifest) -> tuple[list[TrialRecord], dict[str, int]]:
    """Return a log's trials in order, and the numbers of its other rows, by reason.

    It may have been sorted, translated or joined to itself. A row that comes twice counts once.
    """
    log, left_out = Path(table.origin), dict(table.left_out)
    if missing := [name for name in manifest.columns if table.column(name) is None]:
        flaw = f"it has lost the column {', '.join(missing)}"
        raise DamagedSessionError(log, Message("lost_column", flaw, columns=missing))
    if len(table.frame) and _is_cut_short(table):
        table = table.without_lines(table.frame.index[-1:])
        left_out[_CUT_SHORT] = 1
    by_number: dict[int, TrialRecord] = {}
    for line, record in zip(table.frame.index.tolist(), _records(table, manifest), strict=True):
        first = by_number.setdefault(record.trial, record)
        if first is not record and first != record:
            flaw = f"on line {line}, trial {record.trial} is given twice, and differently"
            raise DamagedSessionError(log, Message("trial_given_twice", flaw, trial=record.trial))
    if repeats := len(table.frame) - len(by_number):
        left_out["copies of another row"] = repeats
    return [by_number[number] for number in sorted(by_number)], left_out


def _is_cut_short(table: TextTable) -> bool:
    """Return whether the last row ends part way through `listener`, which is the last column."""
    last = table.cells("listener")[-1].lower()
    return any(whole != last and whole.startswith(last) for whole in ("human", "simulated"))


def _records(table: TextTable, manifest: Manifest) -> Iterator[TrialRecord]:
    """Return each line's record. An empty cell, or a column that it lacks, has its default."""
    row_type, lines = manifest.row_type, table.frame.index
    given = {name: _values(table, name, manifest) for name in manifest.columns}
    columns, errors = [], {}
    for name, field in row_type.model_fields.items():
        cells = given.get(name, [None] * len(lines))
        if not field.is_required() and field.default is not None:
            cells = [field.default if cell is None else cell for cell in cells]
        try:
            columns.append(_column_type(row_type, name).validate_python(cells))
        except ValidationError as error:
            errors[int(error.errors()[0]["loc"][0])] = error
    if errors:
        # The first bad row by itself raises the error that a user should see.
        row = {name: cells[min(errors)] for name, cells in given.items()}
        parse_trial(row, manifest, table.origin, int(lines[min(errors)]))
        raise errors[min(errors)]
    return _as_records(row_type, columns)


@cache
def _column_type(row_type: type[TrialRecord], column: str) -> TypeAdapter[list[Any]]:
    field = row_type.model_fields[column]
    cell: Any = Annotated[field.annotation, *field.metadata, column]
    return TypeAdapter(list[cell])


def _values(table: TextTable, column: str, manifest: Manifest) -> list[Any]:
    """Return a column's numbers, or its text as the writer spelt it. An empty cell is None."""
    if _kind(manifest.row_type, column) == "number":
        return table.number_list(column)
    cells = table.cells(column)
    spellings = {cell: _restored(cell, column, manifest) or None for cell in set(cells)}
    return list(map(spellings.__getitem__, cells))


def _restored(cell: str, column: str, manifest: Manifest) -> str:
    """Undo what a spreadsheet does to a cell of text."""
    if column == "participant":
        return restore_name(cell, [manifest.participant])
    if column == "condition":
        return restore_name(cell, _condition_names(manifest.protocol))
    if column in _key_columns(manifest.protocol):
        cell = cell and restore_name(cell.lower(), ANSWER_KEYS)
    elif column == "task" or _kind(manifest.row_type, column) == "word":
        cell = cell.lower()
    return "" if cell.lower() in ("n/a", "na") else cell


@once_per_protocol
def _condition_names(protocol: Protocol) -> list[str]:
    return list(dict.fromkeys(block.condition.name for block in protocol.blocks()))


@once_per_protocol
def _key_columns(protocol: Protocol) -> set[str]:
    follow_ups = (follow_up for task in protocol.tasks for follow_up in task.follow_ups)
    return {"key", *(follow_up.columns[1] for follow_up in follow_ups)}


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
