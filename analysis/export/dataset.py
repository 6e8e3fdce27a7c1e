"""What BIDS and Psych-DS both hold: the sessions, their columns, and a table of the people."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from analysis.formatting import paragraph
from analysis.importers.sessions.answers import (
    AnswerColumn,
    answers_by_person,
    describe_answers,
    group_of,
    question_warnings,
    sessions_by_person,
)
from analysis.importers.sessions.counting import without_simulated
from analysis.importers.sessions.loading import Session
from analysis.io.writing import as_text, unused_name
from experiment.errors import Message, Remedy, TwigsnapError

LEVELS = {
    "phase": {
        "practice": "Practice, with feedback and no points",
        "warmup": "Unscored, at the start of a block",
        "staircase": "The adaptive run that finds the threshold",
        "main": "Scored",
    },
    "stimulus": {"noise": "A noise trial", "signal": "A signal trial"},
    "response": {"yes": "Called a signal trial", "no": "Called a noise trial"},
    "listener": {"human": "A person", "simulated": "A simulated listener"},
}
_FIXED_COLUMNS = ("participant_id", "twigsnap_id", "group")
_RENAME = Remedy(
    "rename", "Give one another ID, with twigsnap rename and its booth's folder as --data."
)
_IN_BROWSER = "A session whose record says in_browser was sat on the participant's own device. "


@dataclass(frozen=True)
class Dataset:
    """The sessions to export, in the order of their IDs and numbers."""

    sessions: Sequence[Session]
    labels: dict[str, str]
    """Each ID in letters and digits alone, which is all that file names may hold."""
    warnings: Sequence[Message]

    @property
    def name(self) -> str:
        name = f"twigsnap study: {self.sessions[0].manifest.protocol.name}"
        return f"{name} (simulated)" if self.sessions[0].manifest.simulated else name

    @property
    def description(self) -> str:
        who = "Simulated listeners" if self.sessions[0].manifest.simulated else "Participants"
        judged = "judged whether each sound came from the signal or the noise source."
        if tasks := task_sentences(self.sessions):
            judged = f"listened for a signal source and a noise source. {tasks}"
        has_browser = any(session.manifest.in_browser for session in self.sessions)
        return (
            f"An auditory signal-detection experiment, run with twigsnap. {who} {judged} "
            f"{self.level_note} {_IN_BROWSER if has_browser else ''}Only trials "
            "whose phase is main are scored. Pilot and excluded sessions are included, and each "
            "session's record holds its protocol and exclusion rules. To reproduce the results, "
            "give this folder to: twigsnap analyze"
        )

    @property
    def level_note(self) -> str:
        if all(session.manifest.calibration for session in self.sessions):
            return "Levels are in dB SPL."
        return "Levels are nominal dB, not dB SPL, where a session has no calibration."

    def meanings(self) -> dict[str, str]:
        """Return the description of each column that any session's log has."""
        fields = {
            name: session.manifest.row_type.model_fields[name]
            for session in self.sessions
            for name in session.manifest.columns
        }
        return {
            name: " ".join((info.description or "").split())
            + (f" {self.level_note}" if name.startswith("level") else "")
            for name, info in fields.items()
        }


def task_sentences(sessions: Sequence[Session]) -> str:
    """Say what each task of the conditions asked, or nothing if all played one sound a trial."""
    wordings = {
        task.name: task.methods_wording(session.manifest.protocol)
        for session in sessions
        for task in session.manifest.protocol.condition_tasks
    }
    if not any(wording.trials for wording in wordings.values()):
        return ""
    return " ".join(
        paragraph(f"The task {name} was to {wording.action}.", wording.trials)
        for name, wording in wordings.items()
    )


def dataset_of(sessions: Sequence[Session]) -> Dataset:
    """Choose the sessions that can share one dataset, and give each ID a label for file names."""
    sessions, warnings = without_simulated(sessions)
    kept, left_out = _without_namesakes(sessions)
    labels = _labels(session.manifest.participant for session in kept)
    warnings += left_out
    if changed := {name: label for name, label in labels.items() if name != label}:
        pairs = ", ".join(f"{name} as {label}" for name, label in changed.items())
        problem = f"File names take only letters and digits: {pairs}."
        warnings.append(Message("ids_relabelled", problem, labels=changed))
    return Dataset(kept, labels, [*warnings, *question_warnings(kept)])


def _without_namesakes(sessions: Sequence[Session]) -> tuple[list[Session], list[Message]]:
    """Refuse two sessions that would share a place, unless one is empty and can be left out."""
    taken: dict[tuple[str, int], Session] = {}
    holders: dict[str, Session] = {}
    warnings = []
    for session in sorted(sessions, key=lambda session: not session.records):
        participant = session.manifest.participant
        twin = holders.setdefault(participant, session)
        # An export has one folder for an ID, so a namesake cannot join it under any number.
        if twin.person_folder == session.person_folder:
            twin = taken.setdefault((participant, session.manifest.session), session)
        if twin is session:
            continue
        if session.records:
            raise TwigsnapError(
                "namesakes",
                f"{twin.origin} and {session.origin} have one ID, but differ, and may be two "
                "people's.",
                _RENAME,
                participant=participant,
            )
        problem = f"{session.origin} is left out. It has no trials, and {twin.origin} has its ID."
        warnings.append(Message("empty_namesake", problem, participant=participant))
    return [taken[place] for place in sorted(taken)], warnings


def _labels(ids: Iterable[str]) -> dict[str, str]:
    """Return a label of letters and digits for each ID. No two differ only in case."""
    labels: dict[str, str] = {}
    # IDs that need no change choose first, and keep their names.
    for name in sorted(set(ids), key=lambda name: (not name.isalnum(), name)):
        label = re.sub("[^A-Za-z0-9]", "", name) or "x"
        while label.lower() in map(str.lower, labels.values()):
            label += "x"
        labels[name] = label
    return labels


@dataclass(frozen=True)
class PeopleTable:
    """Each person's group, and whatever they answered that may be shared."""

    columns: dict[str, dict[str, Any]]
    """Each column but the first, as a BIDS sidecar describes it."""
    rows: list[list[object]]
    """The header, and then a row for each person."""


def people_table(dataset: Dataset) -> PeopleTable:
    questions, answers = describe_answers(dataset.sessions), answers_by_person(dataset.sessions)
    people = sessions_by_person(dataset.sessions)
    groups = {who: group_of(sessions) for who, sessions in people.items()}
    has_groups = any(groups.values())
    columns = {"twigsnap_id": {"Description": "The ID as it stands in the trials."}}
    if has_groups:
        columns["group"] = {"Description": "The participant's group."}
    for name, question in questions.items():
        columns[unused_name(name, _FIXED_COLUMNS)] = _describe_answer(question)
    rows: list[list[object]] = [["participant_id", *map(as_text, columns)]]
    for who in sorted(groups):
        values = [*([groups[who]] if has_groups else []), *map(answers[who].get, questions)]
        rows.append([f"sub-{dataset.labels[who.id]}", who.id, *map(_cell, values)])
    return PeopleTable(columns, rows)


def _cell(value: object) -> object:
    """Return text on one line, and in a form that no spreadsheet runs as a formula."""
    return as_text(" ".join(value.split())) if isinstance(value, str) else value


def _describe_answer(column: AnswerColumn) -> dict[str, Any]:
    about: dict[str, Any] = {"Description": column.meaning}
    if column.items and not column.is_score:
        (item,) = column.items
        if item.type == "choice":
            about["Levels"] = {_cell(option): option for option in item.options}
        elif item.type == "scale":
            steps = item.steps if len(item.options) > 2 else (item.steps[0], item.steps[-1])
            words = dict(zip(steps, item.options, strict=False))
            about["Levels"] = {str(step): words.get(step, str(step)) for step in item.steps}
    return about


def unit_of(column: str) -> str | None:
    """Return the unit that a column's name ends in, as `level_db` and `rt_s` do."""
    return {"db": "dB", "s": "s"}.get(column.rpartition("_")[2])


def trial_rows(session: Session) -> list[Iterable[object]]:
    """Return the session's log, with its header first."""
    columns = session.manifest.columns
    return [columns, *(record.cells(columns) for record in session.records)]


def table_text(rows: Iterable[Iterable[object]], delimiter: str, missing: str) -> str:
    """Return the rows as delimited text, with `missing` in place of None."""
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows(
        (missing if cell is None else cell for cell in row) for row in rows
    )
    return text.getvalue()
