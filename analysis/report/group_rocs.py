"""The group's ROC, its zROC, and everyone's ROC in one figure."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from analysis import stats
from analysis.plots.plot import FAINT, INK, SOFT, Area, Layer, Line, Plot, Points, Style
from analysis.report import two_interval
from analysis.report.curves import (
    BOUNDARIES,
    BOUNDARY_STYLE,
    STRAIGHT,
    condition_curve,
    condition_free_lines,
    condition_z_lines,
    free_line,
    headline_curve,
    ideal_line,
    model_curve,
    roc_plot,
    with_area,
    z_lines,
    z_roc_plot,
)
from analysis.report.look import Look
from analysis.study.evidence import (
    MAX_BOUNDARIES,
    Criterion,
    answer_criteria,
    boundaries,
    group_models,
)
from analysis.study.group import Group
from analysis.study.means import mean_curve
from analysis.study.ratings import FreeVariance, counts_by_rating, free_variance
from analysis.study.typical import TypicalListener

_POINTS_EACH, _MAX_DARK_LINES = 31, 40
_Marks = tuple[Sequence[Criterion], Style, str]
"""Means that share a look, with their label."""


def group_rocs(group: Group, look: Look) -> Iterator[Plot]:
    """The first stands for the group, wherever there is room for only one."""
    if group.is_two_interval:
        yield two_interval.group_plot(group, look)
        return
    curves, caption = headline_curves(group, look)
    if not curves:
        return
    layers, means = list(curves), [] if _has_scores(group) else _means(group, look)
    if free := _free_variance(group):
        layers.append(free_line(free))
    if group.needs_auc_each:
        layers += condition_free_lines(group_models(group), look)
    if group.ideal_curve is not None:
        layers.append(ideal_line(group.ideal_curve, group.means["auc_ideal"].mean))
    small = list(_each_listener(group, look)) if means else []
    layers += small
    for own, style, label in means:
        x, y = [each.false_alarm_rate for each in own], [each.hit_rate for each in own]
        layers.append(Points(x, y, style, label=label))
    caption += " Large marks are mean rates." * bool(means)
    yield roc_plot("roc", "Group ROC", caption + " Small ones are listeners." * bool(small), layers)
    yield from _z_roc(group, look, means, free)
    yield from _everyone(group, look, [each for each in curves if isinstance(each, Line)])


def headline_curves(group: Group, look: Look) -> tuple[list[Layer], str]:
    """The curves whose areas the findings give, and what to say of them."""
    return (_empirical_curves if _has_scores(group) else _fitted_curves)(group, look)


def _has_scores(group: Group) -> bool:
    return all(each.roc.source == "scores" for each in group.people)


def band(roc: stats.GroupRoc) -> Area:
    return Area(roc.false_alarm_rates, roc.hit_rates_low, roc.hit_rates_high, SOFT)


def typical_layers(typical: TypicalListener) -> list[Layer]:
    (x, low), (_, high) = map(model_curve, typical.auc_ci or (typical.auc, typical.auc))
    label = with_area("Typical listener", typical.auc)
    return [Area(x, low, high, SOFT), Line(*model_curve(typical.auc), label=label)]


def _fitted_curves(group: Group, look: Look) -> tuple[list[Layer], str]:
    if group.headline_source == "hierarchical":
        return typical_layers(group.typical), "The hierarchical model's curve, with its 95% band."
    if group.needs_auc_each:
        aucs = {name: each["auc"].mean for name, each in group.conditions.items() if "auc" in each}
        return [
            Line(*model_curve(auc), look.styles[name].colour, label=with_area(name, auc))
            for name, auc in aucs.items()
        ], "For each condition, the equal-variance curve with its mean AUC."
    if (roc := group.roc).auc is None:
        return [], ""
    mean = Line(roc.false_alarm_rates, roc.hit_rates, label=with_area("Mean fit", roc.auc))
    return [band(roc), mean], "The mean of each listener's fitted curve, with its 95% band."


def _empirical_curves(group: Group, look: Look) -> tuple[list[Layer], str]:
    rocs = {"Mean": [each.roc.empirical for each in group.people]}
    means = {"Mean": group.means}
    if group.needs_auc_each:
        every = [each for person in group.people for each in person.conditions]
        means = group.conditions
        rocs = {n: [e.roc.empirical for e in every if e.name == n and e.roc] for n in means}
    layers: list[Layer] = []
    for name, own in rocs.items():
        if curve := mean_curve(own):
            colour = look.styles[name].colour if group.needs_auc_each else INK
            layers.append(Line(*curve, colour, label=with_area(name, means[name]["auc"].mean)))
    return layers, "The mean of the listeners' empirical curves."


def _free_variance(group: Group) -> FreeVariance | None:
    applies = group.people[0].speaks_of_sigma and not group.needs_auc_each
    return free_variance([each.roc for each in group.people]) if applies else None


def _means(group: Group, look: Look) -> list[_Marks]:
    """At the criteria that the curves were fitted to."""
    if group.needs_auc_each:
        return [(e.criteria, look.styles[e.condition], "") for e in group_models(group)]
    if (counts := counts_by_rating([each.roc for each in group.people])) is not None:
        return [(boundaries(counts, group.people[0].data), BOUNDARY_STYLE, BOUNDARIES)]
    return [([each], look.styles[each.name], each.name) for each in answer_criteria(group.people)]


def _each_listener(group: Group, look: Look) -> Iterator[Points]:
    rated = [e.roc.equal_variance.points() for e in group.people if e.roc.source == "ratings"]
    if not rated:
        for name in group.conditions:
            own = [
                e.rates for p in group.people for e in p.conditions if e.name == name and e.rates
            ]
            x, y = [each.false_alarm_rate for each in own], [each.hit_rate for each in own]
            yield Points(x, y, look.styles[name], faint=True)
    elif not group.needs_auc_each and len(rated[0][0]) <= MAX_BOUNDARIES:
        x, y = np.hstack(rated)
        yield Points(x, y, BOUNDARY_STYLE, faint=True)


def _z_roc(
    group: Group, look: Look, means: Sequence[_Marks], free: FreeVariance | None
) -> Iterator[Plot]:
    if sum(len(own) for own, _, _ in means) < 2:
        return
    # c = -(z(H) + z(F)) / 2 and d' = z(H) - z(F), so their means give the means of the z.
    marks = [
        Points(
            [-each.d_prime / 2 - each.c for each in own],
            [each.d_prime / 2 - each.c for each in own],
            style,
            label=label,
        )
        for own, style, label in means
    ]
    lines = list(z_lines(group.headline.auc if group.headline else None, free))
    if group.needs_auc_each:
        lines = condition_z_lines(group_models(group), look)
    caption = f"Marks are means of the listeners' z, from corrected rates. {STRAIGHT}"
    yield z_roc_plot("Group zROC", caption, lines, marks)


def _everyone(group: Group, look: Look, curves: Sequence[Line]) -> Iterator[Plot]:
    people = group.people
    if group.needs_auc_each:
        every = [each for person in people for each in person.conditions if each.auc is not None]
        own = [(condition_curve(e, _POINTS_EACH), look.styles[e.name].colour) for e in every]
        caption = "A thin line for each listener in each condition."
    else:
        colour = SOFT if len(people) <= _MAX_DARK_LINES else FAINT
        rocs = [each.roc for each in people if each.roc.headline.auc is not None]
        own = [(headline_curve(each, _POINTS_EACH), colour) for each in rocs]
        is_fitted = any(each.source != "scores" for each in rocs)
        caption = f"A thin line for each listener{', fitted with equal variance' * is_fitted}."
        if lacking := len(group.without_fit):
            caption += f" Those with no AUC of their own are missing: {lacking} of {len(people)}."
    layers = [Line(*curve, colour, 0.5) for curve, colour in own]
    if layers:
        bold = [replace(each, width=2.6) for each in curves]
        yield roc_plot("every-roc", "Everyone's ROC", caption, [*layers, *bold])
