"""What a WAV file's header promises. libsndfile reads whatever is there, without complaint."""

import io
from pathlib import Path
from typing import Literal

_BYTE_ORDERS: dict[bytes, Literal["little", "big"]] = {
    b"RIFF": "little",
    b"RF64": "little",
    b"RIFX": "big",
}
# A program that writes to a pipe cannot go back to fill in the size, and states 2 or 4 GB instead.
_PLACEHOLDER_BYTES = 2**30


def missing_bytes(path: Path) -> int:
    """How much of the sound is lost from the end. 0 if there is no telling, or it is no WAV."""
    with path.open("rb") as file:
        order, long_size = _BYTE_ORDERS.get(file.read(12)[:4]), None
        while order and len(header := file.read(8)) == 8:
            name, size, start = header[:4], int.from_bytes(header[4:], order), file.tell()
            if name == b"ds64":  # RF64 states its sizes here: the file's, then the sound's.
                long_size = int.from_bytes(file.read(16)[8:], order)
            elif name == b"data":
                size, present = long_size or size, file.seek(0, io.SEEK_END) - start
                return max(size - present, 0) if size < _PLACEHOLDER_BYTES else 0
            file.seek(start + size + size % 2)
    return 0
