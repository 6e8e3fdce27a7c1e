"""The counts that a reading of a table gives, for the user to check before anything is fitted."""

from collections.abc import Iterator
from itertools import islice

import pandas as pd

from analysis.formatting import MISSING
from analysis.importers.tidy import StudyData
from analysis.study.trials import outcome_counts, rating_counts
from analysis.topics.topic import ReportTable, table_of

_MAX_ROWS = 12


def first_counts(data: StudyData) -> Iterator[ReportTable]:
    """Yield the counts of the first people and of everyone, and then those of each rating."""
    groups = data.trials.groupby(["participant_row", "condition"], sort=False)
    rows = []
    for (number, condition), trials in islice(groups, _MAX_ROWS):
        person = data.participants[int(str(number))]
        name = ", ".join(filter(None, (person.id, person.visit)))
        rows.append(_row(name, str(condition), trials))
    if groups.ngroups > 1:
        rows.append(_row("Everyone", "all", data.trials))
    title = f"Counts: the first {_MAX_ROWS} of {groups.ngroups}"
    yield from table_of(title if groups.ngroups > _MAX_ROWS else "Counts", rows)
    scale = max(data.participants, key=lambda person: person.rating_steps)
    noise, signal = rating_counts(data.trials, scale.rating_steps).tolist()
    names = scale.rating_names or range(1, scale.rating_steps + 1)
    ratings = (
        {
            "Rating, from sure noise": str(name),
            "Signal trials": str(signals),
            "Noise trials": str(noises),
        }
        for name, signals, noises in zip(names, signal, noise, strict=True)
        if signals or noises
    )
    yield from table_of("Everyone's counts by rating", ratings)


def _row(person: str, condition: str, trials: pd.DataFrame) -> dict[str, str]:
    signals = trials["count"][trials["is_signal"]].sum()
    counts = {"Signal trials": signals, "Noise trials": trials["count"].sum() - signals}
    outcomes = ("Hits", "Misses", "False alarms", "Correct rejections")
    has_answers = trials["said_yes"].notna().any()
    shown = map(str, outcome_counts(trials)[:, 0]) if has_answers else [MISSING] * 4
    return {
        "Participant": person,
        "Condition": condition,
        **{name: str(count) for name, count in counts.items()},
        **dict(zip(outcomes, shown, strict=True)),
    }
