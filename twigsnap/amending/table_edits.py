"""Changing a few cells or rows of a text table, and keeping every other byte of it."""

import io
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from bs4.dammit import EncodingDetector

from analysis.io.text_table import TextTable, parse_text_table
from experiment.errors import TwigsnapError

_DELIMITERS = "\t,;| "


def edited_table(
    path: Path, table: TextTable, column: str, cells: Mapping[int, str | None]
) -> bytes | None:
    """Return the file with that column's cell replaced on each line, or for None the row dropped.

    An edit counts only if the file then reads as it should. Where there is no such edit, as in a
    workbook, return None.
    """
    content, names = path.read_bytes(), list(table.frame.columns)
    place, wanted = names.index(column), []
    for line, row in zip(table.frame.index, table.frame.to_numpy().tolist(), strict=True):
        if (cell := cells.get(line, row[place])) is not None:
            wanted.append([*row[:place], cell, *row[place + 1 :]])
    _, marked = EncodingDetector.strip_byte_order_mark(content)
    # IDs and delimiters are ASCII, and Latin-1 carries the other bytes of such encodings unchanged.
    encoding = marked if marked and marked != "utf-8" else "latin-1"
    for delimiter in _DELIMITERS:
        with suppress(TwigsnapError, UnicodeError, IndexError):
            edited = _edited(content.decode(encoding), delimiter, place, cells).encode(encoding)
            frame = parse_text_table(edited, path, expected=names).frame
            if (list(frame.columns), frame.to_numpy().tolist()) == (names, wanted):
                return edited
    return None


def _edited(text: str, delimiter: str, place: int, cells: Mapping[int, str | None]) -> str:
    starts = [0]
    for line in io.StringIO(text, newline=""):
        starts.append(starts[-1] + len(line))
    for number, cell in sorted(cells.items(), reverse=True):
        row = list(_cells(text, starts[number - 1], delimiter))
        if cell is None:
            text = text[: row[0].start()] + text[row[-1].end() :]
        else:
            # Any quotation marks and spaces around the old ID stay.
            start, end = row[place].span("cell")
            new = re.sub(r'[^"\s]+', cell, text[start:end], count=1)
            text = text[:start] + new + text[end:]
    return text


def _cells(text: str, start: int, delimiter: str) -> Iterator[re.Match[str]]:
    """Yield the cells of the row at `start`, each with the delimiter or line break after it."""
    mark = r" \t" if delimiter == " " else re.escape(delimiter)
    pattern = re.compile(
        rf'(?P<cell> *(?:"(?:[^"]|"")*")?[^{mark}\r\n]*)(?:(?P<more>[{mark}])|\r\n?|\n|\Z)'
    )
    while cell := pattern.match(text, start):
        yield cell
        if not cell["more"]:
            return
        start = cell.end()
