"""Other people's files, or a DataFrame -> a study, or the flags that would give one."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from analysis.data.limits import read_bytes
from analysis.data.text_table import as_text_table, parse_text_table
from analysis.data.tidy import FACTOR_PREFIX, StudyData
from analysis.importers.coding import Spellings, listed
from analysis.importers.file_names import (
    OutsideColumns,
    bids_person,
    one_file_each_warnings,
    person_of,
    require_one_task,
)
from analysis.importers.flags import Columns, FlagsNeededError, Remedy, combined
from analysis.importers.joining import joined
from analysis.importers.names import likely_names
from analysis.importers.one_table import Source, TableTrials, read_one
from analysis.importers.people import PLAIN_GROUP
from analysis.importers.reader import NoRowsChosenError
from experiment.errors import TwigsnapError

__all__ = ["Columns", "read_table", "read_tables"]

_NO_FLAGS = Columns()
_MAX_NAMED, _MAX_FURTHER_REMEDIES = 3, 5


def read_table(source: Path | pd.DataFrame, flags: Columns = _NO_FLAGS) -> StudyData:
    if isinstance(source, Path):
        return read_tables([source], flags)
    return joined([_read(Source(as_text_table(source), source, {}, True), flags)], flags)


def read_tables(paths: Sequence[Path], flags: Columns = _NO_FLAGS) -> StudyData:
    require_one_task(paths, flags)
    tables: dict[Path, TableTrials] = {}
    unchosen: dict[Path, NoRowsChosenError] = {}
    seen: dict[bytes, Path] = {}
    outside = OutsideColumns(flags)
    for path in dict.fromkeys(paths):
        content = read_bytes(path)
        if (twin := seen.get(content)) and twin.samefile(path):
            continue
        table = parse_text_table(content, path, expected=likely_names(flags), sheet=flags.sheet)
        try:
            tables[path] = _read(Source(table, path, outside.of(path), len(paths) == 1), flags)
        except NoRowsChosenError as error:
            unchosen[path] = error
            continue
        if seen.setdefault(content, path) != path:
            raise TwigsnapError(f"{path} is a copy of {twin}. Give only one of them.")
    if not tables:
        raise next(iter(unchosen.values()))
    tables = _spelt_alike(tables)
    notes = _notes_on_files(tables)
    if unchosen:
        notes.append(f"--where left out all of {listed((each.name for each in unchosen), 8)}.")
    ids = {path: each.likely_ids for path, each in tables.items() if each.likely_ids is not None}
    return joined(list(tables.values()), flags, notes, one_file_each_warnings(ids))


def _read(source: Source, flags: Columns) -> TableTrials:
    try:
        return read_one(source, flags)
    except FlagsNeededError as error:
        tried = [_completed(each, source, flags) for each in error.remedies]
        # The likeliest stands even if a cell must be mended first.
        working = [remedy for place, (remedy, works) in enumerate(tried) if works or not place]
        raise FlagsNeededError(error.problem, *working) from None


def _completed(remedy: Remedy, source: Source, flags: Columns) -> tuple[Remedy, bool]:
    """With the flags that the table would ask for next; and whether it is then read."""
    for _ in range(_MAX_FURTHER_REMEDIES):
        try:
            table = read_one(source, tried := flags.changed(remedy.changes))
            if source.is_alone:
                joined([table], tried)
        except TwigsnapError as error:
            if not (isinstance(error, FlagsNeededError) and error.remedies):
                break
            remedy = Remedy(remedy.when, combined(remedy.changes, error.remedies[0].changes))
        else:
            return remedy, table.trials["is_signal"].nunique() == 2
    return remedy, False


def _spelt_alike(tables: dict[Path, TableTrials]) -> dict[Path, TableTrials]:
    """Each file may spell a name in its own way."""
    spellings: dict[str, Spellings] = defaultdict(Spellings)

    def unified(table: pd.DataFrame) -> pd.DataFrame:
        parts = ("participant", "condition", PLAIN_GROUP)
        names = (e for e in table.columns if e in parts or e.startswith(FACTOR_PREFIX))
        return table.assign(**{e: spellings[e].unify(table[e].dropna()) for e in names})

    return {
        path: replace(e, trials=unified(e.trials.reset_index(drop=True)), people=unified(e.people))
        for path, e in tables.items()
    }


def _notes_on_files(tables: dict[Path, TableTrials]) -> list[str]:
    files: dict[str, list[Path]] = defaultdict(list)
    for path, table in tables.items():
        for person in table.trials["participant"].unique():
            files[person].append(path)
    for person, found in files.items():
        # BIDS names are meant to join a person's files, but no two of those are the same.
        names = [e.stem if bids_person(e) else "" for e in found if person_of(e) == person]
        if len(set(names)) < len(names):
            raise TwigsnapError(
                f"{listed(map(str, found))} share a name, and would count as one person. Rename "
                "them, or give --participant."
            )
    several = {person: len(found) for person, found in files.items() if len(found) > 1}
    if len(several) > _MAX_NAMED:
        return [f"{len(several)} people are each in several files, whose trials are pooled."]
    return [
        f"{who} is in {count} files, whose trials are pooled." for who, count in several.items()
    ]
