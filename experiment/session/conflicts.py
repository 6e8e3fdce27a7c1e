"""The conflicted copies that a sync client leaves beside a file that two computers changed."""

import re
from pathlib import Path


def is_version_of(path: Path, name: str) -> bool:
    """Tell whether the file has that name, as it is or with a sync client's words added.

    OneDrive makes `trials-LABPC-2.csv`, Dropbox and Nextcloud `trials (conflicted copy …).csv`,
    Syncthing `trials.sync-conflict-….csv`, and Google Drive `trials (1).csv`. A name that starts
    with a dot or a tilde is that of a file still on its way.
    """
    stem, suffix = map(re.escape, name.rsplit(".", 1))
    pattern = rf"(?![.~])(.* )?{stem}([\W_].*)?\.{suffix}( \(.*\))?"
    return re.fullmatch(pattern, path.name, re.IGNORECASE) is not None


def conflicted_copies(path: Path) -> list[Path]:
    """Return the other versions of a file, which itself need not exist."""
    beside = sorted(path.parent.glob("*"))
    return [each for each in beside if each != path and is_version_of(each, path.name)]


def fullest_version(log: Path) -> Path:
    """Return the log, or the longest conflicted copy that has all of it and then goes on."""
    copies = conflicted_copies(log)
    if not copies:
        return log
    contents = {each: each.read_bytes() for each in copies}
    own = log.read_bytes() if log.exists() else b""
    longer = [
        each
        for each, content in contents.items()
        if content.startswith(own) and b"\n" in content[len(own) :].lstrip()
    ]
    return max(longer, key=lambda each: len(contents[each]), default=log)


def has_rival(file: Path, read: Path) -> bool:
    """Tell whether some version of a file holds lines that the version which was `read` lacks."""
    copies = [each for each in conflicted_copies(file) if each != read]
    if not copies:
        return False
    lines = _whole_lines(read)
    for others in map(_whole_lines, copies):
        # A log that a spreadsheet has saved differs from its first line on, and holds no more.
        is_alike = others[:1] == lines[:1] or file.suffix != ".csv"
        if len(others) > len(lines) or (is_alike and not {*others} <= {*lines}):
            return True
    return False


def _whole_lines(path: Path) -> list[bytes]:
    return [line for line in path.read_bytes().rpartition(b"\n")[0].splitlines() if line.strip()]
