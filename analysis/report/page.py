"""The report: one HTML file that needs nothing from outside itself."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from importlib import metadata

from analysis.formatting import printable
from analysis.report.explorer import study_views
from analysis.report.figures import main_figures, stratum_plots, stratum_rocs
from analysis.report.finding import Finding
from analysis.report.findings import findings, group_findings
from analysis.report.glossary import glossary
from analysis.report.group_tables import group_tables
from analysis.report.listener import Panel, listener_html
from analysis.report.look import Look, look_of
from analysis.report.people import addresses, answer_table, overview
from analysis.report.strata import strata_table, strata_title
from analysis.report.templates import TEMPLATES, parts
from analysis.report.topics.every import topics
from analysis.results import Results
from analysis.sources import Progress
from analysis.study.person import Person
from analysis.study.strata import Stratum
from experiment.workers import Mapper

SIMULATED = "Simulated data: these listeners are models, not people."
PARTLY_SIMULATED = "Partly simulated data: some of these listeners are models, not people."
NOMINAL = "Uncalibrated: levels are nominal dB, not dB SPL. Only their differences are true."
PARTLY_NOMINAL = "Partly uncalibrated: some sessions' levels are nominal dB, not dB SPL."
OWN_VOLUMES = "So levels in dB are not compared or averaged between them."
IN_BROWSER = (
    "{which} were sat in a browser, on listeners' own devices, at a volume of their choice."
)
_MAX_ROCS_ABOVE = 6
"""With more strata, each one's ROC is only in its folded section."""


def banners(results: Results) -> list[str]:
    lines = []
    if results.simulated:
        has_people = any(row.simulated is False for row in results.sample.data.participants)
        lines.append(PARTLY_SIMULATED if has_people else SIMULATED)
    if any(in_browser := [row.in_browser for row in results.sample.data.participants]):
        line = IN_BROWSER.format(which="These sessions" if all(in_browser) else "Some sessions")
        lines.append(f"{line} {OWN_VOLUMES}" if sum(in_browser) > 1 else line)
    if results.calibrated is False:
        has_calibrated = any(row.calibrated for row in results.sample.data.participants)
        lines.append(PARTLY_NOMINAL if has_calibrated else NOMINAL)
    return lines


def summary_html(results: Results) -> str:
    """The findings alone, for a notebook."""
    summary = TEMPLATES.get_template("summary.html").render(
        notices=[*banners(results), *results.sample.warnings],
        findings=findings(results),
        folded=[each for topic in topics(results) if not topic.leads for each in topic.findings],
    )
    return printable(summary)


def report_html(
    results: Results,
    methods: Sequence[tuple[str, str]],
    files: Mapping[str, str],
    progress: Progress,
    mapper: Mapper = map,
) -> bytes:
    """`files` says what each file beside the report holds.

    It is encoded piece by piece, since as text a large study's page takes several times the memory.
    """
    look, group, people = look_of(results), results.group, results.people
    draw, ids = partial(listener_html, look=look), addresses(people)
    placed = list(zip(people, ids, strict=True))
    side_by_side = results.strata if 1 < len(results.strata) <= _MAX_ROCS_ABOVE else ()
    is_group = len(group.people) > 1
    shown = group_tables(group, look) if is_group else ()
    pieces = TEMPLATES.get_template("report.html").generate(
        results=results,
        sample=results.sample,
        parts=parts(),
        version=metadata.version("twigsnap"),
        banners=banners(results),
        findings=findings(results),
        group_figures=[*main_figures(results, look), *stratum_rocs(side_by_side, look)],
        topics=topics(results),
        group_tables=list(strata_table(results.strata) if results.strata else shown),
        strata=[_stratum(each, look) for each in results.strata],
        strata_title=strata_title(results.strata) if results.strata else "",
        views=study_views(results, look),
        left_out=[(e.data, at) for e, at in placed if not (e.in_sample or e.data.is_practice)],
        practice=[person.data for person in people if person.data.is_practice],
        people_left_out=len(_ids(e for e in people if not e.data.is_practice) - _ids(group.people)),
        overview=next(overview(results), None) if len(people) > 1 else None,
        row_addresses=[at for person, at in placed for _ in person.parts_or_whole],
        answers=list(answer_table(people)),
        addresses=ids,
        listeners=progress(mapper(draw, people), len(people), "Drawing"),
        methods=methods,
        files=files,
        glossary=list(glossary(results)),
    )
    return b"".join(printable(piece).encode() for piece in pieces)


def _ids(people: Iterable[Person]) -> set[tuple[str, str | None]]:
    return {(each.data.id, each.data.rows[0].folder) for each in people}


def _stratum(stratum: Stratum, look: Look) -> tuple[list[Finding], Panel]:
    group = stratum.results
    shown = list(group_tables(group, look)) if len(group.people) > 1 else []
    return group_findings(group), Panel(stratum.name, list(stratum_plots(stratum, look)), shown)
