"""A table's people: their groups, their scores, and the visits or other parts of their trials."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from analysis.importers.coding import listed
from analysis.importers.flags import offer
from analysis.importers.level_order import in_order
from analysis.importers.reader import TableReader
from analysis.importers.tidy import FACTOR_PREFIX, ParticipantRow, Presentation
from experiment.errors import Message, TwigsnapError

SCORE_PREFIX = "score_"
"""Of a column of people's scores, until it moves to the participant table."""
PLAIN_GROUP = "plain_group"
"""A column called group that no flag named. It counts only if it sorts the people into groups."""
MAX_PARTS = 50


def person_values(reader: TableReader) -> pd.DataFrame:
    """The different rows of the columns that describe a person, by participant."""
    frame = reader.table.frame
    found: dict[str, pd.Series[Any]] = {
        FACTOR_PREFIX + e: reader.labels(e) for e in reader.flagged("between")
    }
    for name in reader.flagged("covariate"):
        found[SCORE_PREFIX + name] = reader.table.numbers(name, may_be_large=True)
    may_group = not (reader.flags.between or reader.flags.pool_people)
    if may_group and (group := reader.unflagged("group")):
        reader.use(group)
        found[PLAIN_GROUP] = reader.labels(group)
    if not found:
        return pd.DataFrame()
    people = reader.who()["participant"]
    return pd.DataFrame(found, frame.index).assign(participant=people).drop_duplicates()


def describe_people(values: pd.DataFrame, notes: list[Message], is_own: bool) -> pd.DataFrame:
    """One row for each participant. A value may stand on only some of a person's rows."""
    if values.columns.empty:
        return values
    by_person = values.groupby("participant", sort=False)
    people, changes = by_person.first(), by_person.nunique() > 1
    if PLAIN_GROUP in people:
        groups = people.pop(PLAIN_GROUP)
        sizes = groups.value_counts(dropna=False)
        if changes.pop(PLAIN_GROUP).any():
            notes.append(
                Message(
                    "group_not_used", "The column 'group' changes within a person, and is not used."
                )
            )
        elif is_own or (groups.nunique() > 1 and sizes.max() > 1):
            people[FACTOR_PREFIX + "group"] = groups
            notes.append(
                Message("group_column", "Each person's group is named in the column 'group'.")
            )
    for column in people.columns[people.isna().all()]:
        raise TwigsnapError(
            "empty_column",
            f"The column '{column.partition('_')[2]}' is empty. Fill it in.",
            column=column.partition("_")[2],
        )
    for column in changes.columns[changes.any()]:
        who = changes[column].idxmax()
        own = values.loc[values["participant"] == who, column].dropna().map(str)
        raise TwigsnapError(
            "changes_within_person",
            f"The column '{column.partition('_')[2]}' must have one value for each person, but "
            f"{who} has {listed(own)}. If each group numbers its people afresh, give every person "
            "an ID of their own.",
            offer("For a factor that changes within a person", "within"),
            column=column.partition("_")[2],
            participant=who,
        )
    return people


def participant_rows(
    trials: pd.DataFrame,
    people: pd.DataFrame,
    within: Sequence[str],
    is_own: bool,
    rating_names: tuple[str, ...],
    confidence_names: dict[int, str],
) -> tuple[tuple[ParticipantRow, ...], "pd.Series[int]"]:
    """A row for each person and each part of their trials that stays apart; and each trial's row.

    In twigsnap's own table, visits, tasks and sounds stay apart unasked.
    """
    conditions, blank = in_order(trials["condition"].unique()), pd.Series("", trials.index)
    rating_steps = len(rating_names)
    if all(name == str(step) for step, name in enumerate(rating_names, start=1)):
        rating_names = ()
    confidence_names = {step: e for step, e in confidence_names.items() if e != str(step)}
    confidences = tuple(sorted(map(int, trials["confidence"].dropna().unique())))
    is_two_interval = bool((trials["intervals"] == 2).all())
    visits = trials.get(FACTOR_PREFIX + "visit", blank).fillna("") if is_own else blank
    if not within and (visits.groupby(trials["condition"]).nunique() > 1).any():
        within = ["visit"]
    levels = {name: trials[FACTOR_PREFIX + name].fillna("") for name in within}
    if (count := len(pd.DataFrame(levels).drop_duplicates())) > MAX_PARTS:
        raise TwigsnapError(
            "too_many_parts",
            f"The factors within people split the trials {count:,} ways, and the limit is "
            f"{MAX_PARTS}.",
            offer("To name another column", "within"),
            count=count,
        )
    named = trials.get(FACTOR_PREFIX + "sounds", blank).fillna("")
    sounds = named.groupby(trials["condition"]).first()
    tasks = trials["task"].fillna("") if is_own else blank
    grouped = trials.groupby([trials["participant"], tasks, visits, *levels.values()], sort=False)
    described, rows = people.astype(object).where(people.notna(), None).to_dict("index"), []
    for (person, task, visit, *place), own in grouped[["condition", "rating"]]:
        steps = 0 if is_own and own["rating"].isna().all() else rating_steps
        values = {str(name): value for name, value in described.get(person, {}).items()}
        between, scores = (
            {k.removeprefix(e): v for k, v in values.items() if k.startswith(e)}
            for e in (FACTOR_PREFIX, SCORE_PREFIX)
        )
        shown = {e: Presentation(str(task), steps, sounds=sounds.get(e, "")) for e in conditions}
        row = ParticipantRow(
            str(person),
            tuple(filter(set(own["condition"]).__contains__, conditions)),
            steps,
            presentations=shown if is_own else {},
            group=", ".join(between.values()) if all(between.values()) and between else None,
            visit=", ".join(map(str, place)) or str(visit) or None,
            repeats_conditions=bool(within),
            answers=scores,
            between=between,
            within=dict(zip(within, map(str, place), strict=True)),
            confidence_scale=confidences,
            is_two_interval=is_two_interval,
            rating_names=rating_names,
            confidence_names=confidence_names,
        )
        rows.append(row)
    return tuple(rows), grouped.ngroup()
