"""An .xlsx, .xls or .ods workbook -> the rows of its sheets. Each library is slow to import."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from itertools import compress, count, pairwise
from pathlib import Path
from typing import IO, Any
from xml.etree.ElementTree import Element, iterparse

from analysis.io.header import is_chosen, only_table
from analysis.io.limits import Row, bounded, require_cells, require_size, unpacked_name
from experiment.errors import TwigsnapError

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_OFFICE, _TABLE, _TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("office", "table", "text")
)
NOT_COMPUTED = "=(never computed)"
"""The text of a cell whose formula has no value in the file."""
_WIDEST_GAP = 1000
_Sheets = Iterator[tuple[str, Iterable[Row]]]
_Runs = list[tuple[int, str]]
"""A row's cells, each after the number of times that it is repeated."""


def is_workbook(content: bytes) -> bool:
    """Return whether the first bytes are a workbook's. Many programs call their text files .xls."""
    return content.startswith((_ZIP, _OLD_EXCEL))


def cell_text(value: Any) -> str:
    """Return a stored value as text, with no decimals on a whole number."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value).strip()


def table_rows(content: bytes, path: Path, sheet: str | None, names: set[str]) -> list[Row]:
    """Return the filled rows of the sheet that holds the table."""
    sheets = _sheet_rows(content, path, sheet)
    rows = sheets[title := only_table(sheets, path, sheet, names, "sheets")]
    filled: set[int] = set()
    for _, cells in rows:
        filled.update(compress(count(), cells))
    for left, right in pairwise([0, *sorted(filled)]):
        if right - left > _WIDEST_GAP:
            line = next(line for line, cells in rows if any(cells[right : right + 1]))
            raise TwigsnapError(
                "stray_cell",
                f"{path}, sheet {title}: the cell {_address(line, right)} lies far "
                "to the right of the table. Delete it, or move it next to the table.",
                cell=_address(line, right),
            )
    if unpacked_name(path).suffix.lower() == ".ods":  # Its rows all reach to the sheet's edge.
        require_cells(path, len(rows) * (width := max(filled) + 1))
        return [(line, cells + [""] * (width - len(cells))) for line, cells in rows]
    return rows


def _address(line: int, place: int) -> str:
    from openpyxl.utils import get_column_letter

    return f"{get_column_letter(place + 1)}{line}"


def _sheet_rows(content: bytes, path: Path, sheet: str | None) -> dict[str, list[Row]]:
    """Return each sheet's filled rows, by title. A sheet other than the one asked for has none."""
    try:
        with warnings.catch_warnings(action="ignore"):
            sheets = _zipped(content, path) if content.startswith(_ZIP) else _xls(content)
            chosen = ((title, rows if is_chosen(title, sheet) else ()) for title, rows in sheets)
            return {title: _filled(rows, path) for title, rows in chosen}
    except TwigsnapError:
        raise
    except Exception as error:  # The libraries pass on whatever their parsers raise.
        if path.suffix.lower() == ".zip":
            raise TwigsnapError(
                "unreadable_file", f"{path} is a damaged zip archive. Copy it again, and unzip it."
            ) from error
        raise TwigsnapError(
            "unreadable_file",
            f"{path} is not a readable workbook. Save it again as .xlsx or CSV, with no password.",
        ) from error


def _filled(rows: Iterable[Row], path: Path) -> list[Row]:
    return [row for row in bounded(rows, path) if any(row[1])]


def _as_text(values: Iterable[Iterable[Any]]) -> Iterator[Row]:
    return enumerate(([*map(cell_text, row)] for row in values), start=1)


def _zipped(content: bytes, path: Path) -> _Sheets:
    """Return the sheets of an .xlsx or .ods file, and refuse any other zip archive."""
    archive = zipfile.ZipFile(io.BytesIO(content))
    members = archive.namelist()
    is_excel = any(name.startswith("xl/") for name in members)
    if not is_excel and not {"mimetype", "[Content_Types].xml"} & set(members):
        raise TwigsnapError(
            "zip_archive",
            f"{path} is a zip archive. Unzip it (on Windows: right-click, Extract All), and give "
            "the folder or the table that comes out.",
        )
    require_size(path, sum(member.file_size for member in archive.infolist()))
    if is_excel:
        return _xlsx(content, archive)
    if "mimetype" not in members or b"spreadsheet" not in archive.read("mimetype"):
        raise TwigsnapError(
            "not_a_table", f"{path} is not a workbook. Save its table as .xlsx or CSV."
        )
    return _ods(archive.open("content.xml"), path)


def _xlsx(content: bytes, archive: zipfile.ZipFile) -> _Sheets:
    import openpyxl

    def rows(sheet: Any) -> Iterator[Row]:
        sheet.reset_dimensions()  # Some programs state them wrongly.
        lacking = _uncomputed(archive.read(sheet._worksheet_path), is_stale)  # noqa: SLF001
        for line, cells in _as_text(sheet.iter_rows(values_only=True)):
            for place in lacking.get(line, ()):
                cells[place] = NOT_COMPUTED
            yield line, cells

    # openpyxl reports this request as made even where the file does not make it.
    settings = archive.read("xl/workbook.xml") if "xl/workbook.xml" in archive.namelist() else b""
    is_stale = bool(re.search(rb"fullCalcOnLoad=.(1|true)", settings))
    for worksheet in openpyxl.load_workbook(io.BytesIO(content), True, data_only=True).worksheets:
        yield worksheet.title, rows(worksheet)


def _uncomputed(sheet: bytes, is_stale: bool) -> dict[int, list[int]]:
    """Return the places of the formulas that have no result, by line.

    XlsxWriter stores 0 for each, and asks that the workbook be computed when it is opened.
    """
    from openpyxl.utils import coordinate_to_tuple

    lacking: dict[int, list[int]] = {}
    zeros: dict[int, int] = {}
    computed, line = set(), 0
    has_formulas = re.search(rb"<(\w+:)?f[ >/]", sheet)
    for _, row in iterparse(io.BytesIO(sheet)) if has_formulas else ():
        if row.tag.endswith("}row"):
            line, place = int(row.get("r", line + 1)), -1
            for cell in row:
                place = coordinate_to_tuple(cell.get("r"))[1] - 1 if cell.get("r") else place + 1
                if cell.find("{*}f") is None:
                    continue
                result, is_text = cell.findtext("{*}v"), cell.get("t") == "str"
                if result is None or not (result or is_text):
                    lacking.setdefault(line, []).append(place)
                elif result == "0" and is_stale:
                    zeros.setdefault(place, line)
                else:
                    computed.add(place)
            row.clear()
    for place in zeros.keys() - computed:
        lacking.setdefault(zeros[place], []).append(place)
    return lacking


def _xls(content: bytes) -> _Sheets:
    import xlrd

    def value(cell: Any) -> Any:
        """xlrd gives an error, a truth or a date as a number."""
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code[cell.value]
        if cell.ctype == xlrd.XL_CELL_DATE:
            return xlrd.xldate_as_datetime(cell.value, book.datemode)
        if is_from_xlwt and cell.ctype == xlrd.XL_CELL_TEXT and not cell.value:
            return NOT_COMPUTED
        return bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value

    # It signs its files so, and stores empty text only in place of a formula's result.
    is_from_xlwt = b"None".ljust(112) in content
    book = xlrd.open_workbook(file_contents=content, logfile=io.StringIO(), ragged_rows=True)
    for sheet in book.sheets():
        yield sheet.name, _as_text(map(value, row) for row in sheet.get_rows())


def _ods(xml: IO[bytes], path: Path) -> _Sheets:
    """Yield the sheets, read from their XML.

    The libraries lay out every sheet in full, which takes gigabytes if one cell lies far off.
    """

    def spread(rows: list[tuple[range, _Runs]]) -> Iterator[Row]:
        sizes = (len(lines) * times for lines, runs in rows for times, _ in runs)
        require_cells(path, sum(sizes))
        for lines, runs in rows:
            cells = [text for times, text in runs for _ in range(times)]
            yield from ((line, cells) for line in lines)

    rows: list[tuple[range, _Runs]] = []
    lines = range(1)
    for _, part in iterparse(xml):
        if part.tag == f"{_TABLE}table-row":
            times = int(part.get(f"{_TABLE}number-rows-repeated", 1))
            lines = range(lines.stop, lines.stop + times)
            runs = [
                (int(cell.get(f"{_TABLE}number-columns-repeated", 1)), _ods_text(cell))
                for cell in part
            ]
            while runs and not runs[-1][1]:
                runs.pop()
            rows += [(lines, runs)] if runs else []
            part.clear()
        elif part.tag == f"{_TABLE}table":
            if title := part.get(f"{_TABLE}name"):
                yield title, spread(rows)
            rows, lines = [], range(1)


def _ods_text(cell: Element) -> str:
    """Return a cell's stored value, or else the text that it shows, as for an error."""
    if number := cell.get(f"{_OFFICE}value"):
        return cell_text(float(number))
    if truth := cell.get(f"{_OFFICE}boolean-value"):
        return str(truth.lower() in ("true", "1"))
    if date := cell.get(f"{_OFFICE}date-value"):
        return date.replace("T", " ")
    stored = cell.get(f"{_OFFICE}string-value") or cell.get(f"{_OFFICE}time-value")
    for space in cell.iter(f"{_TEXT}s"):
        space.text = " "
    shown = ["".join(paragraph.itertext()) for paragraph in cell.findall(f"{_TEXT}p")]
    text = (stored or "\n".join(shown)).strip()
    # LibreOffice saves a result of "" as an empty paragraph.
    is_result = text or (shown and cell.get(f"{_OFFICE}value-type", "string") == "string")
    return NOT_COMPUTED if cell.get(f"{_TABLE}formula") and not is_result else text
