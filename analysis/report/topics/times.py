"""Reaction times, by outcome and by condition."""

import math

from analysis.formatting import bracketed, stated
from analysis.plots.plot import Axis, styles_for
from analysis.report.effects import main_effects
from analysis.report.finding import Finding
from analysis.report.look import look_of
from analysis.report.measures import MEASURES
from analysis.report.tables import table_of
from analysis.report.topics.topic import Estimate, Topic, means_plot
from analysis.results import Results
from analysis.study.times import OUTCOMES

_NAMES = ("Hit", "Miss", "FA", "CR")
_MAX_LINES = 12


def times(results: Results) -> Topic | None:
    group = results.group
    if (mean := group.means.get("rt_s")) is None:
        return None
    series: dict[str, list[Estimate]] = {
        name: [
            (own.mean, own.mean_ci) if (own := means.get(f"{each}_rt_s")) else (None, None)
            for each in OUTCOMES
        ]
        for name, means in group.conditions.items()
        if "rt_s" in means
    }
    rows = (
        {"Condition": name} | {k: bracketed(*e, 3) for k, e in zip(_NAMES, own, strict=True)}
        for name, own in series.items()
    )
    evidence = f"That is the mean of {mean.n} listeners' medians."
    if mean.n == 1:
        evidence = "That is the median."
    if (ratio := group.means.get("log_error_rt_ratio")) and ratio.mean is not None:
        ends = [math.exp(min(end, 700)) for end in ratio.mean_ci or ()]
        size = stated(math.exp(ratio.mean), ends)
        evidence += f" Wrong answers took {size} times as long as right ones."
    evidence += "".join(main_effects("rt_s", results.further.factorial.get("rt_s")))
    answer = f"{MEASURES['rt_s'].stated(mean.mean, mean.mean_ci)}."
    axes, styles = (Axis.of_names(_NAMES), MEASURES["rt_s"].title), look_of(results).styles
    if not styles.keys() >= series.keys():  # Each visit's conditions have names of their own.
        styles = styles_for(series)
    return Topic(
        "Reaction times",
        [Finding("How long did answers take?", answer, evidence)],
        [means_plot("reaction-times", "Reaction time by outcome", axes, series, styles)]
        if 0 < len(series) <= _MAX_LINES
        else [],
        list(table_of("Median RT in seconds" + " (95% CI)" * (mean.n > 1), rows)),
        # A table has times only if they were asked for.
        leads=group.people[0].data.protocol is None,
    )
