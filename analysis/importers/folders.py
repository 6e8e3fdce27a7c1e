"""Which files in a folder are the tables of data."""

import re
from functools import partial
from pathlib import Path

from analysis.column_names import plain
from analysis.importers.coding import listed
from analysis.importers.file_names import BIDS_LIST, bids_person
from analysis.importers.flags import Columns
from analysis.importers.names import likely_names
from analysis.importers.own_tables import is_own_table
from analysis.io.limits import unpacked_name
from analysis.io.saved_frames import SAVED_FRAME_SUFFIXES
from analysis.io.text_table import read_text_table
from experiment.errors import TwigsnapError
from experiment.session.walking import Walk

# A folder often has the same data in two forms, so only the first of these kinds in it is read.
_KINDS = (
    (".csv", ".tsv", ".xlsx"),
    *((suffix,) for suffix in (".xls", ".ods", *SAVED_FRAME_SUFFIXES, ".txt", ".dat")),
)
_NOT_DATA = re.compile(r"\.|~\$|(read_?me|licen|notes?|codebook|columns|methods).*\.txt$", re.I)


def tables_in(walked: Walk) -> tuple[list[Path], list[Path]]:
    """Return the files to read, and those of another kind that hold something else."""
    for path in walked.unsearched:
        is_person = path.name.startswith("sub-") and path.suffix in ("", ".tsv")
        name = unpacked_name(Path(path.name.removesuffix(".lnk")))
        if is_person or (path.parent == walked.root and any(map(partial(_is_of, name), _KINDS))):
            raise TwigsnapError(
                "unsearched_folder",
                next(e for e in walked.problems if e.startswith(f"{path} ")),
                path=str(path),
            )
    files = [e for e in walked.files if e.parent == walked.root and not _NOT_DATA.match(e.name)]
    kinds = [[each for each in files if _is_of(each, kind)] for kind in _KINDS]
    kinds = [own for kind in kinds if (own := [each for each in kind if not is_own_table(each)])]
    tables, *others = kinds or [[]]
    logs = [each for each in tables if each.name != BIDS_LIST]
    if not any(_is_of(each, _KINDS[0]) for each in logs) and (nested := _bids_logs(walked)):
        return nested, []
    if any(map(bids_person, logs)):
        tables = logs
    stems = {unpacked_name(each).stem for each in tables}
    unread = [each for kind in others for each in kind if unpacked_name(each).stem not in stems]
    if alike := [each.name for each in unread if _is_like(each, tables[0])]:
        raise TwigsnapError(
            "several_kinds_of_table",
            f"{walked.root} has tables of several kinds. {listed(alike, 8)} may hold more data, or "
            "the same again. Name the files to read, as in "
            f"{walked.root / ('*' + tables[0].suffix)}.",
            files=alike,
        )
    # A table that was unpacked beside its archive is the same table.
    return [e for e in tables if e == unpacked_name(e) or unpacked_name(e) not in tables], unread


def _is_of(path: Path, kind: tuple[str, ...]) -> bool:
    return unpacked_name(path).suffix.lower() in kind


def _is_like(other: Path, table: Path) -> bool:
    """Tell whether a file's name differs only in its numbers, or it has the table's columns."""
    if len({re.sub(r"\d+", "0", unpacked_name(each).stem) for each in (other, table)}) == 1:
        return True
    try:
        first, second = (
            read_text_table(e, expected=likely_names(Columns())) for e in (other, table)
        )
    except TwigsnapError:
        return False
    return len({*map(plain, first.frame)} & {*map(plain, second.frame)} - {""}) > 1


def _bids_logs(walked: Walk) -> list[Path]:
    """In the people's own folders, and so not in derivatives or sourcedata."""
    root = walked.root
    logs = [
        path
        for path in (*walked.named("sub-*.tsv"), *walked.named("sub-*.tsv.gz"))
        if root.name.startswith("sub-")
        or path.parent.relative_to(root).as_posix().startswith("sub-")
    ]
    named = {unpacked_name(path): path for path in reversed(logs)}
    answers = {path for path in named if path.name.endswith("_beh.tsv")}
    events = (path for path in named if path.name.endswith("_events.tsv"))
    # Where a run has both, they list the same trials.
    alone = (e for e in events if e.with_name(e.name.replace("_events.", "_beh.")) not in answers)
    return sorted(named[path] for path in (*answers, *alone))
