"""What the draggable criterion shows: the data that `explorer.js` draws."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from analysis.formatting import fixed, printable
from analysis.plots.inline_svg import marker_outline
from analysis.plots.plot import Numbers, Style
from analysis.report.curves import BOUNDARY_STYLE, thinned, with_area
from analysis.report.look import Look
from analysis.results import Results
from analysis.study.evidence import EvidenceModel, group_models, person_models
from analysis.study.group import Group
from analysis.study.person import Person

View = dict[str, Any]
"""One pair of distributions with its marks. An explorer with several has a list to choose from."""
_IDEAL_POINTS = 60
_Ideal = tuple[tuple[Numbers, Numbers], float | None] | None


def mark(name: str, criterion: float, style: Style) -> dict[str, Any]:
    look = {"colour": style.colour, "outline": marker_outline(style.marker)}
    return {"name": printable(name), "criterion": criterion, **look}


def study_views(results: Results, look: Look) -> list[View]:
    """Empty without a group, since each listener has their own."""
    if len(results.group.people) < 2:
        return []
    groups = [(each.name, each.results) for each in results.strata] or [("", results.group)]
    return [view for name, group in groups for view in _group_views(name, group, look)]


def person_views(person: Person, look: Look, name: str = "") -> list[View]:
    ideal = person.level_use.ideal if person.level_use else None
    beside = (ideal.curve(), ideal.auc) if ideal else None
    return [_view(name, each, look, beside, "AUC", "Observed") for each in person_models(person)]


def _group_views(name: str, group: Group, look: Look) -> Iterator[View]:
    if len(group.people) == 1:
        yield from person_views(group.people[0], look, name)
        return
    curve = group.ideal_curve
    ideal = (curve, group.means["auc_ideal"].mean) if curve else None
    for model in group_models(group):
        is_typical = group.headline_source == "hierarchical" and not model.condition
        area = "Typical listener's AUC" if is_typical and model.sigma == 1 else "Mean AUC"
        yield _view(name, model, look, ideal, area, "Mean observed")


def _view(
    name: str, model: EvidenceModel, look: Look, ideal: _Ideal, area: str, observed: str
) -> View:
    styles = _styles(model, look)
    view = {
        "name": printable(", ".join(filter(None, (name, model.condition)))),
        "noise": vars(model.noise),
        "signal": vars(model.signal),
        "marks": [
            mark(each.name, each.c, style)
            | {
                "rates": [each.false_alarm_rate, each.hit_rate],
                "cells": [fixed(e) for e in (each.c, each.hit_rate, each.false_alarm_rate)],
            }
            for each, style in zip(model.criteria, styles, strict=True)
        ],
        "observed": f"{observed}, by rating" if model.is_rated else observed,
        "area": area + ", σ free" * (model.sigma != 1) + " from d′" * (not model.is_fitted),
        "note": _note(model),
    }
    if ideal:
        curve = np.transpose(thinned(ideal[0], _IDEAL_POINTS)).round(3).tolist()
        view["ideal"] = {"curve": curve, "label": with_area("Ideal observer", ideal[1])}
    return view


def _styles(model: EvidenceModel, look: Look) -> Sequence[Style]:
    if model.is_rated:
        return [look.styles.get(model.condition, BOUNDARY_STYLE)] * len(model.criteria)
    return [look.styles[each.name] for each in model.criteria]


def _note(model: EvidenceModel) -> str:
    variance = "The curves are normal, with equal variance, and give the AUC shown."
    if not model.is_fitted:
        variance = (
            "Nothing is fitted here: the curves lie d′ apart. Since d′ comes from corrected rates, "
            "it is finite even for a perfect listener."
        )
    elif model.sigma != 1:
        variance = (
            "The data reject equal variance, so the signal's spread is "
            f"{fixed(model.sigma)} times the noise's."
        )
    return f"{variance} Marks are observed rates, which can lie beside the curve."
