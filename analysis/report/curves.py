"""The pieces from which a person's and a group's ROCs are drawn."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import ndtr, ndtri

from analysis.formatting import compact, fixed
from analysis.plots.plot import INK, SOFT, Axis, Guide, Layer, Line, Numbers, Plot, Points, Style
from analysis.report.look import Look
from analysis.stats.inputs import Floats
from analysis.study.conditions import ConditionResult
from analysis.study.evidence import EvidenceModel
from analysis.study.ratings import FreeVariance
from analysis.study.roc import Roc

DASHED, DOTTED, DASH_DOT = (6, 4), (2, 3), (10, 3, 2, 3)
BOUNDARIES, BOUNDARY_STYLE = "Boundaries between ratings", Style(INK, "D")
STRAIGHT = "Normal evidence gives a straight line, with a slope of 1/σ."
CHANCE = Guide((0, 0), (1, 1), "Chance")


def roc_plot(name: str, title: str, caption: str, layers: Sequence[Layer]) -> Plot:
    x, y = Axis.of_rate("False-alarm rate"), Axis.of_rate("Hit rate")
    return Plot(name, title, caption, x, y, [*layers, CHANCE], aspect=1)


def z_roc_plot(
    title: str, caption: str, lines: Sequence[tuple[EvidenceModel, Line]], marks: Sequence[Points]
) -> Plot:
    """The frame fits the marks. Each model's line, z(H) = (z(F) + mu) / sigma, is cut to it."""
    x = Axis.spanning("z(false-alarm rate)", [-2, 1, *(at for each in marks for at in each.x)])
    y = Axis.spanning("z(hit rate)", [-1, 2, *(at for each in marks for at in each.y)])
    layers: list[Layer] = []
    for model, line in lines:
        ends = np.clip(model.sigma * np.array([y.low, y.high]) - model.mu, x.low, x.high)
        if ends[0] < ends[1]:
            layers.append(replace(line, x=ends, y=(ends + model.mu) / model.sigma))
    return Plot("zroc", title, caption, x, y, [*layers, *marks, CHANCE], aspect=1)


def z_lines(auc: float | None, free: FreeVariance | None) -> Iterator[tuple[EvidenceModel, Line]]:
    if auc is not None:
        yield EvidenceModel(auc, 1, ()), Line((), (), label="Equal variance")
    if free:
        label = f"With σ free, σ {fixed(free.sigma)}"
        yield EvidenceModel(free.auc, free.sigma, ()), Line((), (), INK, 1.4, DASH_DOT, label)


def condition_z_lines(
    models: Sequence[EvidenceModel], look: Look
) -> list[tuple[EvidenceModel, Line]]:
    lines = []
    for each in models:
        colour, free = (
            look.styles[each.condition].colour,
            f"{each.condition}, σ {fixed(each.sigma)}",
        )
        dashes, label = ((), each.condition) if each.sigma == 1 else (DASH_DOT, free)
        lines.append((each, Line((), (), colour, dashes=dashes, label=label)))
    return lines


def condition_free_lines(models: Sequence[EvidenceModel], look: Look) -> Iterator[Line]:
    """For the conditions whose ratings reject equal variance."""
    for each in filter(lambda model: model.sigma != 1, models):
        label = with_area(f"{each.condition} with σ free", each.auc)
        colour = look.styles[each.condition].colour
        yield Line(*model_curve(each.auc, each.sigma), colour, 1.4, DASH_DOT, label)


def free_line(free: FreeVariance) -> Line:
    label = with_area("With σ free", free.auc)
    return Line(*model_curve(free.auc, free.sigma), INK, 1.4, DASH_DOT, label)


def model_curve(auc: float | None, sigma: float = 1, points: int = 101) -> tuple[Floats, Floats]:
    """The ROC of normal evidence that has this area."""
    # Close together at both ends, where a curve above or below chance bends most.
    rates = (1 - np.cos(np.linspace(0, np.pi, points))) / 2
    return rates, ndtr((ndtri(rates) + EvidenceModel(auc or 0, sigma, ()).mu) / sigma)


def thinned(curve: tuple[Numbers, Numbers], points: int = 600) -> tuple[Floats, Floats]:
    x, y = np.asarray(curve)
    kept = np.linspace(0, len(x) - 1, min(len(x), points)).astype(int)
    return x[kept], y[kept]


def with_area(name: str, auc: float | None) -> str:
    return f"{name}, AUC {fixed(auc, 3)}"


def ideal_line(curve: tuple[Numbers, Numbers], auc: float | None) -> Line:
    return Line(*thinned(curve), SOFT, 1.4, DASHED, with_area("Ideal observer", auc))


def headline_curve(roc: Roc, points: int = 101) -> tuple[Floats, Floats]:
    if roc.source == "scores" and roc.empirical:
        return thinned(roc.empirical.curve(), 6 * points)
    return model_curve(roc.headline.auc, points=points)


def condition_curve(condition: ConditionResult, points: int = 101) -> tuple[Floats, Floats]:
    """The curve whose area is the condition's AUC."""
    if condition.roc and condition.roc.source == "scores":
        return headline_curve(condition.roc, points)
    return model_curve(condition.auc, points=points)


def level_line(place: int, count: int, x: object, y: object, label: str) -> Line:
    """Levels are told apart by weight and dashes, since colour means a condition."""
    dashes = ((), DASHED, DOTTED)[(count - 1 - place) % 3]
    return Line(x, y, INK, 1.2 + 1.2 * place / count, dashes, label)


def step_name(place: float, is_offset: bool, look: Look) -> str:
    if is_offset and not place:
        return "threshold"
    if is_offset:
        return f"threshold {'−' if place < 0 else '+'} {compact(abs(place))} dB"
    return f"{compact(place)} {look.unit}".strip()
