"""Which figures a study has, for its folder and for a notebook."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from analysis.plots.plot import Plot
from analysis.report.group_plots import group_plots
from analysis.report.look import Look, look_of
from analysis.report.person_plots import person_plots
from analysis.report.strata import strata_plots
from analysis.report.topics.every import topics
from analysis.results import Results
from analysis.study.strata import Stratum


def main_figures(results: Results, look: Look) -> list[Plot]:
    """Those at the head of the report."""
    strata = results.strata
    return list(strata_plots(strata, look) if strata else group_plots(results.group, look))


def study_figures(results: Results) -> list[Plot]:
    look, first = look_of(results), (results.group.people or results.people)[0]
    figures = [*main_figures(results, look), *_stratum_rocs(results.strata, look)]
    figures = figures or list(person_plots((first.parts or [first])[0], look))
    return [*figures, *(plot for topic in topics(results) for plot in topic.plots)]


def stamp_of(results: Results) -> str:
    return "Simulated data" if results.simulated else ""


def _stratum_rocs(strata: Sequence[Stratum], look: Look) -> Iterator[Plot]:
    """Numbered as in the report, since a name may not be fit for a file."""
    for place, each in enumerate(strata, start=1):
        people = each.results.people
        plots = group_plots(each.results, look) if people[1:] else person_plots(people[0], look)
        for plot in islice(plots, 1):
            yield replace(plot, name=f"{plot.name}-{place}", title=f"{plot.title}: {each.name}")
