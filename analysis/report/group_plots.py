"""The group's plots. Each is drawn where its results exist, whatever task gave them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from analysis.formatting import compact
from analysis.plots.plot import FAINT, INK, SOFT, Area, Axis, Layer, Line, Plot, Points, Style
from analysis.report.curves import DASHED, level_line, roc_plot, step_name, with_area
from analysis.report.group_rocs import band, group_rocs
from analysis.report.look import Look
from analysis.report.measures import MEASURES
from analysis.study.group import Group

MEASURE_NAMES = {name: each.title for name, each in MEASURES.items()} | {"auc": "AUC by condition"}
BARS = "Large marks are means, with 95% intervals"
_FILE_NAMES = {"c": "c", "d_prime": "d-prime", "auc": "auc-by-condition"}
_MAX_COURSES = 8


def group_plots(group: Group, look: Look) -> Iterator[Plot]:
    makers = (group_rocs, _effects, _area_theorem, _against_ideal, _by_level, _course, _confidence)
    for make in makers if len(group.people) > 1 else ():
        yield from make(group, look.of(group.people))


def _effects(group: Group, look: Look) -> Iterator[Plot]:
    names = list(group.conditions)
    shown = {n: own for each in group.people for n, own in each.data.presentations.items()}
    cells = {tuple(shown[name].factors.items()): name for name in names if name in shown}
    if len(cells) == len(names) and {len(cell) for cell in cells} == {2}:
        yield from (_crossed(group, measure, cells, look) for measure in group.effects)
        return
    for measure, effect in group.effects.items():
        values = np.array(effect.values, dtype=float)
        layers: list[Layer] = [Line(range(len(names)), row, FAINT, 0.8) for row in values]
        ends: list[float] = []
        for place, name in enumerate(names):
            if mean := group.conditions[name].get(measure):
                style = look.styles[name]
                layers.append(Points([place], [mean.mean], style, False, [mean.mean_ci], name))
                ends += mean.mean_ci or ()
        title = MEASURE_NAMES[measure]
        y = Axis.spanning(title, [*values.ravel(), *ends])
        caption = f"Grey lines are listeners. {BARS}."
        yield Plot(_FILE_NAMES[measure], title, caption, Axis.of_names(names), y, layers, 1)


def _crossed(
    group: Group, measure: str, cells: dict[tuple[tuple[str, str], ...], str], look: Look
) -> Plot:
    """The first factor along the axis, and a line for each level of the second."""
    by_line: dict[str, list[tuple[str, str]]] = {}
    factor, other = dict(next(iter(cells)))
    for cell, name in cells.items():
        by_line.setdefault(dict(cell)[other], []).append((dict(cell)[factor], name))
    levels = list(dict.fromkeys(dict(cell)[factor] for cell in cells))
    layers: list[Layer] = []
    ends: list[float | None] = []
    for line, own in by_line.items():
        known = sorted((levels.index(e), n) for e, n in own if measure in group.conditions[n])
        x, y = [at for at, _ in known], [group.conditions[n][measure].mean for _, n in known]
        layers.append(Line(x, y, look.styles[own[0][1]].colour, label=line))
        layers += [
            Points([at], [mean], look.styles[n]) for (at, n), mean in zip(known, y, strict=True)
        ]
        ends += y
    title, x_axis = MEASURE_NAMES[measure], replace(Axis.of_names(levels), label=factor)
    caption = f"Means, with a line for each level of {other}. The table has their intervals."
    return Plot(_FILE_NAMES[measure], title, caption, x_axis, Axis.spanning(title, ends), layers, 1)


def _beside_auc(
    group: Group, others: Sequence[float | None], label: str, margin: float | None
) -> tuple[Axis, Axis, list[Layer]]:
    aucs = [person.comparable_auc for person in group.people]
    both = np.array([*aucs, *others], dtype=float)
    model = ", σ free" if group.has_unequal_spreads else ""
    x, y = (
        Axis.spanning(label, both, 0.1),
        Axis.spanning(f"Listener's fitted AUC{model}", both, 0.1),
    )
    layers: list[Layer] = [Line([x.low, x.high], [x.low, x.high], INK, 1, label="Equal")]
    if margin is not None:
        along = np.linspace(x.low, x.high, 60)
        layers.append(
            Area(along, along - margin, along + margin, SOFT, label=f"Margin, ±{compact(margin)}")
        )
    return x, y, [*layers, Points(others, aucs, Style(INK, "D"), faint=True)]


def _area_theorem(group: Group, look: Look) -> Iterator[Plot]:
    if group.area_theorem is not None and group.area_theorem.n:
        accuracies = [person.comparable_accuracy for person in group.people]
        drawn = _beside_auc(group, accuracies, "Two-interval accuracy", group.area_theorem.margin)
        caption = "One mark a listener. The margin applies to the mean difference, not to each."
        yield Plot("area-theorem", "The area theorem", caption, *drawn, aspect=1)


def _against_ideal(group: Group, look: Look) -> Iterator[Plot]:
    if group.needs_auc_each or group.is_two_interval:
        return
    columns = {
        "Empirical": ("auc_empirical", [p.roc.auc_empirical for p in group.people]),
        "Fitted": ("auc", [p.roc.equal_variance.auc for p in group.people]),
        "Ideal": ("auc_ideal", [p.ideal_auc for p in group.people]),
    }
    shown = {
        name: (group.means[key], np.array(values, dtype=float))
        for name, (key, values) in columns.items()
        if any(value is not None for value in values)
    }
    if not shown:
        return
    layers: list[Layer] = []
    ends: list[float] = []
    for place, (mean, values) in enumerate(shown.values()):
        beside = place + np.linspace(-0.3, -0.1, len(values))
        layers.append(Points(beside, values, Style(INK, "D"), faint=True))
        layers.append(Points([place + 0.1], [mean.mean], Style(INK, "D"), False, [mean.mean_ci]))
        ends += [*values, *(mean.mean_ci or ())]
    caption = f"Small marks are listeners. {BARS}."
    if group.headline_source == "hierarchical":
        caption += " “Fitted” lacks those with no fit, so it is not the AUC of the findings."
    if "Fitted" in shown:
        caption += " The empirical area cuts the curve's corners, so it tends to read low."
    x, y = Axis.of_names(list(shown)), Axis.spanning("AUC", ends)
    yield Plot("auc", "Area under the ROC", caption, x, y, layers, aspect=1)


def _by_level(group: Group, look: Look) -> Iterator[Plot]:
    measured = {at: means["d_prime"] for at, means in group.levels.items() if "d_prime" in means}
    if len(measured) < 2 or not group.level_rocs:
        return
    places, d_primes = list(measured), [mean.mean for mean in measured.values()]
    intervals = [mean.mean_ci for mean in measured.values()]
    layers: list[Layer] = [
        Line(places, d_primes),
        Points(places, d_primes, Style(INK, "D"), False, intervals, "Listeners' mean"),
    ]
    ideals = [m.mean if (m := group.levels[at].get("ideal_d_prime")) else None for at in places]
    if any(ideals):
        layers.append(Line(places, ideals, SOFT, 1.4, DASHED, "Ideal, √(2E/N₀)"))
    ends = [end for interval in intervals for end in interval or ()]
    x = Axis.spanning(
        "Level above threshold (dB)" if group.has_offsets else look.level_label, places
    )
    y = Axis.spanning("Sensitivity d′", [0, *d_primes, *ideals, *ends])
    yield Plot("d-prime-by-level", "Sensitivity at each level", f"{BARS}.", x, y, layers, 1)
    layers = []
    for place, (at, roc) in enumerate(group.level_rocs.items()):
        label = with_area(step_name(at, group.has_offsets, look), roc.auc)
        curve = roc.false_alarm_rates, roc.hit_rates
        layers += [band(roc), level_line(place, len(group.level_rocs), *curve, label)]
    caption = (
        "A mix of levels bends the overall ROC, so each level is also fitted alone. These are the "
        "means of the listeners' curves, with 95% bands."
    )
    yield roc_plot("roc-by-level", "ROC at each level", caption, layers)


def _confidence(group: Group, look: Look) -> Iterator[Plot]:
    means = [each["accuracy"] for each in group.confidence.values()]
    if len(means) < 2:
        return
    steps, y, intervals = [*group.confidence], [e.mean for e in means], [e.mean_ci for e in means]
    layers: list[Layer] = [
        Line([e.confidence for e in own], [e.accuracy for e in own], FAINT, 0.8)
        for own in (person.confidence for person in group.people)
    ]
    layers += [Line(steps, y), Points(steps, y, Style(INK, "D"), False, intervals)]
    ticks = {float(step): group.people[0].data.confidence_name(step) for step in steps}
    x = Axis("Confidence", steps[0] - 0.5, steps[-1] + 0.5, ticks)
    caption = f"Grey lines are listeners. {BARS}."
    y_axis = Axis.spanning("Share of answers right", [0, 1], 0.02)
    yield Plot("confidence", "Accuracy at each step of confidence", caption, x, y_axis, layers, 1)


def _course(group: Group, look: Look) -> Iterator[Plot]:
    courses = {name: course for name, course in group.courses.items() if len(course) > 1}
    layers: list[Layer] = []
    ends: list[float | None] = []
    for place, (name, course) in enumerate(courses.items()):
        x = np.arange(1, len(course) + 1) + 0.2 * (place + 0.5) / len(courses) - 0.1
        y, intervals = [mean.mean for mean in course], [mean.mean_ci for mean in course]
        style = look.styles[name]
        layers += [Line(x, y, style.colour), Points(x, y, style, False, intervals, name)]
        ends += [*y, *(end for interval in intervals for end in interval or ())]
    if 0 < len(courses) <= _MAX_COURSES:
        count = max(map(len, courses.values()))
        ticks = {float(at): str(at) for at in range(1, count + 1)}
        axes = (
            Axis("Part of the block", 0.5, count + 0.5, ticks),
            Axis.spanning("Criterion c", ends),
        )
        caption = f"Each block's scored trials, in equal parts. {BARS}."
        yield Plot("criterion-course", "The criterion over a block", caption, *axes, layers, 1)
