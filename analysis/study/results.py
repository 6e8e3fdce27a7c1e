"""From sources to a study's results."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from analysis.data.sessions import Session
from analysis.data.tidy import TrialTable
from analysis.importers.foreign import Columns, read_table, read_tables
from analysis.study.as_json import Json, group_json, person_json
from analysis.study.as_tables import result_tables
from analysis.study.group import Group, analyse_group
from analysis.study.person import Person, analyse_person
from analysis.study.sample import Case, cases_of_sessions, cases_of_table
from analysis.study.sources import Progress, find_sources
from experiment.errors import TwigsnapError

RESULTS_FORMAT = 1


@dataclass(frozen=True, repr=False)
class Results:
    """Everything that the report draws on. Not a public interface."""

    title: str
    people: tuple[Person, ...]
    group: Group
    warnings: tuple[str, ...]
    notes: tuple[str, ...]
    rows_left_out: dict[str, int]
    simulated: bool | None
    """None: the data do not say."""
    people_json: list[Json] = field(compare=False)

    @property
    def sessions(self) -> list[Session]:
        return [session for person in self.people for session in person.case.sessions]

    @property
    def calibrated(self) -> bool | None:
        return all(e.manifest.calibration for e in self.sessions) if self.sessions else None

    def to_json(self) -> Json:
        return {
            "format": RESULTS_FORMAT,
            "simulated": self.simulated,
            "calibrated": self.calibrated,
            "warnings": list(self.warnings),
            "notes": list(self.notes),
            "rows_left_out": dict(self.rows_left_out),
            "group": group_json(self.group),
            "participants": deepcopy(self.people_json),
        }

    def tables(self) -> dict[str, pd.DataFrame]:
        return result_tables(self.to_json())


def analyse_paths(
    paths: Sequence[Path], columns: Columns, pool: bool, progress: Progress
) -> Results:
    sources = find_sources(paths)
    if sources.tables:
        title = sources.tables[0].name if len(sources.tables) == 1 else "Several tables"
        return _of_table(title, read_tables(sources.tables, columns), progress)
    if given := [name for name, value in vars(columns).items() if value]:
        raise TwigsnapError(
            f"--{given[0]} is for other people's tables, and these are twigsnap sessions. Leave it "
            "out; to choose among sessions, give their folders."
        )
    cases, warnings = cases_of_sessions(sources.sessions(progress), pool)
    first = min(cases, key=lambda case: case.left_out_because is not None)
    title = f"Protocol “{first.sessions[0].manifest.protocol.name}”"
    return _of_cases(title, cases, 0, progress, [*sources.warnings, *warnings])


def analyse_frame(frame: pd.DataFrame, columns: Columns, progress: Progress) -> Results:
    return _of_table("A table", read_table(frame, columns), progress)


def _of_table(title: str, table: TrialTable, progress: Progress) -> Results:
    ratings = table.trials["rating"].dropna()
    steps = max(2, int(ratings.max())) if len(ratings) else 0
    return _of_cases(title, cases_of_table(table), steps, progress, [], table)


def _of_cases(
    title: str,
    cases: Sequence[Case],
    rating_steps: int,
    progress: Progress,
    warnings: Sequence[str],
    table: TrialTable | None = None,
) -> Results:
    people, people_json = [], []
    for case in progress(cases, len(cases), "Fitting"):
        people.append(analyse_person(case, rating_steps))
        people_json.append(person_json(people[-1]))
    return Results(
        title,
        tuple(people),
        analyse_group([person for person in people if person.in_sample]),
        tuple(warnings),
        table.notes if table else (),
        table.left_out if table else {},
        table.simulated if table else any(e.manifest.simulated for c in cases for e in c.sessions),
        people_json,
    )
