"""`.twigsnap-files`: which files in a folder twigsnap wrote, and what they held."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

LISTING_NAME = ".twigsnap-files"


class Entry(NamedTuple):
    digest: str
    """Empty from release 1, which listed only the names of `analyze`'s files."""
    command: str
    name: str
    """Within the folder, with forward slashes."""


def digest(content: bytes) -> str:
    """Line endings are ignored, since Git on Windows changes them."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()


def read_listing(folder: Path) -> list[Entry]:
    path = folder / LISTING_NAME
    lines = path.read_text("utf-8", errors="replace").splitlines() if path.is_file() else []
    rows = [line.split("\t") for line in lines if line]
    entries = [Entry(*row) if len(row) == 3 else Entry("", "analyze", row[0]) for row in rows]
    return [entry for entry in entries if _stays_inside(entry.name)]


def listing_bytes(entries: Iterable[Entry]) -> bytes:
    return "".join("\t".join(entry) + "\n" for entry in entries).encode(errors="replace")


def _stays_inside(name: str) -> bool:
    """A listing may come with someone else's folder, and what it names can be deleted."""
    path = PureWindowsPath(name)  # It knows both kinds of slash.
    return not path.anchor and os.pardir not in path.parts
