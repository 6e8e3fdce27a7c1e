"""A class's results while it sits: the report's own figures and findings, and each student's."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from analysis.formatting import stated
from analysis.importers.flags import Columns
from analysis.importers.sessions.loading import Session, load_session
from analysis.plots.plot import SOFT, Layer, Line, Plot, Points, styles_for
from analysis.report.curves import DASHED, roc_plot
from analysis.report.figures import main_figures, stratum_rocs
from analysis.report.finding import Finding
from analysis.report.findings import findings, own_findings
from analysis.report.group_rocs import headline_curves
from analysis.report.look import Look, look_of
from analysis.report.person_plots import person_plots
from analysis.report.templates import parts
from analysis.results import Results, analyse
from analysis.sources import find_sources, no_progress, read_sample
from analysis.study.counts import outcome_counts
from analysis.study.group import Group
from analysis.study.person import Person
from analysis.study.person_data import PersonData
from experiment.session.layout import SessionFolder

FEWEST_TO_SHOW = 3
"""From the mean of two, each could work out the other's."""
_FEWEST_OF_A_SOURCE = 4
_PROJECTED = ("roc", "c", "area-theorem")


@dataclass(frozen=True)
class OwnPanel:
    name: str
    """The visit, task or sounds, where they are kept apart."""
    figure: str
    """As HTML. Empty where there is no ROC."""
    auc: str
    class_auc: str
    class_size: int
    findings: Sequence[Finding]
    left_out_because: str


@dataclass(frozen=True)
class OwnResults:
    sessions: int
    panels: Sequence[OwnPanel]


@dataclass(frozen=True)
class ClassResults:
    counted: int = 0
    figures: Sequence[str] = ()
    findings: Sequence[Finding] = ()
    warnings: Sequence[str] = ()
    own: Mapping[str, OwnResults] = field(default_factory=dict)


class ClassAnalysis:
    """Reads and fits again only what has changed."""

    def __init__(self) -> None:
        self._sessions: dict[Path, tuple[object, Session]] = {}
        self._people: dict[object, Person] = {}

    def results(self, folders: Sequence[Path], over: Collection[str]) -> ClassResults:
        """`over` are the students who have ended, and get results of their own."""
        sources = find_sources([each for each in folders if each.exists()])
        sources.loaders = {path: partial(self._load, path) for path in sources.loaders}
        sample = read_sample(sources, Columns(), False, no_progress)
        fitted = [each for each in sample.people if each.in_sample or each.id in over]
        working = [each for each in sample.people if not (each.in_sample or each.id in over)]
        results = analyse(replace(sample, people=fitted), no_progress, self._fit)
        look, counted = look_of(results), len(results.group.people)
        styles = styles_for(sample.people[0].conditions) | dict(look.styles)
        plots = _projected(results, look) if counted > 1 else []
        so_far = working if plots else [e for e in sample.people if e.in_sample] + working
        plots[:1] = [_with_points(plots[:1], so_far, replace(look, styles=styles))]
        return ClassResults(
            counted,
            [parts().figure(each) for each in plots],
            findings(results) if counted > 1 else (),
            sample.warnings,
            {name: _own(name, results, look) for name in over},
        )

    def _load(self, path: Path) -> Session:
        folder = SessionFolder(path)
        sizes = folder.log_sizes()
        if path not in self._sessions or self._sessions[path][0] != sizes:
            self._sessions[path] = sizes, load_session(folder)
        return self._sessions[path][1]

    def _fit(self, fit: Callable[[Any], Person], people: Sequence[PersonData]) -> Iterable[Person]:
        before, self._people = self._people, {}
        for each in people:
            key = each.id, tuple(each.sessions), len(each.trials), each.in_sample
            self._people[key] = before.get(key) or fit(each)
            yield self._people[key]


def _projected(results: Results, look: Look) -> list[Plot]:
    if results.strata:
        return list(stratum_rocs(results.strata, look))
    return [each for each in main_figures(results, look) if each.name in _PROJECTED]


def _with_points(roc: Sequence[Plot], people: Sequence[PersonData], look: Look) -> Plot:
    """Those who do not count yet, so that the ROC grows from the first minutes."""
    if roc and roc[0].name != "roc":
        return roc[0]
    points: dict[str, list[tuple[float, float]]] = {name: [] for name in look.styles}
    for each in people:
        scored = each.trials[(each.trials["phase"] == "main") & (each.trials["intervals"] == 1)]
        counts = outcome_counts(scored, each.conditions).T
        for name, (hits, misses, alarms, rejections) in zip(each.conditions, counts, strict=True):
            if name in points and min(hits + misses, alarms + rejections) >= _FEWEST_OF_A_SOURCE:
                points[name].append((alarms / (alarms + rejections), hits / (hits + misses)))
    layers: list[Layer] = []
    for name, own in points.items():
        x, y, style = [x for x, _ in own], [y for _, y in own], look.styles[name]
        layers.append(Points(x, y, style, faint=True) if roc else Points(x, y, style, label=name))
    if roc:
        return replace(roc[0], layers=[*layers, *roc[0].layers])
    caption = "A mark for each student in each condition. The curve comes once two students count."
    return roc_plot("roc", "The class so far", caption, layers)


def _own(name: str, results: Results, look: Look) -> OwnResults:
    entries = [each for each in results.people if each.data.id == name]
    panels = [
        _panel(part, _peers(part, results), look)
        for each in entries
        for part in each.parts_or_whole
    ]
    return OwnResults(sum(len(each.data.rows) for each in entries), panels)


def _peers(part: Person, results: Results) -> Group | None:
    if part.data.is_practice:
        return None
    alike = (
        each.results
        for each in results.strata
        if (each.group, each.part) == (part.data.group or "", part.data.part)
    )
    group = next(alike, None) if results.strata else results.group
    return group if group and len(group.people) >= FEWEST_TO_SHOW else None


def _panel(person: Person, peers: Group | None, look: Look) -> OwnPanel:
    roc = next((each for each in person_plots(person, look) if each.name == "roc"), None)
    own, of_class = person.roc.headline, peers and peers.headline
    is_by_hand = any(row.exclusion for row in person.data.rows)
    return OwnPanel(
        person.data.part.name or ", ".join(person.data.visits),
        parts().figure(_beside(roc, peers, look)) if roc else "",
        "" if own.auc is None or person.needs_auc_each else stated(own.auc, own.auc_ci, 3),
        stated(of_class.auc, of_class.auc_ci, 3) if of_class else "",
        len(peers.people) if peers else 0,
        own_findings(person),
        # The teacher's own words were not written for the student.
        "The teacher chose so." if is_by_hand else person.data.left_out_because or "",
    )


def _beside(own: Plot, peers: Group | None, look: Look) -> Plot:
    """The class is there only as its mean curves, and never as anyone's marks."""

    def layers() -> Iterator[Layer]:
        for each in headline_curves(peers, look)[0] if peers else ():
            if isinstance(each, Line):
                colour = each.colour if peers and peers.needs_auc_each else SOFT
                yield replace(each, colour=colour, dashes=DASHED, label=f"Class: {each.label}")
        for each in own.layers:
            if isinstance(each, Line) and not each.dashes:
                yield replace(each, label=f"You: {each.label}")
            elif isinstance(each, Points):
                yield each

    return roc_plot("roc", "Your ROC", "Marks are your own rates.", list(layers()))
