"""Change from visit to visit."""

import numpy as np

from analysis.formatting import fixed, p_text, stated
from analysis.plots.plot import FAINT, INK, Axis, Layer, Line, Plot, Points, Style
from analysis.report.finding import Finding
from analysis.report.group_plots import BARS
from analysis.report.measures import MEASURES
from analysis.report.tables import table_of
from analysis.report.topics.topic import Topic
from analysis.results import Results
from analysis.study.learning import Learning
from analysis.study.means import mean_of
from analysis.study.sensitivity import ALPHA

_MAX_NAMED = 6


def learning(results: Results) -> Topic | None:
    if not (found := results.further.learning):
        return None
    rows = (
        {"ID": label}
        | {MEASURES[n].title: fixed(e.slopes.get(label), _digits(n)) for n, e in found.items()}
        for label in dict.fromkeys(label for each in found.values() for label in each.slopes)
    )
    return Topic(
        "Learning over visits",
        [_finding(*each) for each in found.items()],
        [_plot(measure, own) for measure, own in found.items() if own.values],
        list(table_of("Change from one visit to the next", rows)),
        # With two visits, the factors' questions ask the same. Bare sessions ask nothing.
        leads=any(len(each.visits) > 2 for each in found.values())
        and any(each.data.visits for each in results.group.people),
    )


def _digits(measure: str) -> int:
    """One more than the measure has, since a visit's share of the change is small."""
    return MEASURES[measure].digits + 1


def _finding(measure: str, found: Learning) -> Finding:
    name = "the threshold" if measure == "threshold_db" else "d′"
    question = f"Did {name} improve from visit to visit?"
    if found.slope is None:
        return Finding(question, "This cannot be tested.", found.status)
    is_better = (found.slope < 0) == (measure == "threshold_db")
    answer = "This cannot be tested." if found.p is None else "Not clearly."
    if found.p is not None and found.p < ALPHA:
        answer = "Yes." if is_better else "No, it got worse."
        if not found.is_order_known:
            answer = f"{answer.removesuffix('.')}, if the visits came in this order."
    whose = f", over {found.n} listeners" if found.n > 1 else ""
    test = "." if found.p is None else f"; {p_text(found.p)}."
    size = stated(found.slope, found.slope_ci, _digits(measure), MEASURES[measure].unit)
    evidence = " ".join([f"It changed by {size} a visit{whose}{test}", *found.warnings])
    if not found.is_order_known:
        evidence += (
            f" The order is that of the rows: {', '.join(found.visits)}. To set it, number them."
        )
    return Finding(question, answer, evidence)


def _plot(measure: str, found: Learning) -> Plot:
    values, places = np.array(found.values, dtype=float), range(len(found.visits))
    means = [mean_of(list(each)) for each in zip(*found.values, strict=True)]
    y, intervals = [each.mean for each in means], [each.mean_ci for each in means]
    layers: list[Layer] = [Line(places, row, FAINT, 0.8) for row in values]
    layers += [Line(places, y), Points(places, y, Style(INK, "D"), False, intervals)]
    x = Axis.of_names(found.visits)
    if len(places) > _MAX_NAMED:
        ticks = {float(at): str(at + 1) for at in places[:: -(-len(places) // 10)]}
        x = Axis("Visit", x.low, x.high, ticks)
    title, ends = MEASURES[measure].title, [end for each in intervals for end in each or ()]
    caption = f"Grey lines are listeners. {BARS}." if len(values) > 1 else ""
    name, y_axis = measure.replace("_", "-"), Axis.spanning(title, [*values.ravel(), *ends])
    return Plot(f"learning-{name}", f"{title}, visit by visit", caption, x, y_axis, layers, 1)
