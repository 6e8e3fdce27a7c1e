"""A hypothesis's power table, in words."""

from collections.abc import Iterator

import pandas as pd

from analysis.power.hypothesis import Hypothesis
from analysis.power.plan import MAX_PARTICIPANTS
from analysis.power.wording import WORTH_SAYING, power_cell


def rows(table: pd.DataFrame) -> list[dict[str, str]]:
    return [
        {
            "test": row.test,
            "trials": f"{row.trials:.0f}",
            "min": f"{row.session_minutes:.0f}",
            "people": f"{row.participants:.0f}",
            "power": power_cell(row, "power"),
            "": "smallest" if row.is_smallest else "each person" if row.is_each_person else "",
        }
        for _, row in table.sort_values("test", kind="stable").iterrows()
    ]


def notes(hypothesis: Hypothesis, table: pd.DataFrame) -> Iterator[str]:
    for test, of_test in table.groupby("test"):
        yield f"The smallest group study with {hypothesis.target_power:.0%} power for {test}:"
        for trials, own in of_test.groupby("trials"):
            size = f"none of up to {MAX_PARTICIPANTS} people"
            for count in own.loc[own["is_smallest"], "participants"]:
                in_each = f", {count // hypothesis.groups} in each group" * (hypothesis.groups > 1)
                size = f"{count} people{in_each}"
            yield f"  with {trials} trials per condition: {size}."
    yield (
        "\npower: studies in which that one test has p < .05, with its 95% Monte Carlo interval. "
        "min is the length of one visit."
    )
    if table["is_each_person"].any():
        yield "each person: the chance that one observer shows it, when tested alone."
    if any("visit" in test.factors for test in hypothesis.tests):
        yield "Simulated listeners have no good or bad days, so a real study may need more people."
    if (share := table["excluded_share"].max()) >= WORTH_SAYING:
        yield f"people are those analysed. Up to {share:.0%} of recruits would be excluded."
