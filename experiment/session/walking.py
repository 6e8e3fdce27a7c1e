"""The one walk through a user's folders, which follows links and names what it cannot enter."""

import os
from collections import deque
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from experiment.errors import Message


@dataclass
class Walk:
    """What is at or below a folder. Paths begin with that folder, and lead through any links."""

    root: Path
    files: list[Path] = field(default_factory=list)
    folders: list[Path] = field(default_factory=list)
    """Each real folder once, under the path with the fewest links."""
    links: list[Path] = field(default_factory=list)
    """Every link to a folder or to nothing, followed or not."""
    problems: list[Message] = field(default_factory=list)
    """A sentence for each place that may hold data, and could not be searched."""
    unsearched: list[Path] = field(default_factory=list)
    """The places that those sentences name."""

    def pass_over(self, kind: str, path: Path, why: str) -> None:
        """Note a place that could not be searched. `why` completes a sentence after its path."""
        self.unsearched.append(path)
        self.problems.append(Message(kind, f"{path} {why}", path=str(path)))

    def named(self, pattern: str) -> list[Path]:
        """Return the files whose names match a pattern such as `*.tsv`."""
        return [path for path in self.files if fnmatchcase(path.name, pattern)]


def is_link(path: Path) -> bool:
    """Tell whether it is a symbolic link or a Windows junction, which `is_symlink` denies."""
    try:
        path.readlink()
    except (OSError, ValueError):
        return False
    return True


def real_path(path: Path) -> Path:
    """Return the path without links. Unlike `Path.resolve`, it raises nothing on a loop."""
    return Path(os.path.realpath(path))


def walk(root: Path, *, enter_hidden: bool = False, max_depth: int | None = None) -> Walk:
    """Search `root`, which need not exist. A hidden folder's name starts with a dot."""
    walked, entered = Walk(root), set[Path]()
    is_there = root.is_dir() or is_link(root)
    waiting = deque([(root, real_path(root), 0)] if is_there else [])
    while waiting:
        folder, real, depth = waiting.popleft()
        if real in entered:
            continue
        entered.add(real)
        for path in _subfolders(folder, walked):
            if depth == max_depth or (path.name.startswith(".") and not enter_hidden):
                continue
            if not is_link(path):
                waiting.appendleft((path, real / path.name, depth + 1))
                continue
            walked.links.append(path)
            target = real_path(path)
            if target not in entered and (target in real.parents or _is_above(target, root)):
                # Up there are the study's results and rehearsals, and other studies.
                walked.pass_over(
                    "link_leads_up",
                    path,
                    "is a link to a folder above it, and is not followed. Link to the booth's "
                    "data folder itself.",
                )
            else:
                waiting.append((path, target, depth + 1))
    for paths in (walked.files, walked.folders, walked.links):
        paths.sort()
    walked.problems.sort()
    return walked


def _is_above(folder: Path, root: Path) -> bool:
    return folder in real_path(root).parents


def _subfolders(folder: Path, walked: Walk) -> list[Path]:
    """Add the folder's files to the walk, and return whatever else is in it."""
    try:
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
    except OSError as error:
        if is_link(folder) and not isinstance(error, PermissionError):
            walked.pass_over(
                "broken_link",
                folder,
                "is a link that leads nowhere, so nothing in it is read. Connect its drive, or "
                "delete the link.",
            )
        else:
            why = f"cannot be opened ({error.strerror}), so nothing in it is read."
            walked.pass_over("folder_unreadable", folder, why)
        return []
    walked.folders.append(folder)
    others = []
    for entry in entries:
        path = folder / entry.name
        if entry.name.lower().endswith(".lnk"):
            walked.pass_over(
                "windows_shortcut",
                path,
                "is a Windows shortcut, which cannot be followed. If it leads to sessions, copy "
                "their folder here.",
            )
        if _is_file(entry):
            walked.files.append(path)
        else:
            others.append(path)
    return others


def _is_file(entry: os.DirEntry[str]) -> bool:
    """Count anything but a folder or a broken link as a file."""
    try:
        return entry.is_file() if entry.is_symlink() else not entry.is_dir()
    except OSError:
        return False
