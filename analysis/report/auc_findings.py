"""What the AUC is, and whether two-interval accuracy equals it."""

from collections.abc import Iterator, Mapping, Sequence

from analysis import stats
from analysis.formatting import Ends, compact, fixed, p_text, percent, span, stated
from analysis.report import two_interval
from analysis.report.finding import Finding
from analysis.report.measures import MEASURES
from analysis.study.evidence import by_condition
from analysis.study.group import Group
from analysis.study.person import Person
from analysis.study.ratings import FreeVariance, free_variance
from analysis.study.roc import POOLED
from analysis.study.sensitivity import NO_ONE_AUC

_AUC, _BESIDE_IDEAL = "What is the AUC?", "What is the AUC, beside the ideal?"
_AREA = "Did the area theorem hold?"
_CAME_LAST = "The two-interval block came last, so tiredness or practice could make a difference."
_MAX_LISTED = 8


def of_group(group: Group) -> Iterator[Finding]:
    yield two_interval.group_finding(group) if group.is_two_interval else _auc(group)
    if group.area_theorem is not None:
        yield _area_theorem(group, group.area_theorem)


def of_one(person: Person) -> Iterator[Finding]:
    yield two_interval.own_finding(person) if person.data.is_two_interval else _own_auc(person)
    if (pairs := person.two_interval) and person.comparable_accuracy is not None:
        accuracy = stated(pairs.accuracy, pairs.accuracy_ci, 3)
        evidence = f"Two-interval accuracy was {accuracy}, which should equal the true AUC."
        yield Finding(_AREA, "One listener cannot settle it.", evidence + _came_last([person]))


def _meaning(person: Person, subject: str = "It") -> str:
    if person.roc.source == "scores":
        return f"{subject} is an empirical area, which measures performance and assumes no model."
    return (
        f"{subject} measures performance, which lapses and an unsteady criterion lower, and "
        "assumes normal evidence of equal variance."
    )


def _one_each(aucs: Mapping[str, tuple[float | None, Ends]], people: Sequence[Person]) -> Finding:
    each = []
    for name, own in by_condition(people).items():
        free = free_variance([roc for _, roc in own if roc.source == "ratings"])
        doubt = f" {_with_sigma_free(free)}" if free and free.rejects_equal_variance else ""
        each += [f"{name}: {stated(*aucs[name], 3)}.{doubt}"] if name in aucs else []
    if len(each) > _MAX_LISTED:
        each = [f"The table has each of the {len(each)}."]
    evidence = "\n".join([f"{NO_ONE_AUC} {_meaning(people[0], 'Each')}", *each])
    return Finding(_AUC, "Each condition has its own.", evidence, " ".join(each))


def _own_auc(person: Person) -> Finding:
    if person.needs_auc_each:
        return _one_each({e.name: (e.auc, e.auc_ci) for e in person.conditions}, [person])
    headline: stats.RocFit | stats.EmpiricalRoc = person.roc.headline
    sentences = [headline.status if headline.auc is None else _meaning(person)]
    sentences += _unequal([person])
    if person.roc.source != "scores" and person.roc.auc_empirical is not None:
        sentences.append(
            f"The empirical area, which tends to read low, is {fixed(person.roc.auc_empirical, 3)}."
        )
    if person.ideal_auc is not None:
        sentences.append(f"An ideal observer of the same levels gets {fixed(person.ideal_auc, 3)}.")
    return Finding(
        _AUC if person.ideal_auc is None else _BESIDE_IDEAL,
        "No fitted estimate."
        if headline.auc is None
        else f"{stated(headline.auc, headline.auc_ci, 3)}.",
        " ".join([*sentences, *_ceiling_notes(person), *headline.warnings]),
    )


def _auc(group: Group) -> Finding:
    means, first = group.means, group.people[0]
    if group.needs_auc_each:
        own = {name: each["auc"] for name, each in group.conditions.items() if "auc" in each}
        return _one_each({name: (e.mean, e.mean_ci) for name, e in own.items()}, group.people)
    if (headline := group.headline) is None:
        return Finding(_AUC, "There is no estimate.", "Each person's section says why.")
    sentences = [*_whose(group), _meaning(first), *_below_chance(group)]
    sentences += _unequal(group.people)
    sentences += _beside_ideal(group)
    sentences += dict.fromkeys(note for each in group.people for note in _ceiling_notes(each))
    if POOLED in first.roc.headline.warnings:
        sentences.append(POOLED)
    cue = means.get("other_cue")
    if cue and cue.mean_ci and not cue.mean_ci[0] <= 0 <= cue.mean_ci[1]:
        size = MEASURES["other_cue"].of(group.people).stated(cue.mean, cue.mean_ci)
        sentences.append(
            "Something besides level may have been used: at one level, a signal seemed louder "
            f"than a noise by {size}."
        )
    if efficiencies := [m["efficiency"].mean for m in group.levels.values() if "efficiency" in m]:
        shares = ", ".join(map(percent, efficiencies))
        order = ", from quiet to loud" if len(efficiencies) > 1 else ""
        sentences.append(f"Efficiency against the ideal √(2E/N₀) was {shares}{order}.")
    return Finding(
        _AUC if group.against_ideal is None else _BESIDE_IDEAL,
        f"{stated(headline.auc, headline.auc_ci, 3)}.",
        " ".join(sentences),
        "From the hierarchical model." if group.headline_source == "hierarchical" else "",
    )


def _whose(group: Group) -> Iterator[str]:
    mean, lacking = group.means.get("auc"), len(group.without_fit)
    if group.headline_source == "hierarchical":
        yield (
            f"That is the typical listener's, from a hierarchical model of {group.typical.n} "
            f"listeners, because {lacking} had no fit of their own."
        )
        if mean:
            yield f"The mean of the other {mean.n} is {fixed(mean.mean, 3)}, which can mislead."
    elif mean:
        yield f"That is the mean over {mean.n} listeners."
        if lacking:
            yield (
                f"Another {lacking} had no estimate, and their sections say why. "
                "Leaving out any who were perfect lowers the mean."
            )


def _beside_ideal(group: Group) -> Iterator[str]:
    if (gap := group.against_ideal) is None:
        return
    ideal, people = group.means["auc_ideal"], len(group.people)
    whose = f", where there is one: in {ideal.n} of the {people} listeners"
    yield (
        f"An ideal observer of the same levels gets {fixed(ideal.mean, 3)}"
        f"{whose if ideal.n < people else ''}."
    )
    if gap.difference is not None:
        who = "Listeners" if gap.n == people else f"The {gap.n} with both figures"
        model = ", with σ free," if group.has_unequal_spreads else ""
        difference = stated(gap.difference, gap.difference_ci, 3)
        yield f"{who}{model} differ from their ideal by {difference}."


def _unequal(people: Sequence[Person]) -> Iterator[str]:
    if people[0].speaks_of_sigma and (free := free_variance([each.roc for each in people])):
        yield _with_sigma_free(free)


def _with_sigma_free(free: FreeVariance) -> str:
    return (
        f"{'The data reject equal variance. ' * free.rejects_equal_variance}With σ free it is "
        f"{stated(free.auc, free.auc_ci, 3)}, and σ is {stated(free.sigma, free.sigma_ci)}."
    )


def _below_chance(group: Group) -> list[str]:
    if (below := group.below_chance) is None:
        return []
    return [
        f"For {below.people} of them it is under 0.5, so their keys or the labels may be reversed. "
        f"Reversing those would make the mean {fixed(below.auc_if_reversed, 3)}."
    ]


def _ceiling_notes(person: Person) -> list[str]:
    notes = [person.level_use.no_ideal_because or ""] if person.level_use else []
    if person.has_unequal_spreads:
        notes.append("The sources' spreads are unequal, so the equal-variance AUC is biased.")
    if len(person.levels) > 1:
        notes.append("This AUC mixes several signal levels, each of which is also fitted alone.")
    return list(filter(None, notes))


def _came_last(people: Sequence[Person]) -> str:
    paired = (each for each in people if each.comparable_accuracy is not None)
    return f" {_CAME_LAST}" if all(each.data.pairs_came_last for each in paired) else ""


def _area_theorem(group: Group, test: stats.Equivalence) -> Finding:
    if test.verdict is None:
        return Finding(_AREA, "This cannot be tested.", test.status)
    margin = f"±{compact(test.margin)}"
    answer, meaning = {
        "equivalent": ("Yes.", f"lies within {margin}, so the two are equivalent"),
        "different": ("No.", f"lies beyond {margin}, as does the 95% one, so the two differ"),
        "inconclusive": (
            "Undecided.",
            f"does not lie within {margin}, and the 95% one does not lie wholly beyond that",
        ),
    }[test.verdict]
    accuracy = fixed(group.paired_accuracy, 3)
    model = " (σ free)" if group.has_unequal_spreads else ""
    came_last = _came_last(group.people)
    return Finding(
        _AREA,
        answer,
        f"Over {test.n} listeners, two-interval accuracy was {accuracy}. Fitted AUC{model} minus "
        f"accuracy was {stated(test.difference, test.difference_ci, 3)}. Its 90% interval, "
        f"{span(test.tost_ci, 3)}, {meaning} (equivalence {p_text(test.p_equivalence)})."
        f"{came_last}",
        f"AUC minus accuracy was {stated(test.difference, test.difference_ci, 3)}."
        + " Its block came last." * bool(came_last),
    )
