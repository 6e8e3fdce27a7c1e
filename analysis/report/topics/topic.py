"""One analysis as the report shows it, and the plot that several of them share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from analysis.plots.plot import Axis, Layer, Line, Plot, Points, Style
from analysis.report.finding import Finding
from analysis.report.group_plots import BARS
from analysis.report.tables import ReportTable

Estimate = tuple[float | None, tuple[float, float] | None]
"""With its interval."""


@dataclass(frozen=True)
class Topic:
    title: str
    findings: Sequence[Finding]
    plots: Sequence[Plot]
    sheets: Sequence[ReportTable]
    leads: bool = False
    """Whether the design asks for it. If not, it is folded away."""


def means_plot(
    name: str,
    title: str,
    axes: tuple[Axis, str],
    series: Mapping[str, Sequence[Estimate]],
    styles: Mapping[str, Style],
) -> Plot:
    """A line for each series, over the first axis's places. The second axis needs only a label."""
    layers: list[Layer] = []
    ends: list[float | None] = []
    for place, (label, own) in enumerate(series.items()):
        x = [at + 0.3 * ((place + 0.5) / len(series) - 0.5) for at in range(len(own))]
        y, intervals = zip(*own, strict=True)
        style = styles[label]
        layers += [Line(x, y, style.colour, 1.2), Points(x, y, style, False, intervals, label)]
        ends += [*y, *(end for interval in intervals for end in interval or ())]
    caption = f"{BARS}." if any(ci for own in series.values() for _, ci in own) else ""
    return Plot(name, title, caption, axes[0], Axis.spanning(axes[1], ends), layers, aspect=1)
