"""Which of a file's first rows names the columns, and which of its sheets holds the table."""

import re
from collections.abc import Collection, Iterable, Mapping
from itertools import islice
from pathlib import Path

from analysis.column_names import plain
from analysis.io.limits import Row
from experiment.errors import Remedy, TwigsnapError

HEADER_WITHIN, _ROWS_COMPARED = 50, 200
# These head a count table's columns, but are values in a trial table.
_ALSO_VALUES = {"signal", "noise", "hit", "miss", "fa", "cr", "falsealarm", "correctrejection"}


def choose_sheet(at_terminal: str, names: Iterable[str]) -> Remedy:
    return Remedy("choose_sheet", at_terminal, {"names": list(names)})


def sheet_needed(path: Path, noun: str, names: Collection[str]) -> TwigsnapError:
    """Return the error for a file that has several tables, or none of the name given."""
    return TwigsnapError(
        "sheet_needed",
        f"{path} has these {noun}: {', '.join(names)}.",
        choose_sheet("Name one with --sheet.", names),
        names=list(names),
    )


def header_score(cells: list[str], names: set[str]) -> tuple[int, int]:
    """Return how many of the cells are among the expected plain names, and how many are words."""
    known = {plain(cell) for cell in cells} & names
    is_telling = len(known) > (3 if known <= _ALSO_VALUES else 1)
    words = {cell for cell in cells if cell[:1].isalpha()}
    return len(known) if is_telling else 0, len(words)


def header_scores(rows: Iterable[Row], names: set[str]) -> list[tuple[int, int]]:
    """Return the score of each row that could be the header. The first of the best is it.

    A row that has every expected name ends the search.
    """
    scores = []
    for _, cells in islice(rows, HEADER_WITHIN):
        scores.append(header_score(cells, names))
        if names and scores[-1][0] == len(names):
            break
    return scores or [(0, 0)]


def header_place(rows: list[Row], path: Path, names: set[str]) -> int:
    """Return which row is the header, and refuse a table that has none.

    With no header, a row of values scores best. Those are numbers, or come again below it.
    """
    scores = header_scores(rows, names)
    place = scores.index(max(scores))
    header = rows[place][1]
    if set(map(plain, header)) & (names - _ALSO_VALUES):
        return place
    below = [cells for _, cells in rows[place + 1 :][:_ROWS_COMPARED] if cells != header]
    are_values = [
        bool(re.fullmatch(r"[-−\d.,\s]+", name)) or any([name] == row[at : at + 1] for row in below)
        for at, name in enumerate(header)
        if name
    ]
    if sum(are_values) > len(are_values) / 2:
        raise TwigsnapError(
            "no_header",
            f"{path} has no header. Add a first line that names each column, such as "
            "participant,stimulus,response for trials, or hit,miss,fa,cr for counts.",
        )
    return place


def is_chosen(title: str, sheet: str | None) -> bool:
    """Return whether a sheet may be read: it is the one asked for, or none was."""
    return sheet is None or plain(title) == plain(sheet)


def only_table(
    sheets: Mapping[str, list[Row]], path: Path, sheet: str | None, names: set[str], noun: str
) -> str:
    """Return the title of the table. Beside known columns, a narrower sheet holds only notes."""
    filled = {title: rows for title, rows in sheets.items() if rows and is_chosen(title, sheet)}
    widths = {
        title: max(sum(map(bool, cells)) for _, cells in rows[:HEADER_WITHIN])
        for title, rows in filled.items()
    }
    known = [title for title, rows in filled.items() if max(header_scores(rows, names))[0]]
    narrowest = min((widths[title] for title in known), default=0)
    tables = [title for title in filled if widths[title] >= narrowest]
    if not tables and sheet is None:
        raise TwigsnapError("empty_file", f"{path} is empty.")
    if len(tables) != 1:
        raise sheet_needed(path, noun, tables or sheets)
    return tables[0]
