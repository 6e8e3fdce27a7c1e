"""One person's section of the report."""

from dataclasses import dataclass, field

from markupsafe import Markup

from analysis.formatting import bracketed
from analysis.plots.plot import Plot
from analysis.report import tables
from analysis.report.explorer import View, person_views
from analysis.report.look import Look
from analysis.report.people import marks
from analysis.report.person_plots import person_plots
from analysis.report.templates import parts
from analysis.study.person import Person

_MAX_SUMMED_UP = 3


@dataclass(frozen=True)
class Panel:
    """Of a person, one of their parts, or a stratum."""

    name: str
    plots: list[Plot]
    sheets: list[tables.ReportTable] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)
    views: list[View] = field(default_factory=list)


def listener_html(person: Person, look: Look) -> Markup:
    drawn: Markup = parts().listener(
        label=person.data.label,
        summary=_summary(person),
        marks=marks(person),
        reason=person.data.left_out_because,
        notes=person.notes,
        panels=[_panel(each, look) for each in (*person.parts, person)],
    )
    return drawn


def _summary(person: Person) -> str:
    own = person.parts_or_whole
    if not person.has_scored_trials:
        return "No trial was scored."
    if person.data.is_two_interval and (pairs := person.two_interval):
        return f"Accuracy {bracketed(pairs.accuracy, pairs.accuracy_ci, 3)}"
    if any(each.needs_auc_each for each in own):
        return "An AUC for each condition"
    fits = [(each.data.part.name, each.roc.headline) for each in own]
    if all(fit.auc is None for _, fit in fits):
        return "No fitted AUC"
    aucs = (f"{name} {bracketed(fit.auc, fit.auc_ci, 3)}".strip() for name, fit in fits)
    return f"AUC {'; '.join(aucs)}" if len(own) <= _MAX_SUMMED_UP else ""


def _panel(person: Person, look: Look) -> Panel:
    plots = list(person_plots(person, look))
    if person.parts:
        return Panel("", plots)
    sheets, cautions = (
        list(tables.person_tables(person, look.of([person]))),
        tables.cautions(person),
    )
    return Panel(person.data.part.name, plots, sheets, cautions, person_views(person, look))
