"""The trials of each table -> one study's trial and participant tables."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import pandas as pd

from analysis.data.tidy import FACTOR_PREFIX, StudyData
from analysis.importers.flags import Columns, FlagsNeededError, Remedy
from analysis.importers.follow_ups import require_flags_used, with_confidence_steps
from analysis.importers.one_table import TableTrials
from analysis.importers.people import PLAIN_GROUP, describe_people, participant_rows
from analysis.importers.ratings import from_one
from experiment.errors import TwigsnapError

MAX_CONDITIONS, MAX_PEOPLE = 50, 10_000


def joined(
    tables: list[TableTrials],
    flags: Columns,
    notes: Iterable[str] = (),
    warnings: Iterable[str] = (),
) -> StudyData:
    kinds = {table.simulated for table in tables}
    if True in kinds and len(kinds) > 1:
        raise TwigsnapError("Some of these tables are simulated and some not. Give them apart.")
    said = [*(note for table in tables for note in table.notes), *notes]
    doubts = [*(each for table in tables for each in table.warnings), *warnings]
    is_own = all(table.is_own for table in tables)
    trials = pd.concat([table.trials for table in tables], ignore_index=True)
    trials, first_rating = from_one(trials, said)
    require_flags_used(trials, flags)
    values = pd.concat([table.people for table in tables])
    if flags.pool_people:
        trials, values = _pooled(trials, flags, said, doubts), pd.DataFrame()
    if not is_own:
        trials = with_confidence_steps(trials, said, doubts)
    _require_workable_people(trials, flags)
    people = describe_people(values, said, is_own)
    participants, rows = participant_rows(trials, people, tables[0].within, is_own, first_rating)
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
        tuple(dict.fromkeys(doubts)),
        tuple(dict.fromkeys(unused)),
    )


def _pooled(
    trials: pd.DataFrame, flags: Columns, notes: list[str], warnings: list[str]
) -> pd.DataFrame:
    if flags.between or flags.covariate:
        raise FlagsNeededError(
            "--pool-people makes one listener, so --between and --covariate compare nobody.",
            Remedy("With any group as the condition", _without_between(flags)),
        )
    count = trials["participant"].nunique()
    notes.append(f"All rows count as one listener's{f', from {count} IDs' if count > 1 else ''}.")
    if 1 < count < trials["count"].sum():
        warnings.append(
            "Some people gave several trials. Pooled, their differences tend to lower the AUC, and "
            "the intervals are too narrow."
        )
    if count == 1:
        return trials
    # One person's last trial does not come before another's first.
    trials = trials.assign(participant="everyone", trial=None)
    return trials.astype({"participant": "string", "trial": "Int64"})


def _without_between(flags: Columns) -> dict[str, Any]:
    group = next(iter(flags.between), None)
    return {"between": None, "covariate": None, "condition": flags.condition or group}


def _require_workable_people(trials: pd.DataFrame, flags: Columns) -> None:
    people = trials["participant"].nunique()
    classes = trials[trials["count"] > 0].groupby("participant")["is_signal"].nunique()
    if people > 2 and classes.max() < 2 and trials["is_signal"].nunique() == 2:
        raise FlagsNeededError(
            f"None of the {people:,} people had both a signal and a noise trial, so none "
            "has an ROC. Give --pool-people.",
            Remedy(
                "To analyse all rows as one listener's",
                {"pool_people": True} | _without_between(flags),
            ),
        )
    for part, limit in (("condition", MAX_CONDITIONS), ("participant", MAX_PEOPLE)):
        if (count := trials[part].nunique()) > limit:
            raise TwigsnapError(
                f"The data have {count:,} {part}s, and the limit is {limit:,}. Check that "
                f"--{part} names the right column, or choose rows with --where."
            )
