"""A dataset's table of people: their group, and whatever they answered that may be shared."""

from dataclasses import dataclass, field
from typing import Any

from analysis.export.dataset import Dataset
from analysis.importers.sessions.answer_columns import AnswerColumn
from analysis.importers.sessions.answers import (
    answers_by_person,
    describe_answers,
    group_of,
    sessions_by_person,
)
from analysis.io.writing import as_text, unused_name

_OWN_COLUMNS = ("participant_id", "twigsnap_id", "group")


@dataclass
class PeopleTable:
    about: dict[str, dict[str, Any]] = field(default_factory=dict)
    """Each column but the first, as a BIDS sidecar describes it."""
    rows: list[list[object]] = field(default_factory=list)
    """With the header."""


def people_table(dataset: Dataset) -> PeopleTable:
    sessions, table = dataset.sessions, PeopleTable()
    columns, answers = describe_answers(sessions), answers_by_person(sessions)
    groups = {who: group_of(own) for who, own in sessions_by_person(sessions).items()}
    has_groups = any(groups.values())
    table.about["twigsnap_id"] = {"Description": "The ID as it stands in the trials."}
    if has_groups:
        table.about["group"] = {"Description": "The participant's group."}
    table.about |= {unused_name(name, _OWN_COLUMNS): _about(e) for name, e in columns.items()}
    table.rows.append(["participant_id", *map(as_text, table.about)])
    for who in sorted(groups):
        own = [*([groups[who]] if has_groups else []), *map(answers[who].get, columns)]
        table.rows.append([f"sub-{dataset.labels[who.id]}", who.id, *map(_cell, own)])
    return table


def _cell(value: object) -> object:
    return as_text(" ".join(value.split())) if isinstance(value, str) else value


def _about(column: AnswerColumn) -> dict[str, Any]:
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
