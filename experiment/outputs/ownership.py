"""The rule for every command's output: it replaces only what it wrote, and nobody has changed."""

import os
import stat
from collections.abc import Iterable, Mapping
from pathlib import Path

from experiment.errors import TwigsnapError
from experiment.outputs import release_1
from experiment.outputs.listing import LISTING_NAME, ListedFile, digest, listing_bytes, read_listing
from experiment.outputs.replacing import replace_files


def write_folder(
    folder: Path, contents: Mapping[str, bytes], command: str, inputs: Iterable[Path] = ()
) -> None:
    """Replace the command's earlier files there, including those that it no longer makes.

    `contents` is by name within the folder, the main file last. `inputs` were read to make it.
    """
    if folder.exists() and not folder.is_dir():
        raise TwigsnapError("TODO", f"{folder} is a file, and is left alone. Give --out a folder.")
    listed = read_listing(folder)
    obsolete = [
        file.name
        for file in listed
        if file.command == command
        and file.name not in contents
        and _is_own(folder, file.name, command, listed)
    ]
    written = [folder / name for name in (*contents, *obsolete) if (folder / name).exists()]
    for source in filter(Path.exists, inputs):
        if any(map(source.samefile, written)):
            raise TwigsnapError(
                "TODO",
                f"{source} is this command's input, and is left alone. Give --out another folder.",
            )
    _write(folder, contents, obsolete, command, listed, "give --out another folder")


def write_file(path: Path, content: bytes, command: str, flag: str) -> None:
    """Write one file, which the user named with `flag`."""
    if path.is_char_device() or path.is_fifo():  # Such as /dev/stdout.
        path.write_bytes(content)
        return
    if path.is_dir():
        raise TwigsnapError("TODO", f"{path} is a folder. Give {flag} the name of a file.")
    path = path.resolve() if path.is_symlink() else path
    listed = read_listing(path.parent)
    _write(path.parent, {path.name: content}, [], command, listed, f"give {flag} another name")


def write_new(contents: Mapping[Path, bytes]) -> None:
    """Write files that are the user's from then on, and so are never replaced."""
    for path in contents:
        if os.path.lexists(path):
            raise TwigsnapError(
                "TODO", f"{path} already exists, and is left alone. Name a new folder."
            )
    replace_files(contents)


def _write(
    folder: Path,
    contents: Mapping[str, bytes],
    obsolete: list[str],
    command: str,
    listed: list[ListedFile],
    remedy: str,
) -> None:
    problems = [
        f"{folder / name} {reason}, and is left alone. Rename, move or delete it, or {remedy}."
        for name in (*contents, *obsolete)
        if (reason := _reason_to_keep(folder, name, contents.get(name, b""), command, listed))
    ]
    if problems:
        raise TwigsnapError("TODO", "\n".join(problems[:10]))
    listing = [
        *(e for e in listed if e.name not in (*contents, *obsolete) and (folder / e.name).exists()),
        *(ListedFile(digest(content), command, name) for name, content in contents.items()),
    ]
    # The listing is the first to arrive, so a killed run leaves no file that it does not name.
    files = {LISTING_NAME: listing_bytes(listing), **contents}
    replace_files(
        {folder / name: content for name, content in files.items()},
        [folder / name for name in obsolete],
    )


def _reason_to_keep(
    folder: Path, name: str, new: bytes, command: str, listed: list[ListedFile]
) -> str | None:
    path = folder / name
    if not os.path.lexists(path):
        return None
    loses_nothing = path.is_file() and (
        path.stat().st_size == 0 or (path.stat().st_size == len(new) and path.read_bytes() == new)
    )
    if loses_nothing or _is_own(folder, name, command, listed):
        return None if path.stat().st_mode & stat.S_IWUSR else "is read-only"
    if any((file.command, file.name) == (command, name) for file in listed):
        return "has been changed since twigsnap wrote it"
    return f"is not as twigsnap {command} wrote it"


def _is_own(folder: Path, name: str, command: str, listed: list[ListedFile]) -> bool:
    if not (folder / name).is_file():
        return False
    # Not looked up by name, whose letter case may differ on Windows and macOS.
    digests = {file.name: file.digest for file in listed if file.command == command}
    content = (folder / name).read_bytes()
    if digest(content) in digests.values():
        return True
    return not digests.get(name) and release_1.wrote(command, folder, name, content, listed)
