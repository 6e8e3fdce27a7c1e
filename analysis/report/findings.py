"""The results in plain sentences. Each question is asked only where the data can bear on it."""

from collections.abc import Iterator, Sequence

from analysis import stats
from analysis.report.finding import Finding, side_by_side
from analysis.report.numbers import anova_text, compact, fixed, p_text, percent, span, stated
from analysis.results import Results
from analysis.study.condition_tests import ConditionTest
from analysis.study.group import FEW_OBSERVERS, Extremes, Group
from analysis.study.person import D_PRIME_FOLLOWS_CRITERION, Person
from analysis.study.roc import POOLED

Ends = Sequence[float | None] | None

_ALPHA = 0.05
_AREA = "Did the area theorem hold?"
_SENSITIVITY = "Did sensitivity hold?"
_WRONG_WAY = "Yes, but the wrong way."
_NO_D_PRIME = Finding(_SENSITIVITY, "d′ cannot say.", D_PRIME_FOLLOWS_CRITERION)


def findings(results: Results) -> list[Finding]:
    if results.strata:
        return side_by_side({each.name: group_findings(each.results) for each in results.strata})
    if results.group.people:
        return group_findings(results.group)
    if len(results.people) == 1 and (parts := results.people[0].parts):
        return side_by_side({each.data.part.name: list(_of_one(each)) for each in parts})
    if len(results.people) == 1:
        return list(_of_one(results.people[0]))
    kinds = "a pilot or practice," if any(e.data.is_practice for e in results.people) else "a pilot"
    why = f"Every session is {kinds} or was excluded. Each person's own results follow."
    return [Finding("What did the group show?", "Nobody is in the sample.", why)]


def group_findings(group: Group) -> list[Finding]:
    if len(group.people) == 1:
        return list(_of_one(group.people[0]))
    return [*_criterion(group), *_sensitivity(group), *_auc(group), *_area_theorem(group)]


def _criterion_question(person: Person) -> str:
    return f"Did the {' and '.join(person.data.varied) or 'conditions'} move the criterion?"


def _gap(name: str, ends: Extremes | ConditionTest | None) -> str:
    return f"{name} spans {fixed(ends.difference)}." if ends else ""


def _extremes(group: Group, measure: str) -> str:
    """Says which two conditions lie furthest apart, and by how much."""
    if (ends := group.effects[measure].extremes) is None:
        return ""
    difference = _widest(ends.difference, ends.difference_ci, len(group.conditions))
    return (
        f"ran from {fixed(ends.lowest_mean)} in “{ends.lowest}” to {fixed(ends.highest_mean)} in "
        f"“{ends.highest}”, a difference of {difference}"
    )


def _widest(difference: float, interval: Ends, conditions: int) -> str:
    if conditions < 3:
        return stated(difference, interval)
    return f"{fixed(difference)} (95% CI {span(interval)}, unadjusted for picking the extremes)"


def _effect(group: Group, measure: str, name: str) -> tuple[bool | None, str]:
    """Whether conditions differ, if that can be tested, and the evidence."""
    anova = group.effects[measure].anova
    if anova.p is None:
        return None, anova.status
    left_out = f" {' '.join(anova.warnings)}".rstrip()
    return anova.p < _ALPHA, f"{name} {_extremes(group, measure)}; {anova_text(anova)}.{left_out}"


def _criterion(group: Group) -> Iterator[Finding]:
    if "c" not in group.effects:
        return
    moved, evidence = _effect(group, "c", "Mean c")
    answer = {True: "Yes.", False: "Not clearly.", None: "This cannot be tested."}[moved]
    if (shift := group.means.get("shift_fraction")) and shift.mean_ci:
        low, high = shift.mean_ci
        evidence += (
            f" Listeners made {percent(shift.mean)} of the optimal shift "
            f"(95% CI {percent(low)} to {percent(high)})."
        )
        if moved and high < 0:
            answer = _WRONG_WAY
    tests = [test for each in group.people if (test := each.condition_tests.get("c"))]
    if tests and len(group.people) <= FEW_OBSERVERS and group.people[0].data.visits:
        evidence += (
            " A test over so few people is weak. Tested alone, c differed between conditions in "
            f"{sum(test.p < _ALPHA for test in tests)} of {len(tests)}."
        )
    brief = _gap("Mean c", group.effects["c"].extremes)
    yield Finding(_criterion_question(group.people[0]), answer, evidence, brief)


def _sensitivity(group: Group) -> Iterator[Finding]:
    measure, name = ("d_prime", "Mean d′") if "d_prime" in group.effects else ("auc", "Mean AUC")
    if measure in group.effects and group.has_unequal_spreads:
        yield _NO_D_PRIME
    elif measure in group.effects:
        changed, evidence = _effect(group, measure, name)
        answers = {True: "No, it differed.", False: "No change was found.", None: "Not testable."}
        yield Finding(_SENSITIVITY, answers[changed], evidence)


def _auc(group: Group) -> Iterator[Finding]:
    means, mean = group.means, group.means.get("auc")
    if mean is None:
        yield Finding("What is the AUC?", "Nobody's has an estimate.", "Each person's says why.")
        return
    sentences = [f"That is the mean over {mean.n} listeners."]
    if mean.n < len(group.people):
        sentences.append(
            f"Another {len(group.people) - mean.n} had no estimate, and their sections say why. "
            "Leaving out any who were perfect lowers the mean."
        )
    sentences += _below_chance(group)
    shows_sigma = group.people[0].roc.source == "ratings" or group.has_unequal_spreads
    if shows_sigma and (sigma := means.get("sigma")):
        unequal = means["auc_unequal_variance"]
        sentences.append(_unequal(unequal.mean, unequal.mean_ci, sigma.mean, sigma.mean_ci))
    question = "What is the AUC?"
    if (gap := group.against_ideal) is not None:
        question = "What is the AUC, beside the ideal?"
        ideal, people = means["auc_ideal"], len(group.people)
        whose = ""
        if ideal.n < people:
            whose = f", where there is one: in {ideal.n} of the {people} listeners"
        sentences.append(
            f"An ideal observer of the same levels gets {fixed(ideal.mean, 3)}{whose}."
        )
        if gap.difference is not None:
            difference = stated(gap.difference, gap.difference_ci, 3)
            who = "Listeners" if gap.n == len(group.people) else f"The {gap.n} with both figures"
            model = ", with σ free," if group.has_unequal_spreads else ""
            sentences.append(f"{who}{model} differ from their ideal by {difference}.")
    sentences += dict.fromkeys(note for each in group.people for note in _ceiling_notes(each))
    if POOLED in group.people[0].roc.headline.warnings:
        sentences.append(POOLED)
    if (
        (cue := means.get("other_cue"))
        and cue.mean_ci
        and not cue.mean_ci[0] <= 0 <= cue.mean_ci[1]
    ):
        sentences.append(
            "Something besides level may have been used: at one level, a signal seemed louder "
            f"than a noise by {stated(cue.mean, cue.mean_ci)}."
        )
    if efficiencies := [m["efficiency"].mean for m in group.levels.values() if "efficiency" in m]:
        shares = ", ".join(map(percent, efficiencies))
        order = ", from quiet to loud" if len(efficiencies) > 1 else ""
        sentences.append(f"Efficiency against the ideal √(2E/N₀) was {shares}{order}.")
    yield Finding(question, f"{stated(mean.mean, mean.mean_ci, 3)}.", " ".join(sentences))


def _unequal(auc: float | None, auc_ci: Ends, sigma: float | None, sigma_ci: Ends) -> str:
    """Only ratings, or spreads that are unequal by design, make sigma worth a sentence."""
    low, high = sigma_ci or (None, None)
    verdict = ", which the data reject" if (low or 0) > 1 or (high or 1) < 1 else ""
    return (
        f"That assumes equal variance{verdict}. With σ free it is {stated(auc, auc_ci, 3)}, and σ "
        f"is {stated(sigma, sigma_ci)}."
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


def _area_theorem(group: Group) -> Iterator[Finding]:
    test = group.area_theorem
    if test is None:
        return
    if test.verdict is None:
        yield Finding(_AREA, "This cannot be tested.", test.status)
        return
    margin = f"±{compact(test.margin)}"
    answer, meaning = {
        "equivalent": ("Yes.", f"lies within {margin}, so the two are equivalent"),
        "different": ("No.", f"does not lie within {margin}, and the two differ"),
        "inconclusive": ("Undecided.", f"does not lie within {margin}, but no difference is shown"),
    }[test.verdict]
    accuracy = fixed(group.paired_accuracy, 3)
    model = " (σ free)" if group.has_unequal_spreads else ""
    yield Finding(
        _AREA,
        answer,
        f"Over {test.n} listeners, two-interval accuracy was {accuracy}. Fitted AUC{model} minus "
        f"accuracy was {stated(test.difference, test.difference_ci, 3)}. Its 90% interval, "
        f"{span(test.tost_ci, 3)}, {meaning} (equivalence {p_text(test.p_equivalence)}).",
    )


def _test_text(name: str, test: ConditionTest) -> str:
    return (
        f"{name} was lowest in “{test.lowest}” and highest in “{test.highest}”, a difference of "
        f"{_widest(test.difference, test.difference_ci, test.df + 1)}; χ²({test.df}) = "
        f"{fixed(test.chi_square)}, {p_text(test.p)}."
    )


def _of_one(person: Person) -> Iterator[Finding]:
    if test := person.condition_tests.get("c"):
        is_backward = person.shift is not None and (person.shift.fraction or 0) < 0
        moved = _WRONG_WAY if is_backward else "Yes."
        answer = moved if test.p < _ALPHA else "Not clearly."
        yield Finding(_criterion_question(person), answer, _test_text("c", test), _gap("c", test))
    if (test := person.condition_tests.get("d_prime")) and person.has_unequal_spreads:
        yield _NO_D_PRIME
    elif test:
        answer = "No, it differed." if test.p < _ALPHA else "No change was found."
        yield Finding(_SENSITIVITY, answer, _test_text("d′", test))
    headline: stats.RocFit | stats.EmpiricalRoc = person.roc.headline
    sentences = [] if headline.auc is not None else [headline.status]
    if person.roc.source == "ratings" and (free := person.roc.unequal_variance).auc is not None:
        sentences.append(_unequal(free.auc, free.auc_ci, free.sigma, free.sigma_ci))
    if person.roc.source != "scores" and person.roc.auc_empirical is not None:
        sentences.append(
            f"The empirical area, which tends to read low, is {fixed(person.roc.auc_empirical, 3)}."
        )
    if person.ideal_auc is not None:
        sentences.append(f"An ideal observer of the same levels gets {fixed(person.ideal_auc, 3)}.")
    yield Finding(
        "What is the AUC?" if person.ideal_auc is None else "What is the AUC, beside the ideal?",
        "No fitted estimate."
        if headline.auc is None
        else f"{stated(headline.auc, headline.auc_ci, 3)}.",
        " ".join([*sentences, *_ceiling_notes(person), *headline.warnings]),
    )
    if (pairs := person.two_interval) and person.comparable_accuracy is not None:
        accuracy = stated(pairs.accuracy, pairs.accuracy_ci, 3)
        evidence = f"Two-interval accuracy was {accuracy}, which should equal the true AUC."
        yield Finding(_AREA, "One listener cannot settle it.", evidence)
