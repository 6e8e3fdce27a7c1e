"""An .xlsx, .xls or .ods workbook -> the rows of its sheets. Each library is slow to import."""

import io
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from analysis.data.header import is_chosen
from analysis.data.limits import Row, bounded, require_cells, require_size
from experiment.errors import TwigsnapError

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_Sheets = Iterator[tuple[str, Iterable[Iterable[Any]]]]


def is_workbook(content: bytes) -> bool:
    """By its first bytes, since many programs call their text files .xls."""
    return content.startswith((_ZIP, _OLD_EXCEL))


def cell_text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value).strip()


def sheet_rows(content: bytes, path: Path, sheet: str | None) -> dict[str, list[Row]]:
    """By title. A sheet other than the one asked for has no rows."""
    try:
        with warnings.catch_warnings(action="ignore"):
            sheets = _zipped(content, path) if content.startswith(_ZIP) else _xls(content)
            return {
                title: _as_text(values, path) if is_chosen(title, sheet) else []
                for title, values in sheets
            }
    except TwigsnapError:
        raise
    except Exception as error:  # The libraries pass on whatever their parsers raise.
        if path.suffix.lower() == ".zip":
            raise TwigsnapError(
                f"{path} is a damaged zip archive. Copy it again, and unzip it."
            ) from error
        raise TwigsnapError(
            f"{path} is not a readable workbook. Save it again as .xlsx or CSV, with no password."
        ) from error


def _as_text(values: Iterable[Iterable[Any]], path: Path) -> list[Row]:
    return list(bounded(((n, [*map(cell_text, row)]) for n, row in enumerate(values, 1)), path))


def _zipped(content: bytes, path: Path) -> _Sheets:
    """A workbook is a zip archive, and so are many other things."""
    archive = zipfile.ZipFile(io.BytesIO(content))
    members = archive.namelist()
    is_excel = any(name.startswith("xl/") for name in members)
    if not is_excel and not {"mimetype", "[Content_Types].xml"} & set(members):
        raise TwigsnapError(
            f"{path} is a zip archive. Unzip it (on Windows: right-click, Extract All), and give "
            "the folder or the table that comes out."
        )
    require_size(path, sum(member.file_size for member in archive.infolist()))
    if is_excel:
        return _xlsx(content)
    if "mimetype" not in members or b"spreadsheet" not in archive.read("mimetype"):
        raise TwigsnapError(f"{path} is not a workbook. Save its table as .xlsx or CSV.")
    if b'value-type="error"' in archive.read("content.xml"):  # calamine reads these as empty.
        raise TwigsnapError(
            f"{path} has cells with errors, such as #REF!. Mend them, or save it as .xlsx."
        )
    return _ods(content, path)


def _xlsx(content: bytes) -> _Sheets:
    import openpyxl

    for each in openpyxl.load_workbook(io.BytesIO(content), True, data_only=True).worksheets:
        each.reset_dimensions()  # Some programs state them wrongly.
        yield each.title, each.iter_rows(values_only=True)


def _xls(content: bytes) -> _Sheets:
    import xlrd

    def value(cell: Any) -> Any:
        """xlrd gives an error, a truth or a date as a number."""
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code[cell.value]
        if cell.ctype == xlrd.XL_CELL_DATE:
            return xlrd.xldate_as_datetime(cell.value, book.datemode)
        return bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value

    book = xlrd.open_workbook(file_contents=content, logfile=io.StringIO(), ragged_rows=True)
    for each in book.sheets():
        yield each.name, (map(value, row) for row in each.get_rows())


def _ods(content: bytes, path: Path) -> _Sheets:
    from python_calamine import CalamineWorkbook

    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    for each in map(book.get_sheet_by_name, book.sheet_names):
        last_row, last_column = each.end or (0, 0)
        require_cells(path, (last_row + 1) * (last_column + 1))
        yield each.name, each.to_python(skip_empty_area=False)
