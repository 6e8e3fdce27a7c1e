"""Results, exports, payment lists and backups that hold an ID, to be named and left alone."""

import re
import zipfile
from contextlib import suppress
from pathlib import Path

from analysis.importers.list_files import find_lists
from analysis.importers.list_rows import ListRows
from analysis.importers.own_tables import is_own_table
from analysis.importers.sessions.exports import is_exported_log
from experiment.errors import TwigsnapError
from experiment.protocol.loading import DEFAULT_CONFIG
from experiment.session.layout import MANIFEST_NAME
from experiment.session.walking import real_path, walk
from twigsnap.amending.holdings import Holdings, is_named_for, is_within, stored_in
from twigsnap.amending.mentions import as_shown, json_field, rows_of

# Enough for an export inside a few folders. A study's folder may be the user's whole home.
_MAX_DEPTH = 7
_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".ods")


def leftover_warnings(held: Holdings, of_copy: str) -> list[str]:
    """Name each place that will still hold the ID. `of_copy` says what to do about a mere copy."""
    of_others = (
        f"has other sessions with the ID {held.participant}, which were left alone. If they are "
        "the same person's, give the command again with that booth's folder as --data."
    )
    return [f"{e} {of_others if _has_others(e, held) else of_copy}" for e in _leftovers(held)]


def _has_others(path: Path, held: Holdings) -> bool:
    """Tell whether it holds sessions that are no copies of theirs, and may be a namesake's."""
    own = {each.identity for each in held.sessions}
    return any(each.manifest and each.identity not in own for each in stored_in(walk(path)))


def _leftovers(held: Holdings) -> list[Path]:
    """Return the files and folders of the study that will still hold the person's ID."""
    dealt_with = [*held.homes, *(each.path for each in (*held.sessions, *held.others))]
    passed = {real_path(each) for each in (*dealt_with, *find_lists(held.data))}
    found: list[Path] = []
    for study in _study_folders(held.data):
        walked, is_study = walk(study, max_depth=_MAX_DEPTH), (study / DEFAULT_CONFIG).exists()
        for path in (*walked.folders, *walked.files):
            real = real_path(path)
            if passed.isdisjoint((real, *real.parents)) and _holds(path, held, is_study):
                found.append(whole := _whole_of(path, study))
                passed.add(real_path(whole))
    return sorted(each for each in found if not is_within(each.parent, found))


def _study_folders(data: Path) -> list[Path]:
    """Return the data's study, and the current folder if commands have written results there."""
    here, above = Path.cwd(), data.absolute().parents
    studies = (each for each in (data.absolute(), *above) if (each / DEFAULT_CONFIG).exists())
    folders = [next(studies, data.absolute().parent)]
    if any((here / name).exists() for name in (DEFAULT_CONFIG, "results")):
        folders.append(here)
    return list(dict.fromkeys(map(as_shown, folders)))


def _holds(path: Path, held: Holdings, is_study: bool) -> bool:
    participant = held.participant
    if is_named_for(path, participant):
        return True
    with suppress(TwigsnapError, OSError, zipfile.BadZipFile):
        if path.name == MANIFEST_NAME:
            return json_field("participant", participant).search(path.read_bytes()) is not None
        if path.suffix == ".zip" and is_study:
            with zipfile.ZipFile(path) as archive:
                return any(_has_label(name, participant) for name in archive.namelist())
        if path.suffix.lower() not in _TABLE_SUFFIXES or path.with_name(MANIFEST_NAME).exists():
            return False
        if is_exported_log(path):
            is_likely = _has_label(path.name, participant)
        else:
            # Outside a study's own folder, other spreadsheets are none of twigsnap's business.
            is_likely = is_study or is_own_table(path) or path.stem == "participants"
        return is_likely and bool(rows_of(ListRows.read(path), participant, held.other_ids))
    return False


def _has_label(name: str, participant: str) -> bool:
    """Tell whether a file is named for the ID. An export drops all but its letters and digits."""
    label = re.sub("[^A-Za-z0-9]", "", participant)
    return re.search(rf"(sub|subject)-({re.escape(participant)}|{label}x*)[_/]", name) is not None


def _whole_of(path: Path, study: Path) -> Path:
    """Return the export, the results folder or the session that a file is part of, or the file."""
    for folder in (each for each in path.parents if each != study and each.is_relative_to(study)):
        signs = ["dataset_description.json"]
        if folder == path.parent:
            signs += ["results.json", "columns.txt", MANIFEST_NAME]
        if any((folder / name).exists() for name in signs):
            return folder
    return path
