"""The report: one HTML file that needs nothing from outside itself."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import metadata

from markupsafe import Markup

from analysis.plots.description import Plot, styles_for
from analysis.plots.inline_svg import key_svg, plot_svg
from analysis.printable import printable
from analysis.report import sheets
from analysis.report.explorer import TEMPLATES, Mark, explorer_html
from analysis.report.findings import findings
from analysis.report.numbers import bracketed
from analysis.report.person_plots import Look, person_plots
from analysis.study.group import Group, analyse_group
from analysis.study.person import Person
from analysis.study.results import Results
from analysis.study.sources import Progress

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
        n for e in (*results.group.people, *results.people) for n in e.case.conditions
    )
    unit = {None: "", True: "dB SPL", False: "nominal dB"}[results.calibrated]
    return Look(styles_for(names), unit)


def banners(results: Results) -> list[str]:
    is_all = all(session.manifest.simulated for session in results.sessions)
    simulated = [SIMULATED if is_all else PARTLY_SIMULATED] if results.simulated else []
    return simulated + [NOMINAL] * (results.calibrated is False)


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
            label=person.case.label,
            auc=bracketed(headline.auc, headline.auc_ci, 3),
            marks=sheets.marks(person),
            reason=person.case.left_out_because,
            notes=person.notes,
            cautions=sheets.cautions(person),
            plots=list(person_plots(person, look)),
            tables=sheets.person_sheets(person, look),
            is_open=len(people) <= _MAX_OPEN,
        )
        return drawn

    is_group = len(group.people) > 1
    page = TEMPLATES.get_template("report.html").render(
        results=results,
        parts=parts,
        version=metadata.version("twigsnap"),
        banners=banners(results),
        findings=findings(results),
        group_figures=group_figures,
        group_tables=list(sheets.group_sheets(group, look)) if is_group else [],
        explorer=_explorer(group if group.people else analyse_group(people[:1]), look),
        left_out=[person.case for person in people if not person.in_sample],
        overview=list(sheets.overview(people)) if len(people) > 1 else [],
        listeners=[section(person) for person in progress(people, len(people), "Drawing")],
        methods=methods,
        is_stratified=any(
            e.level_use and e.case.protocol and e.case.protocol.loudness.sampling == "stratified"
            for e in people
        ),
    )
    return printable(page)


def _explorer(group: Group, look: Look) -> _Explorer | None:
    model = group.evidence_model()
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
