"""Putting a set of files in place: all of them, or none."""

import errno
import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from experiment.disk import move


def replace_files(contents: Mapping[Path, bytes], obsolete: Sequence[Path] = ()) -> None:
    """Write `contents` and remove `obsolete`. An error or Ctrl-C leaves everything as it was.

    Files are renamed one by one, since their folder may be in use or hold other files. All the old
    leave before any new arrives, so not even a killed process leaves a mix. The last of `contents`
    is the first to leave and the last to arrive: where it stands, the set is whole.
    """
    leaving = [path for path in (*obsolete, *contents) if os.path.lexists(path)]
    with ExitStack() as undo:
        for path, content in contents.items():
            with _explained(path):
                _make_folder(path.parent, undo)
                undo.callback(_discard, _hidden(path, "new"))
                _write_draft(path, content)
        # Windows refuses to rename a file that a spreadsheet has open, so that shows here.
        for path in reversed(leaving):
            with _explained(path):
                _rename(path, _hidden(path, "old"), undo)
        for path in contents:
            with _explained(path):
                _rename(_hidden(path, "new"), path, undo)
        undo.pop_all()
    for path in (*obsolete, *contents):
        _discard(_hidden(path, "old"))


def _hidden(path: Path, stage: str) -> Path:
    """Always the same name, so that the next run clears what a killed one left."""
    return path.with_name(f".{path.name}.twigsnap-{stage}")


def _write_draft(path: Path, content: bytes) -> None:
    draft = _hidden(path, "new")
    with draft.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())  # A network drive may say only now that it is full.
    with suppress(OSError):
        shutil.copymode(path, draft)  # A private list of payments stays private.


def _make_folder(folder: Path, undo: ExitStack) -> None:
    for each in reversed((folder, *folder.parents)):
        if not each.exists():
            undo.callback(_discard_folder, each)
            each.mkdir(exist_ok=True)


def _rename(source: Path, target: Path, undo: ExitStack) -> None:
    # Registered first, since Ctrl-C can come between any two lines.
    undo.callback(lambda: None if os.path.lexists(source) else move(target, source))
    move(source, target)


def _discard(path: Path) -> None:
    with suppress(OSError):
        path.unlink()


def _discard_folder(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    """Names the file that the user knows, and not its hidden draft."""
    try:
        yield
    except OSError as error:
        remedy = ". Free some space" if error.errno == errno.ENOSPC else ""
        reason = f"{error.strerror or error}. No file was changed{remedy}"
        raise OSError(error.errno, reason, str(path)) from error
