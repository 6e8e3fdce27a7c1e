"""Text with commas, semicolons, tabs, bars or spaces between its cells -> rows."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from statistics import median_low

from bs4 import UnicodeDammit

from analysis.data.header import HEADER_WITHIN, header_scores
from analysis.data.limits import Row, bounded
from experiment.errors import TwigsnapError

_START_CHARACTERS = 200_000
FROM_E_PRIME = (
    "Open the .edat file in E-DataAid, export it as tab-delimited text (File, Export), and give "
    "that file."
)


def text_rows(content: bytes, path: Path, names: set[str]) -> tuple[list[Row], str]:
    """Return the rows, and the character that parts their cells."""
    text = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if "\0" in text:
        raise TwigsnapError(f"{path} is not a table. Save it as CSV (UTF-8) or .xlsx.")
    # Joined files leave byte-order marks in the middle.
    text = text.replace("\ufeff", "").removesuffix("\x1a")
    if text.lstrip().startswith("*** Header Start ***"):
        raise TwigsnapError(f"{path} is an E-Prime log, and not a table. {FROM_E_PRIME}")
    rows: list[Row] = []
    try:
        delimiter = _delimiter(text[:_START_CHARACTERS], names)
        rows.extend(bounded(_split(text, delimiter), path))
    except csv.Error as error:
        raise TwigsnapError(
            f"{path}, after line {len(rows)}: {error}. Look for a quotation mark left open."
        ) from error
    _require_closed_quotes(rows, path)
    # R's write.table names or numbers the rows, and gives that column no name.
    if re.match(r'"[^\n]*\n"', text) and {len(e) for _, e in rows[1:]} == {len(rows[0][1]) + 1}:
        rows[0][1].insert(0, "" if rows[1][1][0].isdigit() else "row name")
    if delimiter == " ":
        _require_no_gaps(rows, path, names)
    return rows, delimiter


def _delimiter(start: str, names: set[str]) -> str:
    """Titles and cells hold spaces too, so those count only where nothing else makes columns."""

    def start_of(delimiter: str) -> list[Row]:
        return list(islice(_split(start, delimiter), HEADER_WITHIN))

    rows = {each: start_of(each) for each in ",;\t|"}
    scores = {each: max(header_scores(own, names)) for each, own in rows.items()}
    best = max(scores, key=scores.__getitem__)
    known, words = scores[best]
    if known or (words > 1 and _usual_width(rows[best]) > 1):
        return best
    spaced = start_of(" ")
    _, words = max(header_scores(spaced, names))
    return " " if words > 1 and _usual_width(spaced) > 1 else best


def _usual_width(rows: list[Row]) -> int:
    return median_low([len(cells) for _, cells in rows if cells] or [0])


def _split(text: str, delimiter: str) -> Iterator[Row]:
    if delimiter == " ":
        text = re.sub(r"(?<! ) +(?=[\r\n]|$)", "", re.sub("[\t\u00a0]", " ", text))
        text = text.removeprefix("# ")  # NumPy marks its header so.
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
            if any(_cells_in(each) >= max(width, 2) for each in later):
                raise TwigsnapError(
                    f"{path}, line {line}: a quotation mark is left open, and takes in the lines "
                    "after it. Close or remove it."
                )


def _cells_in(line: str) -> int:
    return len(re.split(r"[,;\t|]", line))


def _require_no_gaps(rows: list[Row], path: Path, names: set[str]) -> None:
    """Between spaces an empty cell leaves no trace, and those after it move left."""
    scores = header_scores(rows, names)
    header, *body = rows[scores.index(max(scores)) :]
    for line, cells in body:
        if any("\n" in cell or "\r" in cell for cell in cells):
            raise TwigsnapError(f"{path}, line {line}: a quotation mark is left open. Close it.")
        if cells and len(cells) != len(header[1]):
            raise TwigsnapError(
                f"{path}, line {line}: spaces separate {len(cells)} cells here, and "
                f"{len(header[1])} column names on line {header[0]}. Name every column, write NA "
                "in each empty cell, put text with a space in quotation marks, and remove notes."
            )
