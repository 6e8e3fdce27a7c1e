"""Other people's files, or a DataFrame -> a study, or the flags that would give one."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pandas as pd

from analysis.importers.coding import Spellings, listed
from analysis.importers.file_names import (
    OutsideColumns,
    bids_person,
    name_columns,
    person_of,
    require_one_file_each,
    require_one_task,
)
from analysis.importers.flags import Columns, FlagsNeededError, offer
from analysis.importers.joining import joined
from analysis.importers.names import likely_names
from analysis.importers.one_table import Source, TableTrials, read_one
from analysis.importers.people import PLAIN_GROUP
from analysis.importers.reader import NO_ROWS_CHOSEN, few_values
from analysis.importers.tidy import FACTOR_PREFIX, StudyData
from analysis.io.limits import read_bytes
from analysis.io.text_table import TextTable, as_text_table, parse_text_table
from experiment.errors import Message, TwigsnapError

__all__ = ["Columns", "read_table", "read_tables"]

_NO_FLAGS = Columns()
_MAX_NAMED = 3


def read_table(source: Path | pd.DataFrame, flags: Columns = _NO_FLAGS) -> StudyData:
    if isinstance(source, Path):
        return read_tables([source], flags)
    with _showing(table := as_text_table(source)):
        return joined([read_one(Source(table, source, {}), flags)], flags)


def read_tables(paths: Sequence[Path], flags: Columns = _NO_FLAGS) -> StudyData:
    require_one_task(paths, flags)
    tables: dict[Path, TableTrials] = {}
    unchosen: dict[Path, TwigsnapError] = {}
    seen: dict[bytes, Path] = {}
    outside = OutsideColumns(flags)
    for path in dict.fromkeys(paths):
        content = read_bytes(path)
        if (twin := seen.get(content)) and twin.samefile(path):
            continue
        table = parse_text_table(content, path, expected=likely_names(flags), sheet=flags.sheet)
        try:
            with _showing(table):
                tables[path] = read_one(Source(table, path, outside.of(path)), flags)
        except TwigsnapError as error:
            if error.kind != NO_ROWS_CHOSEN:
                raise
            unchosen[path] = error
            continue
        if seen.setdefault(content, path) != path:
            raise TwigsnapError(
                "copied_file", f"{path} is a copy of {twin}. Give only one of them.", file=str(path)
            )
    if not tables:
        raise next(iter(unchosen.values()))
    tables = _spelt_alike(tables)
    notes = _notes_on_files(tables)
    if unchosen:
        names = listed((path.name for path in unchosen), 8)
        notes.append(Message("files_not_chosen", f"--where left out all of {names}."))
    ids = {path: each.likely_ids for path, each in tables.items() if each.likely_ids is not None}
    # One person's files can differ in base rate or payoff, with nothing but their names to say so.
    named = [replace(e, spare=e.spare.assign(**name_columns(path))) for path, e in tables.items()]
    with _showing(table):
        require_one_file_each(ids)
        return joined(named, flags, notes)


@contextmanager
def _showing(table: TextTable) -> Iterator[None]:
    """Give an error that asks for flags the columns to choose from."""
    try:
        yield
    except FlagsNeededError as error:
        raise error.with_columns(Path(table.origin).name, few_values(table)) from None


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


def _notes_on_files(tables: dict[Path, TableTrials]) -> list[Message]:
    files: dict[str, list[Path]] = defaultdict(list)
    for path, table in tables.items():
        for person in table.trials["participant"].unique():
            files[person].append(path)
    for person, found in files.items():
        # BIDS names are meant to join a person's files, but no two of those are the same.
        names = [e.stem if bids_person(e) else "" for e in found if person_of(e) == person]
        if len(set(names)) < len(names):
            raise TwigsnapError(
                "files_share_name",
                f"{listed(map(str, found))} share a name, and would count as one person. Rename "
                "them.",
                offer("If a column names the people", "participant"),
                participant=person,
            )
    several = {person: len(found) for person, found in files.items() if len(found) > 1}
    notes = [f"{who} is in {n} files, whose trials are pooled." for who, n in several.items()]
    if len(several) > _MAX_NAMED:
        notes = [f"{len(several)} people are each in several files, whose trials are pooled."]
    return [Message("files_pooled", note) for note in notes]
