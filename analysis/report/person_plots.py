"""One person's plots."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from analysis import stats
from analysis.plots.plot import FAINT, INK, Axis, Layer, Line, Plot, Points, Style
from analysis.report import two_interval
from analysis.report.curves import (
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
    step_name,
    thinned,
    with_area,
    z_lines,
    z_roc_plot,
)
from analysis.report.distributions import distributions
from analysis.report.look import Look
from analysis.report.measures import MEASURES
from analysis.study.evidence import MAX_BOUNDARIES, person_models
from analysis.study.person import Person
from analysis.study.ratings import free_variance


def person_plots(person: Person, look: Look) -> Iterator[Plot]:
    """A person with parts has only their staircases, since the parts have all the rest."""
    look = look.of([person])
    is_drawn = person.has_scored_trials and not person.parts
    if is_drawn and person.data.is_two_interval:
        yield two_interval.own_plot(person, look)
        return
    for make in (_roc, _z_roc, _psychometric, _roc_by_level) if is_drawn else ():
        if plot := make(person, look):
            yield plot
    if person.parts or not person.data.whole_names:
        yield from _staircases(person, look)
    if is_drawn:
        yield from distributions(person, look)


def _observed(person: Person, look: Look, fit: stats.RocFit, z: bool) -> list[Points]:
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
    layers: list[Layer] = []
    for each in filter(lambda e: e.auc is not None, person.conditions):
        style, label = look.styles[each.name], with_area(each.name, each.auc)
        layers.append(Line(*condition_curve(each), style.colour, label=label))
        if each.roc and each.roc.source == "ratings":
            x, y = each.roc.equal_variance.points()
            layers.append(Points(x, y, style, len(x) > MAX_BOUNDARIES))
        elif each.rates:
            layers.append(Points([each.rates.false_alarm_rate], [each.rates.hit_rate], style))
    layers += condition_free_lines(person_models(person), look)
    caption = "" if person.roc.source == "scores" else "Marks are the observed rates."
    return roc_plot("roc", "ROC of each condition", caption, layers)


def _z_roc(person: Person, look: Look) -> Plot | None:
    equal = person.roc.equal_variance
    marks = _observed(person, look, equal, z=True)
    lines = list(z_lines(equal.auc, free_variance([person.roc])))
    if person.needs_auc_each:
        rated = {e.name: e.roc for e in person.conditions if e.roc and e.roc.source == "ratings"}
        marks = [Points(*e.equal_variance.z_points(), look.styles[n]) for n, e in rated.items()]
        lines = condition_z_lines(person_models(person), look)
    is_shown = ~np.isnan([x + y for each in marks for x, y in zip(each.x, each.y, strict=True)])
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
        layers += [Points(e.x, e.y, e.style, True) for e in _observed(person, look, fit, z=False)]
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
        own_look = replace(look, unit=track.scale.name or look.unit)
        x, y = Axis.spanning("Trial", trials), Axis.spanning(own_look.level_label, levels)
        title = f"Staircase, session {track.session}"
        yield Plot(f"staircase-{track.session}", title, "", x, y, layers, aspect=1)
