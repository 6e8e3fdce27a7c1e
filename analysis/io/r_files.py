"""An R file -> one of its data frames or matrices.

Only that object's own vectors are converted, since rdata fails on many functions and models.
"""

import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from analysis.column_names import plain
from analysis.io.header import header_score, is_chosen, only_table
from analysis.io.limits import require_cells, unpacked, unpacked_name
from experiment.errors import TwigsnapError

_VECTORS = ("LGL", "INT", "REAL", "CPLX", "STR")
_Columns = Iterator[tuple[str, Any]]
"""Each column's name, and its values if they can be read."""


@dataclass(frozen=True)
class _Object:
    """An object as rdata parses it."""

    node: Any
    convert: Callable[[Any], Any]

    @property
    def kind(self) -> str:
        return str(self.node.info.type.name)

    def attribute(self, name: str) -> "_Object | None":
        return dict(self._pairs(self.node.attributes)).get(name)

    def listed(self, attribute: str) -> list[Any]:
        """Return an attribute's values, and none if it is absent."""
        values = self.attribute(attribute)
        return values.vector() if values else []

    def vector(self) -> list[Any]:
        """Return the bare values, with None for NA."""
        if self.kind == "STR":
            return [*map(self.convert, self.node.value)]
        return list(self.node.value.tolist()) if self.kind in _VECTORS else []

    def members(self) -> list[tuple[str, "_Object"]]:
        """Return the objects of a workspace or a list, with their names."""
        if self.kind != "VEC":
            return list(self._pairs(self.node))
        names = self.listed("names") or [""] * len(self.node.value)
        parts = (replace(self, node=node) for node in self.node.value)
        return [(name or "", part) for name, part in zip(names, parts, strict=True)]

    def _pairs(self, node: Any) -> Iterator[tuple[str, "_Object"]]:
        while node is not None and node.info.type.name == "LIST":
            yield self.convert(node.tag), replace(self, node=node.value[0])
            node = node.value[1]


def r_frame(
    content: bytes, path: Path, sheet: str | None, names: set[str]
) -> tuple[pd.DataFrame, list[str]]:
    """Return the table, and the names of the columns and other tables that are left out."""
    root = _parsed(unpacked(content, path), path)
    objects = [(unpacked_name(path).stem, root)] if _is_table(root) else root.members()
    tables = {name: member for name, member in objects if name and _is_table(member)}
    headers = {name: _column_names(member) for name, member in tables.items()}
    chosen = [name for name in tables if is_chosen(name, sheet)]
    if chosen and not any(map(headers.get, chosen)):
        raise TwigsnapError(
            "no_header",
            f"{path}: '{chosen[0]}' has no column names. In R, give them as in "
            f"colnames({chosen[0]}) <- c('stimulus', 'response'), and save it again.",
            table=chosen[0],
        )
    if not tables:
        return pd.DataFrame(), []

    # Beside a data frame, a matrix is most often a summary, unless only it has known columns.
    ranks = {
        name: (header_score(headers[name], names)[0] > 0, _is_frame(tables[name]))
        for name in chosen
    }
    if any(_is_frame(tables[name]) for name in chosen) and max(ranks.values())[1]:
        headers = {name: headers[name] for name in chosen if _is_frame(tables[name])}
    first_rows = {name: [(0, header)] for name, header in headers.items() if header}
    title = only_table(first_rows, path, sheet, names, "tables")
    columns = [*_row_names(tables[title]), *_columns(tables[title])]
    unread = [name for name, values in columns if values is None]
    if needed := [name for name in unread if plain(name) in names]:
        raise TwigsnapError(
            "unreadable_variable",
            f"{path}: the column '{needed[0]}' is a list or an array. In R, make it a vector with "
            "one value a row, and save it again.",
            variable=needed[0],
        )
    read = ((name, values) for name, values in columns if values is not None)
    series = [pd.Series(values, name=name, dtype=object) for name, values in read]
    return pd.concat(series, axis=1), unread + [name for name in chosen if name != title]


def _parsed(content: bytes, path: Path) -> _Object:
    """Return the file's object, or the list of a workspace's objects."""
    import rdata

    def sequence(name: bytes) -> Callable[[Any], Any]:
        """R stores 1:1e9 in a few bytes."""

        def expand(state: Any) -> Any:
            require_cells(path, state.value[0])
            return rdata.parser.DEFAULT_ALTREP_MAP[name](state)

        return expand

    bounded = {name: sequence(name) for name in (b"compact_intseq", b"compact_realseq")}
    parsed = rdata.parser.parse_file(
        io.BytesIO(content), altrep_constructor_dict={**rdata.parser.DEFAULT_ALTREP_MAP, **bounded}
    )
    converter = rdata.conversion.SimpleConverter(default_encoding=parsed.extra.encoding)
    return _Object(parsed.object, converter.convert)


def _is_frame(table: _Object) -> bool:
    return table.kind == "VEC" and "data.frame" in table.listed("class")


def _is_table(table: _Object) -> bool:
    return _is_frame(table) or (table.kind in _VECTORS and len(table.listed("dim")) == 2)


def _dimension(matrix: _Object, axis: int) -> tuple[str, list[Any]]:
    """Return the title of a matrix's rows or columns, and their names."""
    dimensions = matrix.attribute("dimnames")
    title, labels = dimensions.members()[axis] if dimensions else ("", None)
    return title, labels.vector() if labels else []


def _column_names(table: _Object) -> list[str]:
    names = table.listed("names") if _is_frame(table) else _dimension(table, 1)[1]
    return [name or "" for name in names]


def _row_names(table: _Object) -> _Columns:
    """Yield the rows' own names as a column, since they may be people."""
    title, names = ("", table.listed("row.names")) if _is_frame(table) else _dimension(table, 0)
    are_numbers = all(isinstance(name, int | None) or str(name).isdigit() for name in names)
    if names and not (are_numbers and _is_frame(table)):
        yield title or "row name", names


def _columns(table: _Object) -> _Columns:
    """Yield a table's columns. One that is itself a table is split, as by R's write.csv."""
    if not _is_frame(table):
        values, (height, width) = _values(table), table.listed("dim")
        for at, name in enumerate(_column_names(table) or map(str, range(1, width + 1))):
            yield name, values[at * height : (at + 1) * height]
        return
    for name, column in table.members():
        if _is_table(column):
            parts = list(_columns(column))
            for part, values in parts:
                yield f"{name}.{part}" if len(parts) > 1 else name, values
        elif column.kind in _VECTORS and len(column.listed("dim")) < 2:
            yield name, _values(column)
        else:
            yield name, _unlisted(column)


def _unlisted(column: _Object) -> list[Any] | None:
    """Return the values of a list column, if no row has more than one."""
    cells = [cell for _, cell in column.members()]
    is_flat = all(
        cell.kind == "NILVALUE" or (cell.kind in _VECTORS and len(cell.node.value) < 2)
        for cell in cells
    )
    if not cells or not is_flat or column.listed("dim") or "POSIXlt" in column.listed("class"):
        return None
    return [next(iter(_values(cell)), None) for cell in cells]


def _values(vector: _Object) -> list[Any]:
    """Return a factor's levels, and SPSS labels where every value has one."""
    values, classes = vector.vector(), vector.listed("class")
    if "factor" in classes:
        labels = dict(enumerate(vector.listed("levels"), start=1))
    elif "haven_labelled" in classes and (codes := vector.attribute("labels")):
        labels = dict(zip(codes.vector(), codes.listed("names"), strict=True))
    else:
        return values
    are_labelled = all(value in labels or pd.isna(value) for value in values)
    return [*map(labels.get, values)] if are_labelled else values
