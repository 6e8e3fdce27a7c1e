"""`.twigsnap-files`: which files in a folder twigsnap wrote, and what they held."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

LISTING_NAME = ".twigsnap-files"


class ListedFile(NamedTuple):
    digest: str
    """Empty from release 1, which listed only the names of `analyze`'s files."""
    command: str
    name: str
    """Within the folder, with forward slashes."""


def digest(content: bytes) -> str:
    """Line endings are ignored, since Git on Windows changes them."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()


def read_listing(folder: Path) -> list[ListedFile]:
    path = folder / LISTING_NAME
    lines = path.read_text("utf-8", errors="replace").splitlines() if path.is_file() else []
    rows = [line.split("\t") for line in lines if line]
    files = [
        ListedFile(*row) if len(row) == 3 else ListedFile("", "analyze", row[0]) for row in rows
    ]
    return [file for file in files if _stays_inside(file.name)]


def listing_bytes(files: Iterable[ListedFile]) -> bytes:
    return "".join("\t".join(file) + "\n" for file in files).encode(errors="replace")


def _stays_inside(name: str) -> bool:
    """A listing may come with someone else's folder, and what it names can be deleted."""
    path = PureWindowsPath(name)  # It knows both kinds of slash.
    return not path.anchor and os.pardir not in path.parts
