"""Which files in a folder are the tables of data."""

import re
from pathlib import Path

from analysis.data.saved_frames import SAVED_FRAME_SUFFIXES
from analysis.importers.file_names import BIDS_LIST, bids_person
from analysis.importers.own_tables import is_own_table

# A folder often has the same data in two forms, so only the first of these kinds in it is read.
_KINDS = (
    (".csv", ".tsv", ".xlsx"),
    *((suffix,) for suffix in (".xls", ".ods", *SAVED_FRAME_SUFFIXES, ".txt", ".dat")),
)
_NOT_DATA = re.compile(r"\.|~\$|(read_?me|licen|notes?|codebook|columns|methods).*\.txt$", re.I)


def tables_in(root: Path) -> tuple[list[Path], list[Path]]:
    """Those to read, and those of another kind with a name of their own."""
    files = [each for each in sorted(root.iterdir()) if not _NOT_DATA.match(each.name)]
    kinds = [[each for each in files if each.suffix.lower() in kind] for kind in _KINDS]
    kinds = [own for kind in kinds if (own := [each for each in kind if not is_own_table(each)])]
    tables, *others = kinds or [[]]
    logs = [each for each in tables if each.name != BIDS_LIST]
    if not any(each.suffix.lower() in _KINDS[0] for each in logs) and (nested := _bids_logs(root)):
        return nested, []
    if any(map(bids_person, logs)):
        tables = logs
    stems = {each.stem for each in tables}
    return tables, [each for kind in others for each in kind if each.stem not in stems]


def _bids_logs(root: Path) -> list[Path]:
    """In the people's own folders, and so not in derivatives or sourcedata."""
    people = [root] if root.name.startswith("sub-") else root.glob("sub-*/")
    logs = [path for each in people for path in each.rglob("sub-*.tsv")]
    answers = {path for path in logs if path.name.endswith("_beh.tsv")}
    events = (path for path in logs if path.name.endswith("_events.tsv"))
    # Where a run has both, they list the same trials.
    alone = (e for e in events if e.with_name(e.name.replace("_events.", "_beh.")) not in answers)
    return sorted([*answers, *alone])
