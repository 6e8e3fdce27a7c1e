"""Whether the conditions moved the criterion, and whether sensitivity held."""

import math
from collections.abc import Iterator, Mapping

from analysis.formatting import Ends, f_text, fixed, p_text, percent, stated
from analysis.methods.wording import listed
from analysis.report.design_findings import sensitivity_measure
from analysis.report.effects import effect_text, left_out_text
from analysis.report.finding import Finding
from analysis.report.measures import MEASURES
from analysis.study.condition_tests import D_PRIME_FOLLOWS_CRITERION, ConditionTest
from analysis.study.factorial import Factorial
from analysis.study.group import FEW_OBSERVERS, Extremes, Group
from analysis.study.person import Person
from analysis.study.sensitivity import ALPHA, Sensitivity

_SENSITIVITY = "Did sensitivity hold?"
_WRONG_WAY = "Yes, but the wrong way."
_NO_D_PRIME = Finding(_SENSITIVITY, "d′ cannot say.", D_PRIME_FOLLOWS_CRITERION)


def of_group(group: Group) -> Iterator[Finding]:
    if "c" in group.effects:
        found = _criterion(group, group.effects["c"].anova.p, _effect(group, "c"))
        yield Finding(*found, _gap("Mean c", group.effects["c"].extremes))
    measure = "d_prime" if "d_prime" in group.effects else "auc"
    if measure in group.effects and group.has_unequal_spreads:
        yield _NO_D_PRIME
    elif measure in group.effects:
        yield _sensitivity(group.sensitivity, measure, _effect(group, measure))


def of_factor(group: Group, tables: Mapping[str, Factorial], factor: str) -> Iterator[Finding]:
    """One test over all groups and visits. A test in each would multiply the false claims."""
    for measure in ("c", sensitivity_measure(tables)):
        table = tables.get(measure)
        if table is None or (effect := table.effects.get(frozenset([factor]))) is None:
            continue
        said = f"Mean {MEASURES[measure].name} was {effect_text(measure, table, effect)}."
        evidence = f"{said} {left_out_text(table)}".strip()
        if measure == "c":
            yield Finding(*_criterion(group, effect.p, evidence))
        elif group.has_unequal_spreads:
            yield _NO_D_PRIME
        elif (found := table.sensitivity(factor)) and found.verdict == "differed":
            yield _sensitivity(found, measure, evidence)
        elif others := table.depends_on(factor):
            hidden = "Those are means over everyone, and can hide a change in some."
            yield Finding(
                _SENSITIVITY, f"It may depend on {listed(others)}.", f"{evidence} {hidden}"
            )
        else:
            yield _sensitivity(found, measure, evidence)


def of_one(person: Person) -> Iterator[Finding]:
    if test := person.condition_tests.get("c"):
        is_backward = person.shift is not None and (person.shift.fraction or 0) < 0
        answer, against_blocks = _own_shift(test, _WRONG_WAY if is_backward else "Yes.")
        evidence = f"{_test_text('c', test)} {against_blocks}".strip()
        yield Finding(_criterion_question(person), answer, evidence, _gap("c", test))
    if (test := person.condition_tests.get("d_prime")) and person.has_unequal_spreads:
        yield _NO_D_PRIME
    elif test:
        yield _sensitivity(person.sensitivity, "d_prime", _test_text("d′", test))


def _own_shift(test: ConditionTest, moved: str) -> tuple[str, str]:
    """The answer, and what the person's blocks add to the evidence."""
    if (blocks := test.blocks) is None and test.p < ALPHA:
        return (
            f"{moved.removesuffix('.')}, if the criterion was otherwise steady.",
            "No condition has two blocks, so a criterion that only drifted would look the same.",
        )
    if blocks is None:
        return "Not clearly.", ""
    result = f_text(blocks.f, blocks.df1, blocks.df2, 1, blocks.p)
    said = f"Against the variation between blocks of one condition, {result}."
    if test.is_clear:
        return moved, said
    if test.p < ALPHA:
        return "Perhaps.", f"{said} So drift could explain it, and more blocks would tell."
    return "Not clearly.", said


def _criterion_question(person: Person) -> str:
    return f"Did the {' and '.join(person.data.varied) or 'conditions'} move the criterion?"


def _criterion(group: Group, p: float | None, evidence: str) -> tuple[str, str, str]:
    answer = "This cannot be tested." if p is None else "Yes." if p < ALPHA else "Not clearly."
    if (shift := group.means.get("shift_fraction")) and shift.mean_ci:
        low, high = shift.mean_ci
        evidence += (
            f" Listeners made {percent(shift.mean)} of the optimal shift "
            f"(95% CI {percent(low)} to {percent(high)})."
        )
        if answer == "Yes." and high < 0:
            answer = _WRONG_WAY
    own = (part for each in group.people for part in each.parts_or_whole)
    tests = [test for each in own if (test := each.condition_tests.get("c"))]
    if tests and len(group.people) <= FEW_OBSERVERS and group.people[0].data.visits:
        whose = " listeners' visits" if any(each.parts for each in group.people) else ""
        evidence += (
            " A test over so few people is weak. Tested alone, c differed between conditions in "
            f"{sum(test.is_clear for test in tests)} of {len(tests)}{whose}."
        )
    return _criterion_question(group.people[0]), answer, evidence


def _sensitivity(found: Sensitivity | None, measure: str, evidence: str) -> Finding:
    if found is None:
        return Finding(_SENSITIVITY, "Not testable.", evidence)
    name, digits = MEASURES[measure].name, MEASURES[measure].digits
    limit = fixed(math.ceil((found.ruled_out or 0) * 10**digits) / 10**digits, digits)
    ruled_out = f"A change in {name} of more than {limit} is ruled out."
    answer, meaning = {
        "differed": ("No, it differed.", ""),
        "follows_criterion": (
            f"{name} moved with the criterion.",
            f"Unequal variance, with σ near {fixed(found.sigma, 1)}, would do that even if hearing "
            "stayed the same. Ratings can tell the two apart.",
        ),
        "undecided": (
            "Undecided.",
            "The test over all conditions shows no change, but not every pair has an interval that "
            "includes 0.",
        ),
        "no_change_found": ("No change was found.", ruled_out),
    }[found.verdict]
    brief = ruled_out if found.ruled_out else ""
    return Finding(_SENSITIVITY, answer, f"{evidence} {meaning}".strip(), brief)


def _gap(name: str, ends: Extremes | ConditionTest | None) -> str:
    return f"{name} spans {fixed(ends.difference)}." if ends else ""


def _widest(difference: float, interval: Ends, conditions: int, digits: int = 2) -> str:
    said = stated(difference, interval, digits)
    return said if conditions < 3 else said.replace(")", ", unadjusted for picking the extremes)")


def _effect(group: Group, measure: str) -> str:
    """Says which two conditions lie furthest apart, by how much, and the test over all."""
    anova, ends = group.effects[measure].anova, group.effects[measure].extremes
    if anova.p is None or ends is None:
        return anova.status
    form = MEASURES[measure]
    return (
        f"Mean {form.name} ran from {form.text(ends.lowest_mean)} in “{ends.lowest}” to "
        f"{form.text(ends.highest_mean)} in “{ends.highest}”, a difference of "
        f"{_widest(ends.difference, ends.difference_ci, len(group.conditions), form.digits)}; "
        f"{f_text(anova.f, anova.df_effect, anova.df_error, anova.epsilon, anova.p)}. {' '.join(anova.warnings)}"
    ).rstrip()


def _test_text(name: str, test: ConditionTest) -> str:
    return (
        f"{name} was lowest in “{test.lowest}” and highest in “{test.highest}”, a difference of "
        f"{_widest(test.difference, test.difference_ci, test.df + 1)}; χ²({test.df}) = "
        f"{fixed(test.chi_square)}, {p_text(test.p)}."
    )
