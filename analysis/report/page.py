"""The report: one HTML file that needs nothing from outside itself."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from importlib import metadata
from typing import Any

from markupsafe import Markup

from analysis.plots.inline_svg import key_svg, plot_svg
from analysis.plots.plot import Plot
from analysis.printable import printable
from analysis.report import tables
from analysis.report.explorer import TEMPLATES, Mark, explorer_html
from analysis.report.figures import main_figures
from analysis.report.finding import Finding
from analysis.report.findings import findings, group_findings
from analysis.report.group_plots import group_plots
from analysis.report.group_tables import group_tables
from analysis.report.look import Look, look_of
from analysis.report.numbers import bracketed
from analysis.report.person_plots import person_plots
from analysis.report.strata import strata_table, strata_title
from analysis.report.topics.every import topics
from analysis.results import Results
from analysis.sources import Progress
from analysis.study.evidence import EvidenceModel
from analysis.study.person import Person
from analysis.study.strata import Stratum
from experiment.workers import Mapper

SIMULATED = "Simulated data: these listeners are models, not people."
PARTLY_SIMULATED = "Partly simulated data: some of these listeners are models, not people."
NOMINAL = "Uncalibrated: levels are nominal dB, not dB SPL. Only their differences are true."
_MAX_OPEN = 3


@dataclass(frozen=True)
class _Explorer:
    html: Markup
    on_levels: bool
    has_marks: bool


@dataclass(frozen=True)
class _Panel:
    """Of a person, one of their parts, or a stratum."""

    name: str
    plots: list[Plot]
    sheets: list[tables.ReportTable]
    cautions: list[str]


def banners(results: Results) -> list[str]:
    lines = []
    if results.simulated:
        has_people = any(row.simulated is False for row in results.sample.data.participants)
        lines.append(PARTLY_SIMULATED if has_people else SIMULATED)
    if results.calibrated is False:
        lines.append(NOMINAL)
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
    progress: Progress,
    mapper: Mapper = map,
) -> bytes:
    """Encoded piece by piece, since as text a large study's page takes several times the memory."""
    look, group, people = look_of(results), results.group, results.people
    draw = partial(_section, look=look, may_open=len(people) <= _MAX_OPEN)
    is_group = len(group.people) > 1
    shown = group_tables(group, look) if is_group else ()
    pieces = TEMPLATES.get_template("report.html").generate(
        results=results,
        sample=results.sample,
        parts=_parts(),
        version=metadata.version("twigsnap"),
        banners=banners(results),
        findings=findings(results),
        group_figures=main_figures(results, look),
        topics=topics(results),
        group_tables=list(strata_table(results.strata) if results.strata else shown),
        strata=[_stratum(each, look) for each in results.strata],
        strata_title=strata_title(results.strata) if results.strata else "",
        explorer=_explorer(results.evidence_model, look),
        left_out=[
            person.data for person in people if not (person.in_sample or person.data.is_practice)
        ],
        practice=[person.data for person in people if person.data.is_practice],
        people_left_out=len(_ids(e for e in people if not e.data.is_practice) - _ids(group.people)),
        judged=_experimenter_notes(people),
        overview=[
            *(tables.overview(people) if len(people) > 1 else ()),
            *tables.answer_table(people),
        ],
        listeners=progress(mapper(draw, people), len(people), "Drawing"),
        methods=methods,
    )
    return b"".join(printable(piece).encode() for piece in pieces)


@cache
def _parts() -> Any:
    shared = {"plot_svg": plot_svg, "key_svg": key_svg}
    return TEMPLATES.get_template("parts.html").make_module(shared)


def _section(person: Person, look: Look, may_open: bool) -> Markup:
    own, summary = person.parts or (person,), ""
    if person.data.is_two_interval and (pairs := person.two_interval):
        summary = f"Accuracy {bracketed(pairs.accuracy, pairs.accuracy_ci, 3)}"
    elif len(own) <= _MAX_OPEN:
        fits = ((each.data.part.name, each.roc.headline) for each in own)
        aucs = (f"{name} {bracketed(fit.auc, fit.auc_ci, 3)}".strip() for name, fit in fits)
        summary = f"AUC {'; '.join(aucs)}"
    drawn: Markup = _parts().listener(
        label=person.data.label,
        summary="An AUC for each condition" if person.needs_auc_each else summary,
        marks=tables.marks(person),
        reason=person.data.left_out_because,
        notes=person.notes,
        panels=[_panel(each, look) for each in (*person.parts, person)],
        is_open=may_open and len(own) <= _MAX_OPEN,
    )
    return drawn


def _ids(people: Iterable[Person]) -> set[tuple[str, str | None]]:
    return {(each.data.id, each.data.rows[0].folder) for each in people}


def _panel(person: Person, look: Look) -> _Panel:
    plots = list(person_plots(person, look))
    if person.parts:
        return _Panel("", plots, [], [])
    shown = list(tables.person_tables(person, look))
    return _Panel(person.data.part.name, plots, shown, tables.cautions(person))


def _stratum(stratum: Stratum, look: Look) -> tuple[list[Finding], _Panel]:
    group = stratum.results
    shown = list(group_tables(group, look)) if len(group.people) > 1 else []
    return group_findings(group), _Panel(stratum.name, list(group_plots(group, look)), shown, [])


def _experimenter_notes(people: Sequence[Person]) -> list[tuple[str, str]]:
    rows = (row for person in people for row in person.data.rows)
    return list(dict.fromkeys((row.id, note) for row in rows for note in row.experimenter_notes))


def _explorer(model: EvidenceModel | None, look: Look) -> _Explorer | None:
    if model is None:
        return None
    marks = [
        Mark(name, criterion, look.styles[name].colour, look.styles[name].marker)
        for name, criterion in model.criteria.items()
    ]
    noise, signal = model.noise, model.signal
    unit = "dB" if model.on_levels and look.unit else ""
    quantity = "Level" if model.on_levels else "Evidence, in standard deviations"
    html = explorer_html(noise.mean, noise.sd, signal.mean, signal.sd, marks, unit, quantity)
    return _Explorer(html, model.on_levels, bool(marks))
