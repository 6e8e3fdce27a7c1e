"""A CSV, TSV or xlsx file -> numbered rows of text, and which of them is the header."""

import codecs
import csv
import io
import re
import warnings
import zipfile
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from bs4 import UnicodeDammit

from analysis.stats.column_names import plain
from experiment.errors import TwigsnapError

MAX_FILE_MB = 100
MAX_CELLS = 20_000_000
_HEADER_WITHIN = 50
# These head a count table's columns, but are values in a trial table.
_ALSO_VALUES = {"signal", "noise", "hit", "miss", "fa", "cr", "falsealarm", "correctrejection"}

Row = tuple[int, list[str]]
"""A line number, and that line's cells."""


def read_bytes(path: Path) -> bytes:
    if not path.is_file():
        raise TwigsnapError(f"There is no file {path}. Check the name and the folder.")
    _require_within_limit(path, path.stat().st_size)
    return path.read_bytes()


def read_rows(
    content: bytes, path: Path, expected: Collection[str], sheet: str | None
) -> tuple[list[Row], int]:
    """The rows, and the place of the header among them."""
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise TwigsnapError(f"{path} is an old or locked Excel file. Save it as .xlsx or CSV.")
    names = {plain(name) for name in expected}
    is_workbook = content.startswith(b"PK\x03\x04")
    rows: list[Row] = []
    if is_workbook:
        rows = _sheet_rows(content, path, sheet, names)
    elif content.removeprefix(codecs.BOM_UTF8):
        rows = _text_rows(content, path, names)
    if not any(any(cells) for _, cells in rows):
        raise TwigsnapError(f"{path} is empty.")
    return rows, max(
        range(min(len(rows), _HEADER_WITHIN)), key=lambda at: _header_score(rows[at][1], names)
    )


def cell_text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value).strip()


def _header_score(cells: list[str], names: set[str]) -> tuple[int, int]:
    known = {plain(cell) for cell in cells} & names
    is_telling = len(known) > (3 if known <= _ALSO_VALUES else 1)
    words = {cell for cell in cells if cell[:1].isalpha()}
    return len(known) if is_telling else 0, len(words)


def _text_rows(content: bytes, path: Path, names: set[str]) -> list[Row]:
    text = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if "\0" in text:
        raise TwigsnapError(f"{path} is not a table. Save it as CSV (UTF-8) or .xlsx.")
    # Joined files leave byte-order marks in the middle.
    text = text.replace("\ufeff", "").removesuffix("\x1a")

    def best_header(delimiter: str) -> tuple[int, int]:
        start = islice(_split(text[:200_000], delimiter), _HEADER_WITHIN)
        return max((_header_score(cells, names) for _, cells in start), default=(0, 0))

    rows: list[Row] = []
    try:
        rows.extend(_bounded(_split(text, max(",;\t|", key=best_header)), path))
    except csv.Error as error:
        raise TwigsnapError(
            f"{path}, after line {len(rows)}: {error}. Look for a quotation mark left open."
        ) from error
    _require_closed_quotes(rows, path)
    return rows


def _split(text: str, delimiter: str) -> Iterator[Row]:
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    line = 1
    for cells in reader:
        yield line, list(map(str.strip, cells))
        line = reader.line_num + 1


def _require_closed_quotes(rows: list[Row], path: Path) -> None:
    """A stray quotation mark swallows the rows after it into one cell."""
    width = max((len(cells) for _, cells in rows), default=0)
    following = [line for line, _ in rows[1:]]
    for (line, cells), next_line in zip(rows, [*following, 0], strict=False):
        for cell in cells if next_line != line + 1 else ():
            later = re.split(r"[\r\n]+", cell)[1:]
            if any(len(re.split(r"[,;\t|]", each)) >= max(width, 2) for each in later):
                raise TwigsnapError(
                    f"{path}, line {line}: a quotation mark is left open, and takes in the lines "
                    "after it. Close or remove it."
                )


def _sheet_rows(content: bytes, path: Path, sheet: str | None, names: set[str]) -> list[Row]:
    import openpyxl  # Slow to import.

    try:
        unpacked = zipfile.ZipFile(io.BytesIO(content)).infolist()
        _require_workbook(path, [member.filename for member in unpacked])
        _require_within_limit(path, sum(member.file_size for member in unpacked))
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        filled = {}
        for each in book.worksheets:
            if sheet is None or plain(each.title) == plain(sheet):
                each.reset_dimensions()  # Some programs state them wrongly.
                values = enumerate(each.iter_rows(values_only=True), start=1)
                rows = list(_bounded(((n, [*map(cell_text, row)]) for n, row in values), path))
                if any(any(cells) for _, cells in rows):
                    filled[each.title] = rows
    except TwigsnapError:
        raise
    except Exception as error:  # openpyxl passes on whatever its parsers raise.
        if path.suffix.lower() == ".zip":
            raise TwigsnapError(
                f"{path} is a damaged zip archive. Copy it again, and unzip it."
            ) from error
        raise TwigsnapError(f"{path} is not a readable .xlsx file. Save it again.") from error
    filled = _without_notes(filled, names)
    if len(filled) > 1 or (sheet is not None and not filled):
        sheets = ", ".join(filled or book.sheetnames)
        raise TwigsnapError(f"{path} has these sheets: {sheets}. Name one with --sheet.")
    return next(iter(filled.values()), [])


def _require_workbook(path: Path, members: list[str]) -> None:
    """A workbook is a zip archive, and so are many other things."""
    if any(name.startswith("xl/") for name in members):
        return
    if "mimetype" in members or "[Content_Types].xml" in members:
        raise TwigsnapError(f"{path} is not an Excel workbook. Save its table as .xlsx or CSV.")
    raise TwigsnapError(
        f"{path} is a zip archive. Unzip it (on Windows: right-click, Extract All), and give the "
        "folder or the table that comes out."
    )


def _without_notes(sheets: dict[str, list[Row]], names: set[str]) -> dict[str, list[Row]]:
    """Beside a sheet with known columns, a narrower one with none holds notes, and not data."""
    starts = {title: [row for _, row in rows[:_HEADER_WITHIN]] for title, rows in sheets.items()}
    widths = {title: max(sum(map(bool, row)) for row in rows) for title, rows in starts.items()}
    tables = [t for t, rows in starts.items() if any(_header_score(row, names)[0] for row in rows)]
    narrowest = min((widths[title] for title in tables), default=0)
    return {t: rows for t, rows in sheets.items() if t in tables or widths[t] >= narrowest}


def _bounded(rows: Iterable[Row], path: Path) -> Iterator[Row]:
    width = 1
    for count, row in enumerate(rows, start=1):
        width = max(width, len(row[1]))
        if count * width > MAX_CELLS:
            raise TwigsnapError(f"{path} has over {MAX_CELLS:,} cells. Remove unused columns.")
        yield row


def _require_within_limit(path: Path, size_bytes: int) -> None:
    if size_bytes > MAX_FILE_MB * 1_000_000:
        raise TwigsnapError(
            f"{path} holds over {MAX_FILE_MB} MB. Remove unused columns, or split it by person."
        )
