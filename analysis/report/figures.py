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
    look = look_of(results)
    figures = [*main_figures(results, look), *stratum_rocs(results.strata, look)]
    figures = figures or list(_of_lone_listener(results, look))
    return [*figures, *(plot for topic in topics(results) for plot in topic.plots)]


def _of_lone_listener(results: Results, look: Look) -> Iterator[Plot]:
    """Named, so that they cannot pass for a group's. Nobody stands in for an empty sample."""
    first, *others = results.group.people or results.people
    own = first.parts_or_whole[0]
    whose = own.data.label + ", not in the sample" * (not first.in_sample)
    for plot in () if others else person_plots(own, look):
        yield replace(plot, title=f"{plot.title}: {whose}")


def stamp_of(results: Results) -> str:
    return "Simulated data" if results.simulated else ""


def stratum_plots(stratum: Stratum, look: Look) -> Iterator[Plot]:
    """Of a stratum of one, only that listener's first figure."""
    first, *others = stratum.results.people
    return group_plots(stratum.results, look) if others else islice(person_plots(first, look), 1)


def stratum_rocs(strata: Sequence[Stratum], look: Look) -> Iterator[Plot]:
    """Numbered as in the report, since a name may not be fit for a file."""
    for place, each in enumerate(strata, start=1):
        for plot in islice(stratum_plots(each, look), 1):
            yield replace(plot, name=f"{plot.name}-{place}", title=f"{plot.title}: {each.name}")
