"""Noise and signal as two bells, with where a listener cut them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from analysis import stats
from analysis.formatting import fixed
from analysis.plots.plot import INK, Area, Axis, Layer, Line, Plot, Points, Style
from analysis.report.curves import BOUNDARIES, BOUNDARY_STYLE, DASHED
from analysis.report.look import Look
from analysis.stats.inputs import Floats
from analysis.study.evidence import MAX_BOUNDARIES, EvidenceModel, Spread, person_models
from analysis.study.person import Person

_MAX_PLOTS = 12
_LEAST_RATE = 0.001
"""A rate of 0 lies infinitely far out. This much shading cannot be seen."""


def distributions(person: Person, look: Look) -> Iterator[Plot]:
    models = {each.condition: each for each in person_models(person) if each.is_rated}
    for place, each in enumerate(person.conditions[:_MAX_PLOTS], start=1):
        name, style = f"distributions-{place}", look.styles[each.name]
        title = "Evidence" + f": {each.name}" * (len(person.conditions) > 1)
        model, rates = models.get(each.name, models.get("")), each.rates
        if model and model.criteria:
            yield _of_ratings(name, title, model, style if model.condition else BOUNDARY_STYLE)
        elif rates and rates.d_prime is not None:
            yield _of_answers(name, title, rates, style)


def bells(
    name: str,
    title: str,
    caption: str,
    sources: tuple[Spread, Spread],
    cuts: Sequence[tuple[Sequence[float], Style, str]],
    quantity: str,
) -> Plot:
    """Noise and signal, and groups of criteria, each with its look and its label."""
    ends = [each.mean + side * 3.4 * each.sd for each in sources for side in (-1, 1)]
    axis = Axis.spanning(quantity, [*ends, *(at for own, _, _ in cuts for at in own)], 0.01)
    x, top = np.linspace(axis.low, axis.high, 80), 1.15 / min(each.sd for each in sources)
    layers: list[Layer] = [
        Line(x, _density(sources[0], x), INK, 1.4, DASHED, "Noise"),
        Line(x, _density(sources[1], x), INK, 1.4, label="Signal"),
    ]
    for own, style, label in cuts:
        layers += [Line([at, at], [0, top], style.colour, 1.6) for at in own]
        layers.append(Points(own, [top] * len(own), style, label=label))
    return Plot(name, title, caption, axis, Axis("Density", 0, 1.06 * top, {}), layers, 0.5)


def _density(source: Spread, at: Floats) -> Floats:
    return np.asarray(np.exp(-(((at - source.mean) / source.sd) ** 2) / 2) / source.sd)


def _of_answers(name: str, title: str, rates: stats.Rates, style: Style) -> Plot:
    """With no numbers on its axis, since d' and c come from corrected rates, and this does not."""
    observed = np.array([rates.false_alarm_rate, rates.hit_rate], dtype=float)
    noise, signal = (Spread(z, 1) for z in ndtri(observed.clip(_LEAST_RATE, 1 - _LEAST_RATE)))
    caption = "Normal curves, placed so that the shaded shares equal the observed rates."
    plot = bells(name, title, caption, (noise, signal), [([0], style, "Criterion")], "")
    above = np.linspace(0, plot.x.high, 50)
    hits, false_alarms = f"Hit rate {fixed(observed[1])}", f"FA rate {fixed(observed[0])}"
    shading = [
        Area(above, 0, _density(signal, above), style.colour, label=hits),
        Area(above, 0, _density(noise, above), hatched=True, label=false_alarms),
    ]
    x = Axis("Evidence for a signal →", plot.x.low, plot.x.high, {})
    return replace(plot, x=x, layers=[*shading, *plot.layers])


def _of_ratings(name: str, title: str, model: EvidenceModel, style: Style) -> Plot:
    cuts = [each.c for each in model.criteria]
    fit = "equal variance" if model.sigma == 1 else f"σ free, at {fixed(model.sigma)}"
    caption = f"The fit with {fit}. Each boundary stands at its own c."
    if len(cuts) == MAX_BOUNDARIES:
        caption += f" At most {MAX_BOUNDARIES} are drawn."
    sources = model.noise, model.signal
    return bells(name, title, caption, sources, [(cuts, style, BOUNDARIES)], "Criterion c")
