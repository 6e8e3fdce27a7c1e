"""Groups, visits, tasks and sounds side by side: one table, and a figure for each measure."""

from collections.abc import Iterator, Sequence

import numpy as np

from analysis.formatting import MISSING, bracketed, compact, fixed, mean_text, percent
from analysis.plots.plot import INK, Axis, Layer, Line, Plot, Points, Style
from analysis.report.group_plots import BARS, MEASURE_NAMES
from analysis.report.look import Look
from analysis.report.tables import ReportTable, table_of
from analysis.study.group import Group
from analysis.study.person_data import scale_of_people
from analysis.study.strata import Stratum, kept_apart


def strata_title(strata: Sequence[Stratum]) -> str:
    *rest, last = kept_apart(strata)
    return f"By {', '.join(rest)} and {last}" if rest else f"By {last}"


def _headline(group: Group) -> str:
    if group.headline is None:
        return "by condition" if group.needs_auc_each else MISSING
    if len(group.people) == 1:
        own = group.people[0].roc.headline
        return bracketed(own.auc, own.auc_ci, 3)
    source = ", hierarchical" if group.headline_source == "hierarchical" else ""
    return bracketed(group.headline.auc, group.headline.auc_ci, 3) + source


def strata_table(strata: Sequence[Stratum]) -> Iterator[ReportTable]:
    # Side by side, thresholds on different scales would be read as a difference.
    scale = scale_of_people(person.data for each in strata for person in each.results.people)

    def row(place: int, stratum: Stratum) -> dict[str, str]:
        group = stratum.results
        criteria = [m["c"].mean or 0 for m in group.conditions.values() if "c" in m]
        d_primes = [m["d_prime"].mean or 0 for m in group.conditions.values() if "d_prime" in m]
        shift, accuracy = map(group.means.get, ("shift_fraction", "two_interval_accuracy"))
        has_ratings = group.people[0].roc.source == "ratings"
        return {
            "Whose trials": f"{place}. {stratum.name}",
            "Listeners": compact(len(group.people)),
            "AUC (95% CI)": _headline(group),
            "AUC with σ free": mean_text(group.means.get("auc_unequal_variance"), 3)
            if has_ratings
            else MISSING,
            "Threshold (dB)": mean_text(group.means.get("threshold_db"), 1)
            if scale.is_common
            else MISSING,
            "Mean d′": fixed(float(np.mean(d_primes)) if d_primes else None),
            "Span of c": fixed(max(criteria) - min(criteria) if len(criteria) > 1 else None),
            "Share of the optimal shift": percent(shift.mean if shift else None),
            "Two-interval accuracy": fixed(accuracy.mean if accuracy else None, 3),
        }

    if strata:
        yield from table_of(strata_title(strata), (row(*e) for e in enumerate(strata, start=1)))


def strata_plots(strata: Sequence[Stratum], look: Look) -> Iterator[Plot]:
    if len(strata) < 2:
        return
    # Numbered, since the names are too long for an axis.
    step = -(-len(strata) // 12)
    ticks = {float(at): str(at) for at in range(1, len(strata) + 1, step)}
    x, by = Axis(strata_title(strata), 0.5, len(strata) + 0.5, ticks), strata_title(strata).lower()
    if sum(len(each.name) for each in strata) <= 24:
        x = Axis("", x.low, x.high, {float(at): e.name for at, e in enumerate(strata, start=1)})
    # In the key and not the caption, which a figure's own file lacks.
    key = [Line([], [], "none", label=f"{at}: {e.name}") for at, e in enumerate(strata, start=1)]
    drawn = {"auc": _aucs(strata), **{e: _by_condition(strata, e, look) for e in ("c", "d_prime")}}
    for measure, layers in drawn.items():
        if layers:
            name = "AUC" if measure == "auc" else MEASURE_NAMES[measure]
            ends = [
                y for e in layers for y in (*e.y, *(end for i in e.y_intervals for end in i or ()))
            ]
            file_name, y = f"strata-{measure.replace('_', '-')}", Axis.spanning(name, ends)
            shown: list[Layer] = [*layers, *(key if x.label else ())]
            caption = f"{'Small marks are listeners. ' * (measure == 'auc')}{BARS}."
            yield Plot(file_name, f"{name}, {by}", caption, x, y, shown, aspect=1)


def _aucs(strata: Sequence[Stratum]) -> list[Points]:
    layers, style = [], Style(INK, "D")
    for place, each in enumerate(strata, start=1):
        if headline := each.results.headline:
            aucs = [person.roc.headline.auc for person in each.results.people]
            layers.append(Points(place + np.linspace(-0.3, -0.1, len(aucs)), aucs, style, True))
            layers.append(Points([place + 0.1], [headline.auc], style, False, [headline.auc_ci]))
    return layers


def _by_condition(strata: Sequence[Stratum], measure: str, look: Look) -> list[Points]:
    found: dict[str, list[tuple[float, float | None, tuple[float, float] | None]]] = {}
    for place, each in enumerate(strata, start=1):
        own = each.results.conditions
        for at, (name, means) in enumerate(own.items()):
            if mean := means.get(measure):
                beside = place + 0.6 * ((at + 0.5) / len(own) - 0.5)
                found.setdefault(name, []).append((beside, mean.mean, mean.mean_ci))
    layers = []
    for name, marks in found.items():
        x, y, intervals = zip(*marks, strict=True)
        layers.append(Points(x, y, look.styles[name], False, intervals, name))
    return layers
