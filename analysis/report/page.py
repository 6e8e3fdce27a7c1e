"""The report: one HTML file that needs nothing from outside itself."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import metadata

from markupsafe import Markup

from analysis.plots.inline_svg import key_svg, plot_svg
from analysis.plots.plot import Plot, styles_for
from analysis.printable import printable
from analysis.report import tables
from analysis.report.explorer import TEMPLATES, Mark, explorer_html
from analysis.report.findings import findings
from analysis.report.numbers import bracketed
from analysis.report.person_plots import Look, person_plots
from analysis.results import Results
from analysis.sources import Progress
from analysis.study.evidence import EvidenceModel
from analysis.study.person import Person

SIMULATED = "Simulated data: these listeners are models, not people."
PARTLY_SIMULATED = "Partly simulated data: some of these listeners are models, not people."
NOMINAL = "Uncalibrated: levels are nominal dB, not dB SPL. Only their differences are true."
_MAX_OPEN = 3


@dataclass(frozen=True)
class _Explorer:
    html: Markup
    on_levels: bool
    has_marks: bool


def look_of(results: Results) -> Look:
    names = dict.fromkeys(
        n for e in (*results.group.people, *results.people) for n in e.data.conditions
    )
    unit = {None: "", True: "dB SPL", False: "nominal dB"}[results.calibrated]
    return Look(styles_for(names), unit)


def banners(results: Results) -> list[str]:
    lines = []
    if results.simulated:
        has_people = any(row.simulated is False for row in results.sample.data.participants)
        lines.append(PARTLY_SIMULATED if has_people else SIMULATED)
    if results.calibrated is False:
        lines.append(NOMINAL)
    return lines


def report_html(
    results: Results,
    group_figures: Sequence[Plot],
    methods: Sequence[tuple[str, str]],
    progress: Progress,
) -> str:
    look, group, people = look_of(results), results.group, results.people
    parts = TEMPLATES.get_template("parts.html").make_module(
        {"plot_svg": plot_svg, "key_svg": key_svg}
    )

    def section(person: Person) -> Markup:
        headline = person.roc.headline
        drawn: Markup = vars(parts)["listener"](
            label=person.data.label,
            auc=bracketed(headline.auc, headline.auc_ci, 3),
            marks=tables.marks(person),
            reason=person.data.left_out_because,
            notes=person.notes,
            cautions=tables.cautions(person),
            plots=list(person_plots(person, look)),
            tables=tables.person_tables(person, look),
            is_open=len(people) <= _MAX_OPEN,
        )
        return drawn

    is_group = len(group.people) > 1
    page = TEMPLATES.get_template("report.html").render(
        results=results,
        sample=results.sample,
        parts=parts,
        version=metadata.version("twigsnap"),
        banners=banners(results),
        findings=findings(results),
        group_figures=group_figures,
        group_tables=list(tables.group_tables(group, look)) if is_group else [],
        explorer=_explorer(results.evidence_model, look),
        left_out=[person.data for person in people if not person.in_sample],
        overview=list(tables.overview(people)) if len(people) > 1 else [],
        listeners=[section(person) for person in progress(people, len(people), "Drawing")],
        methods=methods,
        is_stratified=any(
            e.level_use and e.data.protocol and e.data.protocol.is_stratified for e in people
        ),
    )
    return printable(page)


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
