"""How large a file may be, on disk, unpacked and as cells."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from experiment.errors import TwigsnapError

MAX_FILE_MB = 100
MAX_FILE_BYTES = MAX_FILE_MB * 1_000_000
MAX_CELLS = 20_000_000

Row = tuple[int, list[str]]
"""A line number, and that line's cells."""


def read_bytes(path: Path) -> bytes:
    if not path.is_file():
        raise TwigsnapError(f"There is no file {path}. Check the name and the folder.")
    require_size(path, path.stat().st_size)
    return path.read_bytes()


def require_size(path: Path, size_bytes: int) -> None:
    if size_bytes > MAX_FILE_BYTES:
        raise TwigsnapError(
            f"{path} holds over {MAX_FILE_MB} MB. Remove unused columns, or split it by person."
        )


def require_cells(path: Path, count: float) -> None:
    if count > MAX_CELLS:
        raise TwigsnapError(f"{path} has over {MAX_CELLS:,} cells. Remove unused columns.")


def bounded(rows: Iterable[Row], path: Path) -> Iterator[Row]:
    width = 1
    for count, row in enumerate(rows, start=1):
        width = max(width, len(row[1]))
        require_cells(path, count * width)
        yield row
