"""Correlations between people's scores and their results."""

import numpy as np

from analysis.formatting import bracketed, compact, fixed, p_text, p_value, stated
from analysis.plots.plot import INK, Axis, Layer, Line, Plot, Points, Style
from analysis.report.finding import Finding
from analysis.report.measures import MEASURES, Measure
from analysis.report.tables import table_of
from analysis.report.topics.topic import Topic
from analysis.results import Results
from analysis.study.scores import ScoreCorrelation
from analysis.study.sensitivity import ALPHA

_MAX_SHOWN = 4


def scores(results: Results) -> Topic | None:
    if not (every := results.further.correlations):
        return None
    measures = {e.measure: MEASURES[e.measure].of(results.group.people) for e in every}
    strongest = sorted(every, key=lambda each: each.test.p or 0)[:_MAX_SHOWN]
    clear = [each for each in strongest if each.p_holm < ALPHA]
    lines = (
        f"\n{each.score} with {MEASURES[each.measure].name}: r = "
        f"{stated(each.test.r, each.test.r_ci)} over {each.test.n} listeners, adjusted "
        f"{p_text(each.p_holm)}."
        for each in clear or strongest[:1]
    )
    these = "These are" if clear[1:] else "This is"
    evidence = f"{these} the strongest of {len(every)} correlations, with Holm's adjustment."
    evidence = evidence if every[1:] else "There is one correlation to test."
    if any(each.data.group for each in results.group.people):
        evidence += " They pool the groups, so a difference between groups can make one."
    scale = results.group.level_scale
    if not scale.is_common and "threshold_db" in results.group.means:
        evidence += f" Thresholds are left out. {scale.status}"
    rows = (
        {
            "Score": each.score,
            "Measure": measures[each.measure].title,
            "Listeners": compact(each.test.n),
            "r (95% CI)": bracketed(each.test.r, each.test.r_ci),
            "p (Holm)": p_value(each.p_holm),
            "Spearman's ρ": fixed(each.test.rho),
        }
        for each in every
    )
    answer, row = "Yes." if clear else "Not clearly.", results.group.people[0].data.rows[0]
    return Topic(
        "Scores and results",
        [Finding("Did people's scores go with their results?", answer, evidence + "".join(lines))],
        [_plot(at, e, measures[e.measure]) for at, e in enumerate(clear or strongest[:1], start=1)],
        list(table_of("Correlations", rows)),
        # A questionnaire or a named column is a question. An age on an intake form is not.
        leads=bool(row.summed_items or results.sample.data.covariates) or row.protocol is None,
    )


def _plot(place: int, found: ScoreCorrelation, measure: Measure) -> Plot:
    points = np.array(found.points, dtype=float)
    x, y = points[:, ~np.isnan(points).any(0)]
    ends = np.array([x.min(), x.max()])
    line = y.mean() + (found.test.r or 0) * y.std() / x.std() * (ends - x.mean())
    layers: list[Layer] = [
        Line(ends, line, label=f"r = {fixed(found.test.r)}"),
        Points(x, y, Style(INK, "D"), faint=True),
    ]
    title = measure.title
    axes = Axis.spanning(found.score, x), measure.axis([*y, *line])
    caption = "One mark a listener."
    return Plot(f"correlation-{place}", f"{title} against {found.score}", caption, *axes, layers, 1)
