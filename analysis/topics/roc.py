"""The ROC: how each listener's was fitted, and the figures of the group's."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from analysis.formatting import listed, paragraph
from analysis.plots.plot import FAINT, INK, SOFT, Layer, Line, Plot, Points, Style
from analysis.study.group import Group
from analysis.study.means import mean_curve
from analysis.study.person import Person
from analysis.topics.auc import condition_means, headline_of, without_fit
from analysis.topics.hierarchical import typical_layers, typical_listener
from analysis.topics.look import Look
from analysis.topics.shared.curves import (
    BOUNDARIES,
    BOUNDARY_STYLE,
    STRAIGHT,
    band,
    condition_curve,
    condition_free_lines,
    condition_z_lines,
    free_line,
    headline_curve,
    ideal_line,
    model_curve,
    roc_plot,
    with_area,
    z_lines,
    z_roc_plot,
)
from analysis.topics.shared.effects import DELONG
from analysis.topics.shared.evidence import (
    MAX_BOUNDARIES,
    Criterion,
    EvidenceModel,
    FreeVariance,
    answer_criteria,
    boundaries,
    by_condition,
    counts_by_rating,
    evidence_models,
    free_variance,
)
from analysis.topics.topic import Cited, CoreResults, MainTopic
from experiment.tasks import TASKS

_BINOMIALS = (
    "treating yes/no conditions as independent binomials with one criterion each "
    "(Dorfman & Alf, 1968)"
)
_MULTINOMIALS = "treating ratings as one multinomial per stimulus (Dorfman & Alf, 1969)"
_DORFMAN_ALF = {
    "conditions": (
        "Dorfman, D. D., & Alf, E. (1968). Maximum likelihood estimation of parameters of signal "
        "detection theory: A direct solution. Psychometrika, 33, 117–124."
    ),
    "ratings": (
        "Dorfman, D. D., & Alf, E. (1969). Maximum-likelihood estimation of parameters of "
        "signal-detection theory and determination of confidence intervals: Rating-method data. "
        "Journal of Mathematical Psychology, 6, 487–496."
    ),
}
_POINTS_EACH, _MAX_DARK_LINES = 31, 40
_Marks = tuple[Sequence[Criterion], Style, str]
"""Means that share a style, with their label."""


class Roc(MainTopic):
    id = "roc"

    def stratum_figures(self, group: Group, look: Look) -> Iterator[Plot]:
        """Yield the group's ROC, its zROC, and everyone's ROC in one figure."""
        curves, caption = headline_curves(group, look) if group.has_roc else ([], "")
        if not curves:
            return
        layers, means = list(curves), [] if _has_scores(group) else _means(group, look)
        if free := _free_variance(group):
            layers.append(free_line(free))
        if group.needs_auc_each:
            layers += condition_free_lines(group_models(group), look)
        if group.ideal_curve is not None:
            layers.append(ideal_line(group.ideal_curve, group.means["auc_ideal"].mean))
        listeners = list(_listeners_marks(group, look)) if means else []
        layers += listeners
        for criteria, style, label in means:
            x, y = [at.false_alarm_rate for at in criteria], [at.hit_rate for at in criteria]
            layers.append(Points(x, y, style, label=label))
        caption = paragraph(
            caption,
            "Large marks are mean rates." if means else "",
            "Small ones are listeners." if listeners else "",
        )
        yield roc_plot("roc", "Group ROC", caption, layers)
        yield from _z_roc(group, look, means, free)
        yield from _everyone(group, look, [curve for curve in curves if isinstance(curve, Line)])

    def methods(self, study: CoreResults, estimate: Mapping[str, Group]) -> Iterator[str]:
        parts = [part for part in study.parts if part.data.has_roc]
        if fitted := [part for part in parts if part.roc.equal_variance.auc is not None]:
            yield from _fit_methods(study, fitted)
        elif any(part.roc.source != "scores" for part in parts):
            yield "No listener's answers allowed an ROC to be fitted to them alone."
        of_conditions = [result.roc for part in parts for result in part.conditions if result.roc]
        if any(roc.equal_variance.auc is not None for roc in of_conditions):
            yield Cited(
                "Each condition's ratings were also given an ROC of their own (Dorfman & Alf, "
                "1969).",
                _DORFMAN_ALF["ratings"],
            )
        scores = [part.roc.headline for part in parts if part.roc.source == "scores"]
        empirical = "The area under the ROC (AUC) of the scores is empirical"
        if any(roc.auc_ci for roc in scores):
            yield Cited(f"{empirical}, with the interval of DeLong et al. (1988).", DELONG)
        elif any(roc.auc is not None for roc in scores):
            yield f"{empirical}."


def _fit_methods(study: CoreResults, fitted: Sequence[Person]) -> Iterator[str]:
    """Describe the fits of the people, or their parts, who have one."""
    kinds = {(part.roc.source, _yes_ratings(study, part)): None for part in fitted}
    models = (
        _MULTINOMIALS if source == "ratings" else _BINOMIALS + yes_ratings
        for source, yes_ratings in kinds
    )
    yield Cited(
        "Each listener's ROC was fitted to the uncorrected counts by maximum likelihood, "
        f"{listed(models)}.",
        *(_DORFMAN_ALF[source] for source, _ in kinds),
    )
    has_interval = any(part.roc.equal_variance.auc_ci for part in fitted)
    yield (
        "The area under the ROC (AUC), a measure of performance, is that of the equal-variance "
        f"Gaussian model{', with a profile-likelihood interval' if has_interval else ''}."
    )
    has_free_fit = [part.roc.unequal_variance.auc is not None for part in fitted]
    if any(has_free_fit):
        where = "" if all(has_free_fit) else ", where the data allowed"
        yield f"A model with the signal's spread σ free was fitted too{where}."


def _yes_ratings(study: CoreResults, part: Person) -> str:
    """Say which ratings counted as yes, if a session's ratings were fitted as yes and no."""
    if not (study.sample.sessions and part.roc.source == "conditions" and part.data.rating_steps):
        return ""
    protocol = study.sample.sessions[part.data.row_numbers[0]].manifest.protocol
    task = TASKS[part.data.presentations[part.data.conditions[0]].task]
    answers = task.answers(protocol, "right")
    yes = sorted(str(answer.rating) for answer in answers if answer.response == "yes")
    ratings = task.methods_wording(protocol).yes_ratings or f"a rating of {listed(yes, 'or')}"
    return f", where {ratings} counted as yes"


def group_models(group: Group) -> list[EvidenceModel]:
    """Return the models of the evidence that the group's figures draw."""
    return evidence_models(group.people, headline_of(group).auc)


def headline_curves(group: Group, look: Look) -> tuple[list[Layer], str]:
    """Return the curves whose areas the findings give, and a caption for them."""
    return _empirical_curves(group, look) if _has_scores(group) else _fitted_curves(group, look)


def _has_scores(group: Group) -> bool:
    return all(person.roc.source == "scores" for person in group.people)


def _fitted_curves(group: Group, look: Look) -> tuple[list[Layer], str]:
    if headline_of(group).source == "hierarchical":
        caption = "The hierarchical model's curve, with its 95% band."
        return typical_layers(typical_listener(group)), caption
    if group.needs_auc_each:
        return [
            Line(*model_curve(auc), look.styles[name].colour, label=with_area(name, auc))
            for name, (auc, _) in condition_means(group, "auc").items()
        ], "For each condition, the equal-variance curve with its mean AUC."
    if (roc := group.roc).auc is None:
        return [], ""
    mean = Line(roc.false_alarm_rates, roc.hit_rates, label=with_area("Mean fit", roc.auc))
    return [band(roc), mean], "The mean of each listener's fitted curve, with its 95% band."


def _empirical_curves(group: Group, look: Look) -> tuple[list[Layer], str]:
    rocs = {"Mean": [person.roc.empirical for person in group.people]}
    means = {"Mean": group.means}
    if group.needs_auc_each:
        means = group.conditions
        rocs = {
            name: [condition.roc.empirical for condition, _ in results if condition.roc]
            for name, results in by_condition(group.people).items()
        }
    layers: list[Layer] = []
    for name, curves in rocs.items():
        if curve := mean_curve(curves):
            colour = look.styles[name].colour if group.needs_auc_each else INK
            layers.append(Line(*curve, colour, label=with_area(name, means[name]["auc"].mean)))
    return layers, "The mean of the listeners' empirical curves."


def _free_variance(group: Group) -> FreeVariance | None:
    applies = group.people[0].speaks_of_sigma and not group.needs_auc_each
    return free_variance([person.roc for person in group.people]) if applies else None


def _means(group: Group, look: Look) -> list[_Marks]:
    """Return the mean rates at the criteria that the curves were fitted to."""
    if group.needs_auc_each:
        return [(model.criteria, look.styles[model.condition], "") for model in group_models(group)]
    if (counts := counts_by_rating([person.roc for person in group.people])) is not None:
        return [(boundaries(counts, group.people[0].data), BOUNDARY_STYLE, BOUNDARIES)]
    return [([at], look.styles[at.name], at.name) for at in answer_criteria(group.people)]


def _listeners_marks(group: Group, look: Look) -> Iterator[Points]:
    rocs = (person.roc for person in group.people)
    rated = [roc.equal_variance.points() for roc in rocs if roc.source == "ratings"]
    if not rated:
        for name, results in by_condition(group.people).items():
            marks = [condition.rates for condition, _ in results if condition.rates]
            x, y = [at.false_alarm_rate for at in marks], [at.hit_rate for at in marks]
            yield Points(x, y, look.styles[name], faint=True)
    elif not group.needs_auc_each and len(rated[0][0]) <= MAX_BOUNDARIES:
        x, y = np.hstack(rated)
        yield Points(x, y, BOUNDARY_STYLE, faint=True)


def _z_roc(
    group: Group, look: Look, means: Sequence[_Marks], free: FreeVariance | None
) -> Iterator[Plot]:
    if sum(len(criteria) for criteria, _, _ in means) < 2:
        return
    # c = -(z(H) + z(F)) / 2 and d' = z(H) - z(F), so their means give the means of the z.
    marks = [
        Points(
            [-at.d_prime / 2 - at.c for at in criteria],
            [at.d_prime / 2 - at.c for at in criteria],
            style,
            label=label,
        )
        for criteria, style, label in means
    ]
    lines = list(z_lines(headline_of(group).auc, free))
    if group.needs_auc_each:
        lines = condition_z_lines(group_models(group), look)
    caption = f"Marks are means of the listeners' z, from corrected rates. {STRAIGHT}"
    yield z_roc_plot("Group zROC", caption, lines, marks)


def _everyone(group: Group, look: Look, mean_curves: Sequence[Line]) -> Iterator[Plot]:
    people = group.people
    if group.needs_auc_each:
        layers = [
            Line(*condition_curve(result, _POINTS_EACH), look.styles[result.name].colour, 0.5)
            for person in people
            for result in person.conditions
            if result.auc is not None
        ]
        caption = "A thin line for each listener in each condition."
    else:
        colour = SOFT if len(people) <= _MAX_DARK_LINES else FAINT
        rocs = [person.roc for person in people if person.roc.headline.auc is not None]
        layers = [Line(*headline_curve(roc, _POINTS_EACH), colour, 0.5) for roc in rocs]
        how = ", fitted with equal variance" if any(roc.source != "scores" for roc in rocs) else ""
        caption = f"A thin line for each listener{how}."
        if lacking := without_fit(group):
            caption += f" Those with no AUC of their own are missing: {lacking} of {len(people)}."
    if layers:
        bold = [replace(curve, width=2.6) for curve in mean_curves]
        yield roc_plot("every-roc", "Everyone's ROC", caption, [*layers, *bold])
