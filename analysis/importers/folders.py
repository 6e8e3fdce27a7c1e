"""Which files in a folder are the tables of data."""

import re
from pathlib import Path

from analysis.data.saved_frames import SAVED_FRAME_SUFFIXES
from analysis.importers.file_names import BIDS_LIST, bids_person
from analysis.importers.own_tables import is_own_table
from experiment.session.walking import Walk

# A folder often has the same data in two forms, so only the first of these kinds in it is read.
_KINDS = (
    (".csv", ".tsv", ".xlsx"),
    *((suffix,) for suffix in (".xls", ".ods", *SAVED_FRAME_SUFFIXES, ".txt", ".dat")),
)
_NOT_DATA = re.compile(r"\.|~\$|(read_?me|licen|notes?|codebook|columns|methods).*\.txt$", re.I)


def tables_in(walked: Walk) -> tuple[list[Path], list[Path]]:
    """Those to read, and those of another kind with a name of their own."""
    files = [e for e in walked.files if e.parent == walked.root and not _NOT_DATA.match(e.name)]
    kinds = [[each for each in files if each.suffix.lower() in kind] for kind in _KINDS]
    kinds = [own for kind in kinds if (own := [each for each in kind if not is_own_table(each)])]
    tables, *others = kinds or [[]]
    logs = [each for each in tables if each.name != BIDS_LIST]
    if not any(each.suffix.lower() in _KINDS[0] for each in logs) and (
        nested := _bids_logs(walked)
    ):
        return nested, []
    if any(map(bids_person, logs)):
        tables = logs
    stems = {each.stem for each in tables}
    return tables, [each for kind in others for each in kind if each.stem not in stems]


def _bids_logs(walked: Walk) -> list[Path]:
    """In the people's own folders, and so not in derivatives or sourcedata."""
    root = walked.root
    logs = [
        path
        for path in walked.named("sub-*.tsv")
        if root.name.startswith("sub-")
        or path.parent.relative_to(root).as_posix().startswith("sub-")
    ]
    answers = {path for path in logs if path.name.endswith("_beh.tsv")}
    events = (path for path in logs if path.name.endswith("_events.tsv"))
    # Where a run has both, they list the same trials.
    alone = (e for e in events if e.with_name(e.name.replace("_events.", "_beh.")) not in answers)
    return sorted([*answers, *alone])
