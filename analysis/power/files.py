"""The power table as a spreadsheet and a figure."""

import warnings
from dataclasses import replace
from pathlib import Path
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd

from analysis.formatting import printable
from analysis.io.writing import table_bytes
from analysis.plots.figure_files import figure_bytes
from analysis.plots.plot import (
    Axis,
    Guide,
    Panels,
    Placeholder,
    Plot,
    Points,
    ordered_styles,
)
from analysis.power import wording
from analysis.power.hypothesis import USUAL_POWER, Hypothesis
from analysis.power.plan import Plan, counted_visits, trials_per_condition
from analysis.stats.result import Z_95
from experiment.outputs.ownership import write_folder
from experiment.protocol.loading import Materials
from experiment.run.duration import session_minutes
from experiment.sound.sound_set import SoundSet

_TRIALS = "Trials per condition"


def with_minutes(table: pd.DataFrame, plan: Plan, materials: Materials) -> pd.DataFrame:
    minutes = {
        trials_per_condition(each): session_minutes(
            SoundSet(each, materials.recording_paths), counted_visits(each)[0]
        )
        for each in plan.variants
    }
    return table.assign(session_minutes=table["trials"].map(minutes).round(1))


def write_power(
    plan: Plan, table: pd.DataFrame, folder: Path, hypothesis: Hypothesis | None = None
) -> list[Path]:
    protocol = plan.protocol
    stated: dict[str, Any] = {"protocol": protocol.name, "margin": protocol.equivalence_margin}
    if hypothesis:
        stated = {"protocol": protocol.name, "effect": hypothesis.typed, "studies": plan.studies}
        stated["target_power"] = hypothesis.target_power
    stated |= {**wording.assumptions(plan), "seed": plan.seed, "simulated": True}
    contents = {"power.csv": table_bytes(table.round(6).assign(**stated))}
    panels = hypothesis_panels(plan, table, hypothesis) if hypothesis else power_panels(plan, table)
    files, lacks_characters = figure_bytes(panels, stamp="")
    contents |= {f"power.{suffix}": data for suffix, data in files.items()}
    if lacks_characters:
        message = "No installed font has every character of the protocol's name. Use power.svg."
        warnings.warn(message, stacklevel=2)
    write_folder(folder, contents, "power")
    return [folder / name for name in contents]


def power_panels(plan: Plan, table: pd.DataFrame) -> Panels:
    area_title = f"Area theorem (within {plan.protocol.equivalence_margin:g})"
    tests = (
        ("shift_power", "Criterion shift", plan.tests_shift, wording.NO_SHIFT),
        ("area_power", area_title, plan.tests_area, wording.no_area(plan)),
    )
    few, plots = wording.has_few(table), []
    if few.any() and plan.tests_shift:
        plots.append(_power_plot(table[few], "person_shift_power", "Each person's shift"))
    of_groups = [
        _power_plot(table[~few], name, title) if applies else Placeholder(title, reason)
        for name, title, applies, reason in (() if few.all() else tests)
    ]
    legend_title = _TRIALS + " (two-interval trials)" * plan.tests_area
    return Panels(_heading(plan), [*plots, *of_groups, _precision_plot(table)], legend_title)


def hypothesis_panels(plan: Plan, table: pd.DataFrame, hypothesis: Hypothesis) -> Panels:
    shown = table.dropna(subset="power").assign(two_interval_trials=0)
    plots = []
    for (test, is_each), own in shown.groupby(["test", "is_each_person"]):
        title = f"Each person: {test}" if is_each else str(test)
        plot = _power_plot(own, "power", title, hypothesis.target_power)
        x = Axis.spanning("Participants", own["participants"], 0.1)
        ticks = {at: text for at, text in x.ticks.items() if at.is_integer()}
        plots.append(replace(plot, x=replace(x, ticks=ticks)))
    effect = f"\n{fill(f'Effect: {hypothesis.typed}', 120)}" if hypothesis.typed else ""
    return Panels(
        _heading(plan) + effect, plots or [Placeholder("Power", "No size applies.")], _TRIALS
    )


def _heading(plan: Plan) -> str:
    heading = (
        f"Protocol {printable(plan.protocol.name)}: {plan.studies:,} simulated studies a point. "
        "Bars are 95% Monte Carlo intervals."
    )
    return f"{fill(heading, 120)}\nAssumed: {wording.describe(wording.assumptions(plan))}."


def _power_plot(table: pd.DataFrame, name: str, title: str, target: float = USUAL_POWER) -> Plot:
    x, series = _by_participants(table, table[name], table[f"{name}_low"], table[f"{name}_high"])
    y = Axis("Power", -0.03, 1.03, {at / 100: f"{at}%" for at in range(0, 101, 20)})
    return Plot(name, title, "", x, y, [*series, Guide((0, target), (1, target))])


def _precision_plot(table: pd.DataFrame) -> Plot:
    width, error = table["group_auc_half_width"], Z_95 * table["group_auc_half_width_se"]
    x, series = _by_participants(table, width, width - error, width + error)
    highest = 1.06 * pd.concat([width, width + error]).max()
    y = Axis.spanning("Half-width of the 95% interval", [0, highest if highest > 0 else 1], 0)
    return Plot("precision", "Precision of the group's AUC", "", x, y, series)


def _by_participants(
    table: pd.DataFrame,
    values: "pd.Series[float]",
    low: "pd.Series[float]",
    high: "pd.Series[float]",
) -> tuple[Axis, list[Points]]:
    """One series for each length of session."""
    lengths = table.groupby(["trials", "two_interval_trials"]).groups
    styles = ordered_styles(len(lengths))
    # Side by side, so that equal values do not hide each other.
    spacing = 0.022 * np.ptp(table["participants"].to_numpy())
    series = []
    for place, rows in enumerate(lengths.values()):
        own = table.loc[rows]
        trials, pairs = own.iloc[0][["trials", "two_interval_trials"]]
        label = f"{trials:.0f} ({pairs:.0f})" if pairs else f"{trials:.0f}"
        people = own["participants"] + spacing * (place - (len(lengths) - 1) / 2)
        bars = list(zip(low[rows], high[rows], strict=True))
        series.append(Points(people, values[rows], styles[place], False, bars, label, joined=True))
    x = Axis.spanning("Participants", np.concatenate([each.x for each in series]))
    return replace(x, ticks={float(count): str(count) for count in table["participants"]}), series
