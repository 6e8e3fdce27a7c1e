"""One person's plots: their ROCs, their answers against level, staircases and evidence."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from analysis import stats
from analysis.formatting import MEASURES, fixed
from analysis.plots.plot import FAINT, INK, Area, Axis, Layer, Line, Plot, Points, Style
from analysis.stats.inputs import Floats
from analysis.study.person import Person
from analysis.topics.accuracy import person_accuracy_plot
from analysis.topics.look import Look, step_name
from analysis.topics.shared.curves import (
    BOUNDARIES,
    BOUNDARY_STYLE,
    DASHED,
    DOTTED,
    STRAIGHT,
    condition_curve,
    condition_free_lines,
    condition_z_lines,
    free_line,
    ideal_line,
    level_line,
    roc_plot,
    thinned,
    with_area,
    z_lines,
    z_roc_plot,
)
from analysis.topics.shared.evidence import (
    MAX_BOUNDARIES,
    EvidenceModel,
    Spread,
    free_variance,
    person_models,
)

_MAX_EVIDENCE_PLOTS = 12
_LEAST_RATE = 0.001
"""A rate of 0 lies infinitely far out. This much shading cannot be seen."""


def person_plots(person: Person, look: Look) -> Iterator[Plot]:
    """Yield the plots that apply. Of a person with parts, those are only the staircases."""
    look = look.of([person])
    is_drawn = person.has_scored_trials and not person.parts
    if is_drawn and person.data.is_two_interval:
        yield person_accuracy_plot(person, look)
        return
    is_drawn = is_drawn and person.data.has_roc
    for make in (_roc, _z_roc, _psychometric, _roc_by_level) if is_drawn else ():
        if plot := make(person, look):
            yield plot
    if person.parts or not person.data.whole_names:
        yield from _staircases(person, look)
    if is_drawn:
        yield from _evidence_plots(person, look)


def _observed(person: Person, look: Look, fit: stats.RocFit, z: bool) -> list[Points]:
    """Return the observed rates, or their z-scores: by rating, or a layer for each condition."""
    x, y = fit.z_points() if z else fit.points()
    names = person.data.conditions
    if fit.design == "ratings":
        return [Points(x, y, BOUNDARY_STYLE, len(x) > MAX_BOUNDARIES, label=BOUNDARIES)]
    return [
        Points(x[[at]], y[[at]], look.styles[name], label="" if np.isnan(x[at] + y[at]) else name)
        for at, name in enumerate(names)
    ]


def _roc(person: Person, look: Look) -> Plot | None:
    if person.needs_auc_each:
        return _roc_of_each(person, look)
    roc, fit = person.roc, person.roc.equal_variance
    if roc.auc_empirical is None:
        return None
    layers: list[Layer] = []
    if person.level_use and (ideal := person.level_use.ideal):
        layers.append(ideal_line(ideal.curve(), ideal.auc))
    label = with_area("Empirical", roc.auc_empirical)
    if roc.empirical is not None:
        dashes = DOTTED if fit.auc else ()
        layers.append(Line(*thinned(roc.empirical.curve()), INK, 1.2, dashes, label))
    else:
        x, y = fit.points()
        order = np.lexsort((y, x))
        layers.append(Line([0, *x[order], 1], [0, *y[order], 1], INK, 1.2, DOTTED, label))
    if fit.auc is not None:
        layers.append(Line(*fit.curve(), INK, 2, label=with_area("Fitted", fit.auc)))
    if person.speaks_of_sigma and (free := free_variance([roc])):
        layers.append(free_line(free))
    if roc.source == "scores":
        return roc_plot("roc", "ROC", "Each score in turn serves as the criterion.", layers)
    layers += _observed(person, look, fit, z=False)
    return roc_plot("roc", "ROC", "Marks are the observed rates.", layers)


def _roc_of_each(person: Person, look: Look) -> Plot:
    """Return the ROCs of conditions that differ in sensitivity, and so cannot share one."""
    layers: list[Layer] = []
    for condition in person.conditions:
        if condition.auc is None:
            continue
        style, label = look.styles[condition.name], with_area(condition.name, condition.auc)
        layers.append(Line(*condition_curve(condition), style.colour, label=label))
        if condition.roc and condition.roc.source == "ratings":
            x, y = condition.roc.equal_variance.points()
            layers.append(Points(x, y, style, len(x) > MAX_BOUNDARIES))
        elif rates := condition.rates:
            layers.append(Points([rates.false_alarm_rate], [rates.hit_rate], style))
    layers += condition_free_lines(person_models(person), look)
    caption = "" if person.roc.source == "scores" else "Marks are the observed rates."
    return roc_plot("roc", "ROC of each condition", caption, layers)


def _z_roc(person: Person, look: Look) -> Plot | None:
    equal = person.roc.equal_variance
    marks = _observed(person, look, equal, z=True)
    lines = list(z_lines(equal.auc, free_variance([person.roc])))
    if person.needs_auc_each:
        marks = [
            Points(*condition.roc.equal_variance.z_points(), look.styles[condition.name])
            for condition in person.conditions
            if condition.roc and condition.roc.source == "ratings"
        ]
        lines = condition_z_lines(person_models(person), look)
    is_shown = ~np.isnan([x + y for mark in marks for x, y in zip(mark.x, mark.y, strict=True)])
    if is_shown.sum() < 2:
        return None
    caption = STRAIGHT
    if not is_shown.all():
        caption += " A rate of 0 or 1 has no z, so its mark is missing."
    return z_roc_plot("zROC", caption, lines, marks)


def _psychometric(person: Person, look: Look) -> Plot | None:
    use = person.level_use
    if use is None or use.psychometric.level_range is None or not use.scale.is_common:
        return None
    levels = np.linspace(*use.psychometric.level_range, 50)
    curves = dict(zip(use.psychometric.conditions, use.psychometric.curves(levels), strict=True))
    layers: list[Layer] = []
    for name in person.data.conditions:
        if name in curves:
            layers.append(Line(levels, curves[name], look.styles[name].colour))
            layers.append(Points(*use.binned_answers[name], look.styles[name], label=name))
    x, y = Axis.spanning(look.level_label, levels), Axis.spanning("Share of “yes”", [0, 1], 0.02)
    caption = "Curves are fitted to every trial. Marks pool trials of similar level."
    return Plot("psychometric", "Answers against level", caption, x, y, layers, aspect=1)


def _roc_by_level(person: Person, look: Look) -> Plot | None:
    if len(person.levels) < 2:
        return None
    layers: list[Layer] = []
    for place, step in enumerate(person.levels):
        fit = step.roc.equal_variance
        name = step_name(step.place, step.offset_db is not None, look)
        label = with_area(name, fit.auc)
        layers.append(level_line(place, len(person.levels), *fit.curve(), label))
        layers += [
            replace(marks, faint=True, label="") for marks in _observed(person, look, fit, z=False)
        ]
    caption = "Each level is fitted alone. Marks are the observed rates."
    return roc_plot("roc-by-level", "ROC at each level", caption, layers)


def _staircases(person: Person, look: Look) -> Iterator[Plot]:
    for track in person.staircases:
        levels, right = np.array(track.levels_db), np.array(track.correct)
        trials = np.arange(1, len(levels) + 1)
        layers: list[Layer] = [
            Line(trials, levels, FAINT, 1.2),
            Points(trials[right], levels[right], Style(INK, "o"), faint=True, label="Right"),
            Points(trials[~right], levels[~right], Style(INK, "X"), label="Wrong or too slow"),
        ]
        if track.threshold_db is not None:
            text = MEASURES["threshold_db"].text
            label = f"Threshold {text(track.threshold_db)} dB (SD {text(track.threshold_sd_db)})"
            layers.append(Line(trials[[0, -1]], [track.threshold_db] * 2, INK, 1.4, DASHED, label))
        track_look = replace(look, unit=track.scale.name or look.unit)
        x, y = Axis.spanning("Trial", trials), Axis.spanning(track_look.level_label, levels)
        title = f"Staircase, session {track.session}"
        yield Plot(f"staircase-{track.session}", title, "", x, y, layers, aspect=1)


def _evidence_plots(person: Person, look: Look) -> Iterator[Plot]:
    """Yield noise and signal as two bells for each condition, with where the person cut them."""
    rated = {model.condition: model for model in person_models(person) if model.is_rated}
    for place, condition in enumerate(person.conditions[:_MAX_EVIDENCE_PLOTS], start=1):
        name, style = f"distributions-{place}", look.styles[condition.name]
        title = f"Evidence: {condition.name}" if len(person.conditions) > 1 else "Evidence"
        model, rates = rated.get(condition.name, rated.get("")), condition.rates
        if model and model.criteria:
            yield _bells_of_ratings(
                name, title, model, style if model.condition else BOUNDARY_STYLE
            )
        elif rates and rates.d_prime is not None:
            yield _bells_of_answers(name, title, rates, style)


def bells(
    name: str,
    title: str,
    caption: str,
    sources: tuple[Spread, Spread],
    cuts: Sequence[tuple[Sequence[float], Style, str]],
    quantity: str,
) -> Plot:
    """Return a plot of noise and signal, cut by groups of criteria, each with style and label."""
    ends = [source.mean + side * 3.4 * source.sd for source in sources for side in (-1, 1)]
    axis = Axis.spanning(
        quantity, [*ends, *(at for criteria, _, _ in cuts for at in criteria)], 0.01
    )
    x, top = np.linspace(axis.low, axis.high, 80), 1.15 / min(source.sd for source in sources)
    layers: list[Layer] = [
        Line(x, _density(sources[0], x), INK, 1.4, DASHED, "Noise"),
        Line(x, _density(sources[1], x), INK, 1.4, label="Signal"),
    ]
    for criteria, style, label in cuts:
        layers += [Line([at, at], [0, top], style.colour, 1.6) for at in criteria]
        layers.append(Points(criteria, [top] * len(criteria), style, label=label))
    return Plot(name, title, caption, axis, Axis("Density", 0, 1.06 * top, {}), layers, 0.5)


def _density(source: Spread, at: Floats) -> Floats:
    """Return the normal density times √(2π), since the axis has no numbers."""
    return np.asarray(np.exp(-(((at - source.mean) / source.sd) ** 2) / 2) / source.sd)


def _bells_of_answers(name: str, title: str, rates: stats.Rates, style: Style) -> Plot:
    """Return bells whose shading is the observed rates.

    The axis has no numbers, since d′ and c come from corrected rates, and this does not.
    """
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


def _bells_of_ratings(name: str, title: str, model: EvidenceModel, style: Style) -> Plot:
    cuts = [criterion.c for criterion in model.criteria]
    fit = "equal variance" if model.sigma == 1 else f"σ free, at {fixed(model.sigma)}"
    caption = f"The fit with {fit}. Each boundary stands at its own c."
    if len(cuts) == MAX_BOUNDARIES:
        caption += f" At most {MAX_BOUNDARIES} are drawn."
    sources = model.noise, model.signal
    return bells(name, title, caption, sources, [(cuts, style, BOUNDARIES)], "Criterion c")
