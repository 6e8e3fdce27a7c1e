"""The last resort for a session whose own folder can no longer be written."""

import shutil
import uuid
from collections.abc import Sequence
from pathlib import Path

from experiment.disk import append_to, sync_folders
from experiment.session.kept_file import KeptFile


def rescue(files: Sequence[KeptFile], trials: KeptFile, participant: str) -> str:
    """Returns where the files were copied to or, failing that, the unsaved rows themselves."""
    # The home folder is seldom on the drive that has gone.
    folder = Path.home() / f"twigsnap-rescued-{participant}-{uuid.uuid4().hex[:8]}"
    if files and _copy(files, folder):
        return (
            f"The folder is incomplete, so the whole session was saved in {folder}. Copy those "
            "files into it before you resume or analyse."
        )
    lost = trials.unsaved().decode(errors="replace")
    if lost.count("\n") == 1:
        return f"All trials but the last are saved, and that one was:\n{lost}"
    return f"It could be saved nowhere else. Copy whatever rows follow:\n{lost}"


def _copy(files: Sequence[KeptFile], folder: Path) -> bool:
    try:
        folder.mkdir()
        for each in files:
            append_to(folder / each.path.name, bytes(each.content))
    except OSError:
        shutil.rmtree(folder, ignore_errors=True)
        return False
    sync_folders(folder, folder.parent)
    return True
