"""The analyses that the data allowed, and who left each mean."""

from collections.abc import Iterator, Sequence

from analysis.methods.wording import count, listed, paragraph
from analysis.study.factorial import Factorial
from analysis.study.further import Further
from analysis.study.group import Group
from analysis.study.strata import Stratum
from analysis.study.two_interval import NO_ROC

_MEASURES = {
    "c": "c",
    "d_prime": "d′",
    "auc": "AUC",
    "rt_s": "median reaction time",
    "m_ratio": "the M-ratio",
    "threshold_db": "the threshold",
}
_MAX_NAMED = 10


def further_analyses(group: Group, strata: Sequence[Stratum], further: Further) -> str:
    return paragraph(
        *_scales(group),
        *_factors(further),
        *_hierarchical(group, strata),
        *_verdicts(group),
        *_others(group, further),
        *_who_left(group, strata, further),
    )


def _scales(group: Group) -> Iterator[str]:
    if not group.level_scale.is_common:
        yield (
            f"Levels were on {len(group.level_scale.names)} different scales, since uncalibrated "
            "levels depend on the device and its volume. Thresholds, criterion levels and fixed "
            "signal levels were never compared or averaged across scales."
        )


def _design(table: Factorial) -> str:
    kinds = {"between": list(table.layout.between), "within": table.layout.within}
    return " and ".join(f"{listed(own)} {kind} listeners" for kind, own in kinds.items() if own)


def _factors(further: Further) -> Iterator[str]:
    designs: dict[str, list[str]] = {}
    for measure, table in further.factorial.items():
        if table.effects:
            designs.setdefault(_design(table), []).append(_MEASURES[measure])
    for design, measures in designs.items():
        yield f"Type III ANOVA tested {listed(measures)}, with {design}."
    tested = [each.layout for each in further.factorial.values() if each.effects]
    if any(each.within for each in tested):
        yield "Effects within listeners had the Greenhouse–Geisser correction."
    if cells := next((each.cells_left_out for each in tested if each.cells_left_out), ()):
        yield f"So that the factors were fully crossed, the ANOVA left out: {'; '.join(cells)}."
    if tested:
        welch = "Welch's (1947) correction and " * any(each.between for each in tested)
        yield (
            f"Follow-up contrasts were t tests, with {welch}Holm's adjustment within each effect, "
            "and were checked by rank-based tests."
        )
    if further.own_effects:
        yield "Factors were tested within each listener by Wald χ² tests (Marascuilo, 1970)."
    if any(len(each.levels) > 1 or each.between for each in tested):
        yield (
            "Where one question was put to several measures, their tests had Holm's adjustment. "
            "An effect that is a single contrast was judged by its t test."
        )


def _hierarchical(group: Group, strata: Sequence[Stratum]) -> Iterator[str]:
    groups = {each.name: each.results for each in strata} or {"": group}
    if any(each.typical.auc is not None for each in (group, *groups.values())):
        yield (
            "A hierarchical probit model (DeCarlo, 1998) gave the typical listener's d′, and an "
            "AUC of Φ(d′/√2). d′ and each condition's criterion varied between listeners. It was "
            "fitted by the Laplace approximation, with expected information as in lme4."
        )
        yield from group.typical.warnings
    if names := [name for name, e in groups.items() if e.headline_source == "hierarchical"]:
        where = f" for {listed(names)}" if strata else ""
        yield f"It gave the headline AUC{where}, since some listeners had no fit of their own."


def _verdicts(group: Group) -> Iterator[str]:
    own = [part for each in group.people for part in each.parts_or_whole]
    if any((test := each.condition_tests.get("c")) and test.blocks for each in own):
        yield (
            "One listener's criterion shift counted as clear only if it passed both a Wald χ² test "
            "and an ANOVA of c over their blocks."
        )
    if any(each.sensitivity for each in own) and not group.is_two_interval:
        yield (
            "A difference in d′ was not put down to sensitivity if unequal variance, with σ from "
            "0.5 to 2, could explain it from the differences in c."
        )
    if group.needs_auc_each or (len(own) == 1 and own[0].needs_auc_each):
        yield "The conditions differed plainly in sensitivity, so each was given its own AUC."


def _others(group: Group, further: Further) -> Iterator[str]:
    own = [part for each in group.people for part in each.parts_or_whole]
    if any(each.metacognition for each in own):
        yield (
            "Meta-d′ was fitted by maximum likelihood in each condition (Maniscalco & Lau, 2012), "
            "with 1/(2K) added to each count for K steps of confidence. A listener's M-ratio is "
            "their mean meta-d′ over their mean d′, with Fieller's interval. The type-2 AUC is "
            "empirical."
        )
    if any(each.auc_tests for each in own):
        yield "A listener's empirical AUCs were compared by the method of DeLong et al. (1988)."
    if "rt_s" in group.means:
        yield (
            "Reaction times are each listener's medians, with none trimmed. Wrong and right "
            "answers were compared by their mean log times."
        )
    if further.history and further.history.pulls:
        model = "hierarchical probit" if further.history.n > 1 else "probit"
        errors = ", with errors clustered by listener" if further.history.n > 1 else ""
        yield (
            f"The pull of the last answer and the last source came from a {model} regression over "
            f"successive trials of a block (Fründ et al., 2014){errors}."
        )
    if further.learning:
        yield "Learning is each listener's least-squares slope over visits, with a t test."
    if further.correlations:
        yield (
            "Scores were related to listeners' results by Pearson's and Spearman's correlations, "
            f"with Holm's adjustment over all {len(further.correlations)} of Pearson's."
        )


def _named(labels: Sequence[str]) -> str:
    named = f" ({'; '.join(labels)})" if len(labels) <= _MAX_NAMED else ""
    return count(len(labels), "listener") + named


def _who_left(group: Group, strata: Sequence[Stratum], further: Further) -> Iterator[str]:
    left: dict[tuple[str, str], list[str]] = {}
    for own in [each.results for each in strata] or [group]:
        for person in own.people if len(own.people) > 1 else ():
            for mean, result in (("AUC", person.roc.headline), ("M-ratio", person.metacognition)):
                if result is not None and result.status not in ("ok", NO_ROC):
                    left.setdefault((mean, result.status), []).append(person.data.label)
    for (mean, why), labels in left.items():
        yield f"The mean {mean} leaves out {_named(labels)}. {why}"
    lacking: dict[tuple[str, ...], list[str]] = {}
    for measure, table in further.factorial.items():
        if table.effects and table.left_out:
            lacking.setdefault(table.left_out, []).append(_MEASURES[measure])
    for who, measures in lacking.items():
        yield (
            f"The ANOVA of {listed(measures)} leaves out {_named(who)}, for lack of a value or a "
            "group."
        )
