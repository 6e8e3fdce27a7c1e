"""The paths that a user gives -> the two tables, and who in them is in the sample."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from analysis.column_names import plain
from analysis.importers.coding import listed
from analysis.importers.folders import tables_in
from analysis.importers.foreign import Columns, read_table, read_tables
from analysis.importers.list_files import lists_by_session
from analysis.importers.own_tables import is_own_table
from analysis.importers.participant_list import with_lists
from analysis.importers.sessions.answers import (
    describe_answers,
    question_warnings,
    sessions_by_person,
)
from analysis.importers.sessions.counting import once_each, try_loading, without_simulated
from analysis.importers.sessions.exports import is_exported_log, load_exported
from analysis.importers.sessions.loading import Session, load_session
from analysis.importers.sessions.rewording import rewording_warnings
from analysis.importers.sessions.to_tables import study_data
from analysis.importers.tidy import StudyData
from analysis.io.private_paths import PathShortener, without_values
from analysis.study.person_data import PersonData
from analysis.study.sample import people_of
from analysis.study.session_verdicts import judge
from experiment.errors import TwigsnapError, near_match
from experiment.session.layout import MANIFEST_NAME, TRIALS_NAME, logs_without_manifest, sessions_in
from experiment.session.walking import walk
from experiment.workers import Mapper

Progress = Callable[[Iterable[Any], int, str], Iterable[Any]]
"""Passes items through, given their number and what is being done to them."""


def no_progress(items: Iterable[Any], total: int, description: str) -> Iterable[Any]:
    return items


@dataclass
class Sources:
    given: Sequence[Path]
    loaders: dict[Path, Callable[[], Session]] = field(default_factory=dict)
    tables: list[Path] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """Of files that lie beside the tables, and are not read."""
    lists: dict[Path, list[Path]] = field(default_factory=dict)
    """The lab's lists of participants, by session folder."""
    subfolders: list[Path] = field(default_factory=list)
    """Those around the sessions, whose names may be people's."""

    def shortener(self, for_files: bool) -> PathShortener:
        hidden = self.subfolders if for_files else ()
        return PathShortener(self.given, [*self.lists, *self.tables], hidden)

    def sessions(
        self,
        progress: Progress = no_progress,
        mapper: Mapper = map,
        covariates: Collection[str] = (),
    ) -> list[Session]:
        """A damaged session becomes a warning, unless it leaves nothing to analyse."""
        loaded = mapper(try_loading, list(self.loaders.items()))
        found = once_each(progress(loaded, len(self.loaders), "Reading"))
        problems = [why for _, why in found.unread]
        if not found.sessions:
            raise TwigsnapError("TODO", "\n".join(problems[:10]))
        self.warnings += [
            f"{copy.origin} is a copy of {copy.counted}: counted once.{copy.caution}"
            for copy in found.copies
        ]
        self.warnings += [
            f"A session could not be read, and is left out. {without_values(problem)}"
            for problem in problems
        ]
        sessions, warnings = with_lists(_with_verdicts(found.sessions), self.lists, covariates)
        self.warnings += warnings
        return sessions


def _with_verdicts(sessions: Sequence[Session]) -> list[Session]:
    """Mark the sessions that the rules exclude, where another could describe the same person."""
    repeated = filter(_may_disagree, sessions_by_person(sessions).values())
    excluded = {each.origin for own in repeated for each in own if judge(each).excluded}
    return [replace(e, breaks_rules=True) if e.origin in excluded else e for e in sessions]


def _may_disagree(own: Sequence[Session]) -> bool:
    """Tell whether two of a person's sessions can answer one question. Judging them is slow."""
    stored = [each.manifest for each in own]
    forms = {(each.group, each.protocol.items, each.protocol.visit_names) for each in stored}
    is_repeated = len({each.visit for each in stored}) < len(stored)
    return len(forms) > 1 or (is_repeated and bool(stored[0].protocol.items))


@dataclass(frozen=True, repr=False)
class Sample:
    """The data as read and sorted into people, before anything is fitted."""

    title: str
    data: StudyData
    people: Sequence[PersonData]
    warnings: Sequence[str] = ()
    sessions: Sequence[Session] = ()
    """One for each row of the participant table, unless that came from other people's tables."""
    warnings_for_files: Sequence[str] = ()
    """The warnings without the names of subfolders, which only a screen may show."""


def read_sample(
    sources: Sources, columns: Columns, pool: bool, progress: Progress, mapper: Mapper = map
) -> Sample:
    """Read the sources. What the sample says of them names no folder above those given."""
    if sources.tables:
        title = sources.tables[0].name if len(sources.tables) == 1 else "Several tables"
        data = read_tables(sources.tables, columns)
        data = replace(data, notes=(*data.notes, *sources.notes))
        sample = _of_tables(title, data)
    else:
        sample = _of_sessions(sources, columns, pool, progress, mapper)
    for_screen, for_files = sources.shortener(for_files=False), sources.shortener(for_files=True)
    return replace(
        sample,
        data=replace(sample.data, notes=tuple(map(for_files, sample.data.notes))),
        warnings=list(map(for_screen, sample.warnings)),
        warnings_for_files=list(map(for_files, sample.warnings)),
    )


def _of_sessions(
    sources: Sources, columns: Columns, pool: bool, progress: Progress, mapper: Mapper
) -> Sample:
    if flag := next(replace(columns, covariate=()).words(), None):
        raise TwigsnapError(
            "TODO",
            f"{flag} is for other people's tables, and these are twigsnap sessions. Leave it "
            "out; to choose among sessions, give their folders.",
        )
    found = sources.sessions(progress, mapper, columns.covariate)
    sessions, of_simulated = without_simulated(found)
    sessions = sorted(sessions, key=lambda e: (e.manifest.participant, e.manifest.session))
    data = _with_covariates(study_data(sessions), sessions, columns.covariate)
    people, of_pooling = people_of(data, pool)
    first = next((person for person in people if person.in_sample), people[0])
    title = f"Protocol “{sessions[first.row_numbers[0]].manifest.protocol.name}”"
    pooled = [sessions[n] for person in people if person.in_sample for n in person.row_numbers]
    warnings = [*sources.warnings, *of_simulated, *of_pooling]
    warnings += [*rewording_warnings(pooled), *question_warnings(sessions)]
    return Sample(title, data, people, warnings, sessions)


def _with_covariates(
    data: StudyData, sessions: Sequence[Session], asked: Sequence[str]
) -> StudyData:
    """Name the answers that --covariate asks for, once each is seen to hold numbers."""
    if not asked:
        return data
    values = {
        name: {row.answers.get(name) for row in data.participants} - {None}
        for name in describe_answers(sessions)
    }
    numeric = [n for n, own in values.items() if own and not any(isinstance(e, str) for e in own)]
    by_key = {plain(name): name for name in numeric}
    for name in asked:
        if plain(name) not in by_key:
            raise TwigsnapError(
                "TODO",
                f"--covariate {name} names no column of numbers.{near_match(name, numeric)} It "
                "takes a column of participants.tsv, or an item or score of the protocol, unless "
                "the protocol keeps that private. An export holds only the columns that were "
                "shared.",
            )
    names = tuple(by_key[plain(name)] for name in asked)
    # An item that adds to a score is otherwise not tested by itself.
    rows = (replace(e, summed_items=e.summed_items.difference(names)) for e in data.participants)
    return replace(data, participants=tuple(rows), covariates=names)


def sample_of_frame(frame: pd.DataFrame, columns: Columns) -> Sample:
    return _of_tables("A table", read_table(frame, columns))


def _of_tables(title: str, data: StudyData) -> Sample:
    people, warnings = people_of(data, pool=False)
    return Sample(title, data, people, warnings, warnings_for_files=warnings)


def find_sources(paths: Sequence[Path]) -> Sources:
    sources = Sources(paths)
    for path in paths:
        if path.name in (MANIFEST_NAME, TRIALS_NAME) and path.with_name(MANIFEST_NAME).exists():
            path = path.parent
        if path.is_dir():
            _add_folder(sources, path)
        elif not path.exists():
            raise TwigsnapError("TODO", f"There is no file or folder {path}. Check the name.")
        elif is_exported_log(path):
            sources.loaders[path.resolve()] = partial(load_exported, path)
        else:
            sources.tables.append(path)
    if sources.loaders and sources.tables:
        raise TwigsnapError(
            "TODO",
            f"{sources.tables[0]} is a table, and the rest are twigsnap sessions. They cannot be "
            "pooled: give them to separate commands.",
        )
    return sources


def _add_folder(sources: Sources, root: Path) -> None:
    walked = walk(root)
    folders, exported = sessions_in(walked), list(filter(is_exported_log, walked.files))
    for folder in folders:
        sources.loaders[folder.path.resolve()] = partial(load_session, folder)
    sources.lists |= lists_by_session((folder.path for folder in folders), root)
    for log in exported:
        sources.loaders[log.resolve()] = partial(load_exported, log)
    orphans = [
        f"{log.parent} has lost its {MANIFEST_NAME}. Restore it, or analyse {log} by itself."
        for log in logs_without_manifest(walked)
        if not is_own_table(log)
    ]
    if folders or exported:
        sources.warnings += walked.problems
        sources.warnings += [f"A session is left out. {each}" for each in orphans]
        sources.subfolders += [*walked.folders, *walked.unsearched]
        return
    tables, passed_over = tables_in(walked)
    if passed_over:
        names = listed((each.name for each in passed_over), 8)
        sources.notes.append(f"Not read, since they are unlike the folder's tables: {names}.")
    if not tables and is_own_table(root / TRIALS_NAME):
        raise TwigsnapError(
            "TODO",
            f"{root} holds no sessions, only tables that twigsnap made. To analyse its trial table "
            f"again, name it: {root / TRIALS_NAME}",
        )
    if not tables and (archive := next(root.glob("*.zip"), None)):
        raise TwigsnapError(
            "TODO", f"{root} holds no sessions or tables, but {archive.name}. Unzip that."
        )
    if not tables:
        raise TwigsnapError(
            "TODO",
            "\n".join([*walked.problems, *orphans][:10])
            or f"{root} holds no sessions, and no tables of data. twigsnap run and "
            "twigsnap simulate make sessions.",
        )
    sources.tables += tables
