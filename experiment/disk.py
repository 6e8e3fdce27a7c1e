"""Writing that survives a power cut."""

import os
import sys
import time
from contextlib import suppress
from io import FileIO
from pathlib import Path

# pip waits 1 s for the same reason. A scanner that reads a long recording can take more.
_HELD_LIMIT_S, _RETRY_S = 5.0, 0.05


def append(file: FileIO, content: bytes, durable: bool = True) -> None:
    """Add bytes to an open file, or leave it as it was if that fails.

    If `durable`, they are on the disk when this returns.
    """
    size = os.fstat(file.fileno()).st_size
    try:
        rest = memoryview(content)
        while rest:
            rest = rest[file.write(rest) :]
        if durable:
            _sync(file.fileno())
    except OSError:
        file.truncate(size)
        raise


def append_to(path: Path, content: bytes, durable: bool = True) -> None:
    """Open a file, making it if need be, and `append` to it."""
    with path.open("ab", buffering=0) as file:
        append(file, content, durable)


def replace(path: Path, content: bytes) -> None:
    """Write a file so that, whenever the power fails, it is either as it was or whole."""
    draft = path.with_name(f".{path.name}.new")
    draft.unlink(missing_ok=True)
    append_to(draft, content)
    move(draft, path)
    sync_folders(path.parent)


def move(source: Path, target: Path) -> None:
    """Rename a file or folder, replacing any file in the way.

    Windows refuses while a virus scanner or a sync client holds either, so there it is tried again.
    """
    deadline = time.monotonic() + _HELD_LIMIT_S
    while True:
        try:
            source.replace(target)
            return
        except PermissionError:
            if sys.platform != "win32" or time.monotonic() > deadline:
                raise
            time.sleep(_RETRY_S)


def sync_folders(*folders: Path) -> None:
    """Make the folders' new names survive a power cut. Windows has no such call."""
    for folder in folders:
        with suppress(OSError):
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                _sync(descriptor)
            finally:
                os.close(descriptor)


def _sync(descriptor: int) -> None:
    os.fsync(descriptor)
    if sys.platform == "darwin":
        import fcntl

        # There fsync stops at the drive's own cache. Network drives refuse to go further.
        with suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
