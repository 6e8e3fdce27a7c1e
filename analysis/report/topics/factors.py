"""Every measure's ANOVA, with its contrasts and rank-based tests."""

from collections.abc import Iterator
from dataclasses import replace

from analysis import stats
from analysis.formatting import MISSING, fixed, p_value
from analysis.plots.plot import INK, Axis, Plot, Style, crossed_styles, styles_for
from analysis.report.effects import anova_row_text, left_out_text
from analysis.report.finding import Finding
from analysis.report.measures import MEASURES
from analysis.report.tables import ReportTable, table_of
from analysis.report.topics.topic import Estimate, Topic, means_plot
from analysis.results import Results
from analysis.study.factorial import Factorial
from analysis.study.means import mean_of

_RANK_TESTS = {
    "mann_whitney": "Mann–Whitney",
    "kruskal_wallis": "Kruskal–Wallis",
    "signed_rank": "Wilcoxon",
    "friedman": "Friedman",
}
_MAX_LINES, _MAX_LEVELS, _MAX_CONTRASTS = 8, 12, 40


def factors(results: Results) -> Topic | None:
    tables = results.further.factorial
    if not tables:
        return None
    # The main figures already show the conditions of a simple study.
    drawn = {
        measure: table
        for measure, table in tables.items()
        if table.effects and (table.layout.between or table.layout.within != ["condition"])
    }
    notes = {
        measure: left_out_text(table) if table.effects else table.anova.status
        for measure, table in tables.items()
    }
    evidence = (
        "Each measure has a Type III ANOVA. These tests are many, and only the contrasts of one "
        "effect are adjusted together, so expect 1 in 20 to pass by chance."
    ) + "".join(f"\n{MEASURES[name].title}: {note}" for name, note in notes.items() if note)
    names = dict.fromkeys(name for table in tables.values() for name in table.layout.levels)
    return Topic(
        "Tests of each factor",
        [Finding("Which factors were tested?", f"{', '.join(names)}.", evidence)],
        [plot for each in drawn.items() for plot in _plot(*each)],
        [sheet for each in tables.items() for sheet in _sheets(*each)],
    )


def _ranks(test: stats.RankTest | None) -> str:
    if test is None or test.p is None:
        return MISSING
    return f"{p_value(test.p)} ({_RANK_TESTS[test.test]})"


def _sheets(measure: str, table: Factorial) -> Iterator[ReportTable]:
    title, shown = MEASURES[measure].title, MEASURES[measure].text
    effects = (
        {
            "Effect": " × ".join(each.test.factors),
            "Test": anova_row_text(each.test),
            "Partial η²": fixed(each.test.partial_eta_squared),
            "p by ranks": _ranks(each.ranks),
        }
        for each in table.effects.values()
    )
    yield from table_of(f"{title}: ANOVA of {table.anova.n} listeners", effects)
    every = [each for effect in table.effects.values() for each in effect.follow_ups]
    if len(every) > _MAX_CONTRASTS:
        every = [each for each in every if not each.at][:_MAX_CONTRASTS]
        title += " (contrasts.csv has more)"
    contrasts = (
        {
            "Contrast": f"{each.name}, in {each.at}" if each.at else each.name,
            "Difference (95% CI)": shown(each.test.difference, each.test.difference_ci),
            "t": fixed(each.test.t),
            "df": fixed(each.test.df, 1).removesuffix(".0"),
            "p (Holm)": p_value(each.p_holm),
            "p by ranks": _ranks(each.ranks),
        }
        for each in every
    )
    yield from table_of(f"{title}: contrasts", contrasts)


def _plot(measure: str, table: Factorial) -> Iterator[Plot]:
    """The last factor along the axis, and a line for each combination of the others."""
    *others, last = table.layout.levels
    series: dict[str, list[Estimate]] = {}
    cells = {}
    for place, values in table.layout.cells():
        mean = mean_of(values.tolist())
        line = ", ".join(place[name] for name in others)
        cells[line] = tuple(place[name] for name in others)
        series.setdefault(line, []).append((mean.mean, mean.mean_ci))
    levels, title = table.layout.levels[last], MEASURES[measure].title
    if len(series) <= _MAX_LINES and len(levels) <= _MAX_LEVELS:
        name = f"factors-{measure.replace('_', '-')}"
        axes = replace(Axis.of_names(levels), label=last), title
        styles = styles_for(series) | crossed_styles(cells) | {"": Style(INK, "D")}
        yield means_plot(name, f"{title}, by each factor", axes, series, styles)
