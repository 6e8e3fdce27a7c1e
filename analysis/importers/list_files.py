"""Which files are the lab's list of participants, under whatever name they were saved."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from analysis.importers.own_tables import is_own_table
from analysis.io.private_paths import absolute_as_given
from experiment.outputs.listing import digest, read_listing
from experiment.protocol.loading import DEFAULT_CONFIG
from experiment.session.layout import find_sessions

# Notepad adds .txt to a name, and a sync client adds words before its ending.
_LIST_NAME = re.compile(r"participant(s.*|\.tsv)?\.(tsv|csv|txt|xlsx|xls|ods)", re.IGNORECASE)


def find_lists(data: Path) -> list[Path]:
    """Return every list that can speak of someone in a data folder, each once."""
    of_sessions = lists_by_session((each.path for each in find_sessions(data)), data)
    # With the last session gone, the folder's own lists still hold people.
    own = (path for folder in _list_folders(data, data) for path in _lists_in(folder))
    return _each_once([*own, *(path for paths in of_sessions.values() for path in paths)])


def lists_by_session(sessions: Iterable[Path], root: Path) -> dict[Path, list[Path]]:
    """Return the lists for each session's folder that was found in `root`, nearest first."""

    @cache
    def lists_from(start: Path) -> list[Path]:
        return [path for folder in _list_folders(start, root) for path in _lists_in(folder)]

    def of_session(session: Path) -> list[Path]:
        # Behind a symbolic link, a session has two sets of folders above it.
        forms = (absolute_as_given(session), session.resolve())
        return _each_once(path for each in forms for path in lists_from(each.parent.parent))

    return {session: of_session(session) for session in sessions}


def _list_folders(start: Path, root: Path) -> Iterator[Path]:
    """Yield `start`, and the folders above it as far as `root` or the nearest config.yaml."""
    start, roots = absolute_as_given(start), (absolute_as_given(root), root.resolve())
    above = [start, *start.parents]
    study = next((each for each in above if (each / DEFAULT_CONFIG).exists()), start)
    return (each for each in above if any(map(each.is_relative_to, (study, *roots))))


def _lists_in(folder: Path) -> list[Path]:
    named = sorted(each for each in folder.glob("*") if _LIST_NAME.fullmatch(each.name))
    return [each for each in named if each.is_file() and not _is_own_output(each)]


def _is_own_output(path: Path) -> bool:
    """Tell twigsnap's participants.csv, which it may be told to write anywhere, from a list."""
    if path.suffix.lower() != ".csv":
        return False
    written = {each.digest for each in read_listing(path.parent)}
    return is_own_table(path) or (bool(written) and digest(path.read_bytes()) in written)


def _each_once(paths: Iterable[Path]) -> list[Path]:
    first: dict[Path, Path] = {}
    for path in paths:
        first.setdefault(path.resolve(), path)
    return list(first.values())
