"""The power table as a spreadsheet and a figure."""

import io
from pathlib import Path
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from analysis.data.writing import table_bytes
from analysis.power import wording
from analysis.power.plan import Plan, trials_per_condition
from analysis.printable import printable
from analysis.stats.result import Z_95
from experiment.outputs.ownership import write_folder
from experiment.protocol.loading import Materials
from experiment.run.duration import session_minutes
from experiment.sound.sound_set import SoundSet

# Not the markers of the report's three conditions, since these lines are not conditions.
_MARKERS = "vDP<X>*h"
_USUAL_POWER = 0.8


def with_minutes(table: pd.DataFrame, plan: Plan, materials: Materials) -> pd.DataFrame:
    minutes = {
        trials_per_condition(each): session_minutes(SoundSet(each, materials.recording_paths))
        for each in plan.variants
    }
    return table.assign(session_minutes=table["trials"].map(minutes).round(1))


def write_power(plan: Plan, table: pd.DataFrame, folder: Path) -> list[Path]:
    protocol = plan.protocol
    stated: dict[str, Any] = {"protocol": protocol.name, "margin": protocol.equivalence_margin}
    stated |= {**wording.assumptions(plan), "seed": plan.seed, "simulated": True}
    contents = {"power.csv": table_bytes(table.round(6).assign(**stated))}
    figure = power_figure(plan, table)
    for suffix in ("svg", "pdf"):
        figure.savefig(buffer := io.BytesIO(), format=suffix)
        contents[f"power.{suffix}"] = buffer.getvalue()
    write_folder(folder, contents, "power")
    return [folder / name for name in contents]


def power_figure(plan: Plan, table: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(10, 4.4), layout="constrained")
    shift, area, precision = figure.subplots(1, 3)
    shift.set_title("Criterion shift")
    area.set_title(f"Area theorem (within {plan.protocol.equivalence_margin:g})")
    for axes, name, applies, absence in (
        (shift, "shift_power", plan.tests_shift, wording.NO_SHIFT),
        (area, "area_power", plan.tests_area, wording.no_area(plan)),
    ):
        if applies:
            _draw(axes, table, table[name], table[f"{name}_low"], table[f"{name}_high"])
            axes.axhline(_USUAL_POWER, color="0.6", linestyle=":", linewidth=1, zorder=0)
            axes.set(ylabel="Power", ylim=(-0.03, 1.03))
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        else:
            axes.set_axis_off()
            axes.text(
                0.5,
                0.5,
                fill(absence, 24, break_on_hyphens=False),
                ha="center",
                va="center",
                color="0.35",
            )
    width, reach = table["group_auc_half_width"], Z_95 * table["group_auc_half_width_se"]
    _draw(precision, table, width, width - reach, width + reach)
    precision.set(title="Precision of the group's AUC", ylabel="Half-width of the 95% interval")
    precision.set_ylim(bottom=0)
    figure.legend(
        *precision.get_legend_handles_labels(),
        title="Trials per condition" + " (two-interval trials)" * plan.tests_area,
        loc="outside lower center",
        ncols=len(plan.variants),
        frameon=False,
    )
    heading = (
        f"Protocol {printable(plan.protocol.name)}: {plan.studies:,} simulated studies a point. "
        "Bars are 95% Monte Carlo intervals."
    )
    assumed = f"Assumed: {wording.describe(wording.assumptions(plan))}."
    figure.suptitle(f"{fill(heading, 120)}\n{assumed}", fontsize=10, parse_math=False)
    return figure


def _draw(
    axes: Axes,
    table: pd.DataFrame,
    values: "pd.Series[float]",
    low: "pd.Series[float]",
    high: "pd.Series[float]",
) -> None:
    lengths = table.groupby(["trials", "two_interval_trials"]).groups
    colours = colormaps["plasma"](np.linspace(0, 0.75, len(lengths))[::-1])
    # Side by side, so that equal values do not hide each other.
    nudge = 0.022 * np.ptp(table["participants"].to_numpy())
    for place, rows in enumerate(lengths.values()):
        own = table.loc[rows]
        trials, pairs = own.iloc[0][["trials", "two_interval_trials"]]
        colour = colours[place]
        label = f"{trials:.0f} ({pairs:.0f})" if pairs else f"{trials:.0f}"
        people = own["participants"] + nudge * (place - (len(lengths) - 1) / 2)
        axes.plot(people, values[rows], marker=_MARKERS[place], ms=5, color=colour, label=label)
        axes.vlines(people, low[rows], high[rows], color=colour)
    axes.set(xlabel="Participants", xticks=table["participants"].unique())
    axes.spines[["top", "right"]].set_visible(False)
