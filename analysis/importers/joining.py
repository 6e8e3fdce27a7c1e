"""The trials of each table -> one study's trial and participant tables."""

from collections import Counter
from collections.abc import Iterable

import pandas as pd

from analysis.importers.coding import canonical
from analysis.importers.doubts.pooling import require_fair_pooling
from analysis.importers.doubts.ratings import require_true_answers
from analysis.importers.flags import Columns, FlagsNeededError, ask_for, offer
from analysis.importers.follow_ups import (
    require_flags_used,
    with_confidence_steps,
    with_ratings_from_confidence,
)
from analysis.importers.one_table import TableTrials
from analysis.importers.people import PLAIN_GROUP, describe_people, participant_rows
from analysis.importers.ratings import from_one
from analysis.importers.tidy import FACTOR_PREFIX, StudyData
from experiment.errors import Message, TwigsnapError

MAX_CONDITIONS, MAX_PEOPLE = 50, 10_000


def joined(tables: list[TableTrials], flags: Columns, notes: Iterable[Message] = ()) -> StudyData:
    kinds = {table.simulated for table in tables}
    if True in kinds and len(kinds) > 1:
        raise TwigsnapError(
            "simulated_beside_real",
            "Some of these tables are simulated and some not. Give them apart.",
        )
    said = [*(note for table in tables for note in table.notes), *notes]
    for flag, value in sorted(set.intersection(*(table.unmatched for table in tables))):
        raise FlagsNeededError(
            "value_unmatched",
            f"'{value}' matches no cell.",
            ask_for("Check the values given", flag),
            value=value,
        )
    is_own = all(table.is_own for table in tables)
    trials = pd.concat([table.trials for table in tables], ignore_index=True)
    require_flags_used(trials, flags)
    values = pd.concat([table.people for table in tables])
    if flags.pool_people:
        trials, values = _pooled(trials, flags, said), pd.DataFrame()
    _require_workable_people(trials)
    if tables[0].parts is not None:
        require_true_answers(trials, tables[0].parts, flags)
        require_fair_pooling(trials, pd.concat([e.spare for e in tables], ignore_index=True), flags)
    trials, confidence_names = with_confidence_steps(
        trials, _step_names(tables, "confidence", flags), said
    )
    names = _step_names(tables, "rating", flags)
    if not is_own:
        trials, of_confidence = with_ratings_from_confidence(trials, confidence_names, said)
        names |= of_confidence
    trials, rating_names = from_one(trials, names)
    people = describe_people(values, said, is_own)
    participants, rows = participant_rows(
        trials, people, tables[0].within, is_own, rating_names, confidence_names
    )
    groups = {
        name: trials["participant"].map(people[name]).astype("string")
        for name in people.columns
        if name.startswith(FACTOR_PREFIX)
    }
    unused = [name for table in tables for name in table.unused]
    if PLAIN_GROUP in values and FACTOR_PREFIX + "group" not in groups:
        unused.append("group")
    return StudyData(
        trials.assign(participant_row=rows, **groups),
        participants,
        kinds.pop() if len(kinds) == 1 else None,
        dict(sum((Counter(table.left_out) for table in tables), Counter())),
        tuple(dict.fromkeys(said)),
        tuple(dict.fromkeys(unused)),
    )


def _step_names(tables: list[TableTrials], part: str, flags: Columns) -> dict[float, str]:
    names: dict[float, str] = {}
    for step, name in (pair for table in tables for pair in table.step_names[part].items()):
        if canonical(names.setdefault(step, name)) != canonical(name) and not flags.scale:
            raise FlagsNeededError(
                "steps_differ",
                f"One step of the {part} is '{names[step]}' in one file, and '{name}' in another.",
                ask_for("List the steps of all files", "scale"),
                part=part,
            )
    return names


def _pooled(trials: pd.DataFrame, flags: Columns, notes: list[Message]) -> pd.DataFrame:
    if flags.between or flags.covariate:
        raise TwigsnapError(
            "pooled_people_compared",
            X,
            offer("To compare a group's trials instead", "condition", between=None, covariate=None),
        )
    count = trials["participant"].nunique()
    notes.append(
        Message(
            "people_pooled",
            f"All rows count as one listener's{f', from {count} IDs' if count > 1 else ''}.",
            count=count,
        )
    )
    if 1 < count < trials["count"].sum():
        notes.append(
            Message(
                "pooling_lowers_auc",
                "Some people gave several trials. Pooled, their differences tend to lower the AUC, and "
                "the intervals are too narrow.",
            )
        )
    if count == 1:
        return trials
    # One person's last trial does not come before another's first.
    trials = trials.assign(participant="everyone", trial=None)
    return trials.astype({"participant": "string", "trial": "Int64"})


def _require_workable_people(trials: pd.DataFrame) -> None:
    people = trials["participant"].nunique()
    classes = trials[trials["count"] > 0].groupby("participant")["is_signal"].nunique()
    if people > 2 and classes.max() < 2 and trials["is_signal"].nunique() == 2:
        raise FlagsNeededError(
            "one_class_each",
            f"None of the {people:,} people had both a signal and a noise trial, so none "
            "has an ROC.",
            ask_for("Analyse all rows as one listener's", "pool_people"),
            people=people,
        )
    for part, limit in (("condition", MAX_CONDITIONS), ("participant", MAX_PEOPLE)):
        if (count := trials[part].nunique()) > limit:
            raise TwigsnapError(
                "too_many_names",
                f"The data have {count:,} {part}s, and the limit is {limit:,}.",
                offer("To name another column, or to choose rows", part, "where"),
                part=part,
                count=count,
            )
