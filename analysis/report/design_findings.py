"""The questions that a design's factors ask: of groups, of visits, and of both together."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations

from analysis import stats
from analysis.formatting import fixed, p_text
from analysis.methods.wording import listed
from analysis.report.effects import effect_text, left_out_text, means_text, shift_text
from analysis.report.finding import Finding
from analysis.report.measures import MEASURES
from analysis.results import Results
from analysis.stats.result import OK
from analysis.study.crossing import CONDITION
from analysis.study.factorial import FactorEffect, Factorial
from analysis.study.factors import criterion_factor
from analysis.study.own_factors import OwnEffect
from analysis.study.sensitivity import ALPHA

_QUESTIONS = {
    ("group",): "Did the groups differ?",
    ("visit",): "Did the results change between visits?",
    ("group", "visit"): "Did the groups change differently between visits?",
}
_HEADINGS = {"the criterion shift": "Criterion shift", "threshold": "Threshold (dB)"}
_MAX_CROSSED = 3
"""With more factors of one kind than this, their interactions are left to the tables."""


def sensitivity_measure(tables: Mapping[str, Factorial]) -> str:
    return "d_prime" if "d_prime" in tables else "auc"


def condition_factor(results: Results) -> str | None:
    """The factor that only moves the criterion, if one does. It has questions of its own."""
    tables = results.further.factorial
    table = tables.get(sensitivity_measure(tables))
    return criterion_factor(table.layout, results.group.people) if table else None


def design_findings(results: Results) -> list[Finding]:
    every, shifting = results.further.factorial, condition_factor(results)
    wanted = (sensitivity_measure(every), "c", "threshold_db")
    tables = {measure: every[measure] for measure in wanted if measure in every}
    names = [*dict.fromkeys(n for e in tables.values() for n in e.layout.levels if n != shifting)]
    inner = [n for n in names if any(n in each.layout.of_conditions for each in tables.values())]
    asked: list[tuple[str, ...]] = []
    for alike in ([name for name in names if name not in inner], inner):
        asked += [
            *combinations(alike, 1),
            *combinations(alike, 2 if len(alike) <= _MAX_CROSSED else 0),
        ]
    has_unequal_spreads = results.group.has_unequal_spreads
    found = {e: _finding(e, tables, shifting, has_unequal_spreads) for e in asked if e}
    own = results.further.own_effects
    for name in dict.fromkeys(e.factors[0] for e in own if len(e.factors) == 1):
        found[name,] = _tested_alone(name, own, found.get((name,)))
    return list(found.values())


def _tested_alone(factor: str, effects: Sequence[OwnEffect], of_group: Finding | None) -> Finding:
    """Each of a few observers. Only a group's test allows for a person's good and bad days."""
    by_name: dict[str, list[OwnEffect]] = {}
    for each in effects:
        if each.factors == (factor,):
            by_name.setdefault(MEASURES[each.measure].name, []).append(each)
        elif each.measure == "c" and {*each.factors} == {factor, CONDITION}:
            by_name.setdefault(MEASURES["shift_fraction"].name, []).append(each)
    if of_group:
        counts = (
            f"{n} in {sum(e.p < ALPHA for e in own)} of {len(own)}" for n, own in by_name.items()
        )
        alone = f"\nTested in each listener alone, a difference showed for {listed(counts)}."
        return replace(of_group, evidence=of_group.evidence + alone)
    tests = {name: own[0] for name, own in by_name.items()}
    adjusted = dict(zip(tests, stats.batch.holm([e.p for e in tests.values()]), strict=True))
    lines = (
        f"\n{_heading(name)}: {means_text(each.measure, each.means)}{'; ' * bool(each.means)}"
        f"χ²({each.df}) = {fixed(each.chi_square)}, {p_text(adjusted[name])}."
        for name, each in tests.items()
    )
    clear = [name for name, p in adjusted.items() if p < ALPHA]
    evidence = (
        "One listener is tested against the chance in their counts alone, with Holm's adjustment. "
        f"Drift, or a good or bad day, would look the same.{''.join(lines)}"
    )
    answer = f"Perhaps, in {listed(clear)}." if clear else "Not clearly."
    return Finding(_question((factor,)), answer, evidence)


def _heading(name: str) -> str:
    return _HEADINGS.get(name) or name.replace("the effect of", "Effect of", 1)


def _question(factors: tuple[str, ...]) -> str:
    if known := _QUESTIONS.get(tuple(name.lower() for name in factors)):
        return known
    if len(factors) == 1:
        return f"Did the results differ by {factors[0]}?"
    return f"Did the effect of {factors[1]} depend on {factors[0]}?"


def _tests(
    factors: Sequence[str], tables: Mapping[str, Factorial], inner: str | None
) -> Iterator[tuple[str, str, FactorEffect]]:
    """Each one's name, its measure and its effect."""
    for measure, table in tables.items():
        wanted = {MEASURES[measure].name: frozenset(factors)}
        if measure == "c" and inner:
            wanted[MEASURES["shift_fraction"].name] = frozenset([*factors, inner])
        elif {*factors}.isdisjoint(table.layout.of_conditions):
            for other in table.layout.of_conditions:
                name = f"the effect of {other} on {MEASURES[measure].name}"
                wanted[name] = frozenset([*factors, other])
        for name, key in wanted.items():
            if (effect := table.effects.get(key)) and effect.p is not None:
                yield name, measure, effect


def _finding(
    factors: tuple[str, ...],
    tables: Mapping[str, Factorial],
    inner: str | None,
    has_unequal_spreads: bool,
) -> Finding:
    """Several measures could each say yes, so their tests get Holm's adjustment."""
    tests = list(_tests(factors, tables, inner))
    if not tests:
        reasons = [each.anova.status for each in tables.values() if not each.effects]
        why = reasons[0] if reasons else "There is no variation to test against."
        left_out = next(map(left_out_text, tables.values()))
        return Finding(_question(factors), "This cannot be tested.", f"{why} {left_out}".strip())
    found: dict[str, list[str]] = {"Yes": [], "Perhaps": []}
    lines = []
    adjusted = stats.batch.holm([effect.p for *_, effect in tests])
    for (name, measure, effect), p_holm in zip(tests, adjusted, strict=True):
        others = [each for each in effect.test.factors if each not in factors]
        spans = shift_text(measure, tables[measure], factors, others[0]) if others else ""
        line = f"\n{_heading(name)}: {spans}{effect_text(measure, tables[measure], effect)}"
        if effect.p is not None and effect.p < ALPHA:
            if p_holm >= ALPHA:
                line += f", but {p_text(p_holm)} after allowing for {len(tests)} tests"
            if effect.sigma:
                sigma = fixed(effect.sigma, 1)
                line += f". It moved with c, as unequal variance with σ near {sigma} would make it"
            elif has_unequal_spreads and measure == "d_prime":
                line += ". With these sounds' unequal spreads, it also moves with c"
            is_sure = p_holm < ALPHA and not effect.sigma
            found["Yes" if is_sure else "Perhaps"].append(name)
        lines.append(f"{line}.")
    lines += [
        f"\n{_heading(MEASURES[measure].name)}: not tested. {table.layout.status}"
        for measure, table in tables.items()
        if table.layout.status != OK and {*factors} <= {*table.layout.levels}
    ]
    answer = " ".join(f"{word}, in {listed(own)}." for word, own in found.items() if own)
    left_out = left_out_text(tables[tests[0][1]])
    evidence = "".join(lines) + (f"\n{left_out}" if left_out else "")
    return Finding(_question(factors), answer or "Not clearly.", evidence)
