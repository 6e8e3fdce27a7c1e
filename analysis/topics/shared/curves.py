"""The pieces from which figures are drawn: ROCs, zROCs, and means with their intervals."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import ndtr, ndtri

from analysis import stats
from analysis.formatting import Ends, fixed
from analysis.plots.plot import (
    INK,
    SOFT,
    Area,
    Axis,
    Guide,
    Layer,
    Line,
    Numbers,
    Plot,
    Points,
    Style,
)
from analysis.stats.inputs import Floats
from analysis.stats.result import Bounds
from analysis.study.conditions import ConditionResult
from analysis.study.roc import Roc
from analysis.topics.look import Look
from analysis.topics.shared.evidence import EvidenceModel, FreeVariance

DASHED, DOTTED, DASH_DOT = (6, 4), (2, 3), (10, 3, 2, 3)
DIAMOND = Style(INK, "D")
"""The mark of anything that is not a condition."""
BOUNDARIES, BOUNDARY_STYLE = "Boundaries between ratings", DIAMOND
STRAIGHT = "Normal evidence gives a straight line, with a slope of 1/σ."
BARS = "Large marks are means, with 95% intervals."
CHANCE = Guide((0, 0), (1, 1), "Chance")
ZERO = Guide((0, 0), (1, 0))

Mark = tuple[float | None, Bounds | None]
"""A value and its interval."""


def ends_of(intervals: Iterable[Ends]) -> list[float | None]:
    """Return the ends of all the intervals, for an axis to span."""
    return [end for interval in intervals for end in interval or ()]


def means_plot(
    name: str,
    title: str,
    axes: tuple[Axis, str],
    series: Mapping[str, Sequence[Mark]],
    styles: Mapping[str, Style],
) -> Plot:
    """Return a line for each series, over the first axis's places. The second is only a label."""
    layers: list[Layer] = []
    ends: list[float | None] = []
    for place, (label, marks) in enumerate(series.items()):
        x = [at + 0.3 * ((place + 0.5) / len(series) - 0.5) for at in range(len(marks))]
        y, intervals = zip(*marks, strict=True)
        style = styles[label]
        layers += [Line(x, y, style.colour, 1.2), Points(x, y, style, False, intervals, label)]
        ends += [*y, *ends_of(intervals)]
    caption = BARS if any(interval for marks in series.values() for _, interval in marks) else ""
    return Plot(name, title, caption, axes[0], Axis.spanning(axes[1], ends), layers, aspect=1)


def roc_plot(name: str, title: str, caption: str, layers: Sequence[Layer]) -> Plot:
    """Return the layers on the axes of an ROC, with the line of chance."""
    x, y = Axis.of_rate("False-alarm rate"), Axis.of_rate("Hit rate")
    return Plot(name, title, caption, x, y, [*layers, CHANCE], aspect=1)


def with_area(name: str, auc: float | None) -> str:
    return f"{name}, AUC {fixed(auc, 3)}"


def model_curve(auc: float | None, sigma: float = 1, points: int = 101) -> tuple[Floats, Floats]:
    """Return the ROC of normal evidence that has this area."""
    # The points lie close together at both ends, where a curve above or below chance bends most.
    rates = (1 - np.cos(np.linspace(0, np.pi, points))) / 2
    return rates, ndtr((ndtri(rates) + EvidenceModel(auc or 0, sigma, ()).mu) / sigma)


def thinned(curve: tuple[Numbers, Numbers], points: int = 600) -> tuple[Floats, Floats]:
    """Return at most that many of a curve's points, evenly chosen."""
    x, y = np.asarray(curve)
    kept = np.linspace(0, len(x) - 1, min(len(x), points)).astype(int)
    return x[kept], y[kept]


def headline_curve(roc: Roc, points: int = 101) -> tuple[Floats, Floats]:
    """Return the curve whose area is a listener's AUC."""
    if roc.source == "scores" and roc.empirical:
        return thinned(roc.empirical.curve(), 6 * points)
    return model_curve(roc.headline.auc, points=points)


def condition_curve(condition: ConditionResult, points: int = 101) -> tuple[Floats, Floats]:
    """Return the curve whose area is the condition's AUC."""
    if condition.roc and condition.roc.source == "scores":
        return headline_curve(condition.roc, points)
    return model_curve(condition.auc, points=points)


def band(roc: stats.GroupRoc) -> Area:
    """Return the 95% band of a group's mean curve."""
    return Area(roc.false_alarm_rates, roc.hit_rates_low, roc.hit_rates_high, SOFT)


def ideal_line(curve: tuple[Numbers, Numbers], auc: float | None) -> Line:
    return Line(*thinned(curve), SOFT, 1.4, DASHED, with_area("Ideal observer", auc))


def free_line(free: FreeVariance) -> Line:
    """Return the ROC of the fit with sigma free."""
    label = with_area("With σ free", free.auc)
    return Line(*model_curve(free.auc, free.sigma), INK, 1.4, DASH_DOT, label)


def condition_free_lines(models: Sequence[EvidenceModel], look: Look) -> Iterator[Line]:
    """Yield the ROC with sigma free of each condition whose ratings reject equal variance."""
    for model in models:
        if model.sigma != 1:
            label = with_area(f"{model.condition} with σ free", model.auc)
            colour = look.styles[model.condition].colour
            yield Line(*model_curve(model.auc, model.sigma), colour, 1.4, DASH_DOT, label)


def level_line(place: int, count: int, x: object, y: object, label: str) -> Line:
    """Return one level's curve. Weight and dashes tell levels apart, as colour means condition."""
    dashes = ((), DASHED, DOTTED)[(count - 1 - place) % 3]
    return Line(x, y, INK, 1.2 + 1.2 * place / count, dashes, label)


def z_roc_plot(
    title: str, caption: str, lines: Sequence[tuple[EvidenceModel, Line]], marks: Sequence[Points]
) -> Plot:
    """Return a zROC whose frame fits the marks, and cuts each line z(H) = (z(F) + mu) / sigma."""
    x = Axis.spanning("z(false-alarm rate)", [-2, 1, *(at for points in marks for at in points.x)])
    y = Axis.spanning("z(hit rate)", [-1, 2, *(at for points in marks for at in points.y)])
    layers: list[Layer] = []
    for model, line in lines:
        ends = np.clip(model.sigma * np.array([y.low, y.high]) - model.mu, x.low, x.high)
        if ends[0] < ends[1]:
            layers.append(replace(line, x=ends, y=(ends + model.mu) / model.sigma))
    return Plot("zroc", title, caption, x, y, [*layers, *marks, CHANCE], aspect=1)


def z_lines(auc: float | None, free: FreeVariance | None) -> Iterator[tuple[EvidenceModel, Line]]:
    """Yield each of the two fits that exists, with the look of its line on a zROC."""
    if auc is not None:
        yield EvidenceModel(auc, 1, ()), Line((), (), label="Equal variance")
    if free:
        label = f"With σ free, σ {fixed(free.sigma)}"
        yield EvidenceModel(free.auc, free.sigma, ()), Line((), (), INK, 1.4, DASH_DOT, label)


def condition_z_lines(
    models: Sequence[EvidenceModel], look: Look
) -> list[tuple[EvidenceModel, Line]]:
    """Return each condition's model, with the look of its line on a zROC."""
    lines = []
    for model in models:
        line = Line((), (), look.styles[model.condition].colour, label=model.condition)
        if model.sigma != 1:
            label = f"{model.condition}, σ {fixed(model.sigma)}"
            line = replace(line, dashes=DASH_DOT, label=label)
        lines.append((model, line))
    return lines
