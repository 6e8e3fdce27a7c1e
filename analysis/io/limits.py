"""How large a file may be, on disk, unpacked and as cells."""

import bz2
import gzip
import io
import lzma
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from experiment.errors import TwigsnapError

MAX_FILE_MB = 100
MAX_FILE_BYTES = MAX_FILE_MB * 1_000_000
MAX_CELLS = 20_000_000
# By their first bytes, since R packs its files in any of these ways under one ending.
_UNPACKERS: dict[bytes, Callable[[io.BytesIO], Any]] = {
    b"\x1f\x8b\x08": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7z": lzma.open,
}

Row = tuple[int, list[str]]
"""A line number, and that line's cells."""


def unpacked_name(path: Path) -> Path:
    """Return the path without a last .gz, so that p01.csv.gz is named and read as p01.csv."""
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def read_bytes(path: Path) -> bytes:
    """Return a file's content, unpacked if it is compressed."""
    if not path.is_file():
        raise TwigsnapError(
            "no_such_file", f"There is no file {path}. Check the name and the folder."
        )
    require_size(path, path.stat().st_size)
    return unpacked(path.read_bytes(), path)


def unpacked(content: bytes, path: Path) -> bytes:
    """Return what compressed bytes hold, and any others as they are."""
    if not (unpacker := _UNPACKERS.get(content[:3])):
        return content
    try:
        content = bytes(unpacker(io.BytesIO(content)).read(MAX_FILE_BYTES + 1))
    except (EOFError, OSError, lzma.LZMAError, zlib.error) as error:
        raise TwigsnapError(
            "unreadable_file",
            f"{path} is not a readable compressed file: it is cut short or damaged. Copy or "
            "download it again.",
        ) from error
    require_size(path, len(content))
    return content


def require_size(path: Path, size_bytes: int) -> None:
    if size_bytes > MAX_FILE_BYTES:
        raise TwigsnapError(
            "file_too_large",
            f"{path} holds over {MAX_FILE_MB} MB. Remove unused columns, or split it by person.",
            limit_mb=MAX_FILE_MB,
        )


def require_cells(path: Path, count: float) -> None:
    if count > MAX_CELLS:
        raise TwigsnapError(
            "too_many_cells",
            f"{path} has over {MAX_CELLS:,} cells. Remove unused columns.",
            limit=MAX_CELLS,
        )


def bounded(rows: Iterable[Row], path: Path) -> Iterator[Row]:
    """Yield the rows, and stop with an error as soon as they hold too many cells."""
    count = 0
    for row in rows:
        require_cells(path, count := count + (len(row[1]) or 1))
        yield row
