"""Two empirical AUCs compared, within one listener."""

from collections.abc import Sequence

from analysis import stats
from analysis.formatting import bracketed, fixed, p_text, p_value, stated
from analysis.plots.plot import INK, Axis, Guide, Layer, Plot, Points, Style
from analysis.report.finding import Finding
from analysis.report.tables import table_of
from analysis.report.topics.topic import Topic
from analysis.results import Results
from analysis.study.auc_tests import AucTest
from analysis.study.means import mean_of
from analysis.study.sensitivity import ALPHA

_QUESTION = "Did the conditions' AUCs differ?"
_MAX_LISTED = 6


def areas(results: Results) -> Topic | None:
    own = [part for each in results.group.people for part in each.parts_or_whole]
    tests = [(each.data.label, test) for each in own for test in each.auc_tests]
    if not tests:
        return None
    rows = (
        {
            "ID": label,
            "AUCs of": f"{each.first} − {each.second}",
            "Difference (95% CI)": bracketed(each.test.difference, each.test.difference_ci, 3),
            "Cases": "the same" if each.test.paired else "different",
            "p (Holm)": p_value(each.p_holm),
        }
        for label, each in tests
    )
    tested = [each for _, each in tests if each.p_holm is not None]
    kinds: dict[str, list[AucTest]] = {}
    for each in sorted(tested, key=lambda each: not each.test.paired):
        paired = f"Did the AUCs of the {each.first} and the {each.second} differ?"
        kinds.setdefault(paired if each.test.paired else _QUESTION, []).append(each)
    is_one_each = len(own) == len(results.group.people)
    findings = [
        _of_several(*each, is_one_each) if own[1:] else _of_one(*each) for each in kinds.items()
    ]
    findings = findings or [Finding(_QUESTION, "This cannot be tested.", tests[0][1].test.status)]
    is_only_test = len(own) == 1 and not own[0].condition_tests and len(own[0].conditions) > 1
    return Topic(
        "AUCs compared",
        findings,
        [_plot(tested)] if tested else [],
        list(table_of("Empirical AUCs compared", rows)),
        leads=is_only_test or any(each.second == "other scores" for _, each in tests),
    )


def _of_one(question: str, tests: Sequence[AucTest]) -> Finding:
    strongest = sorted(tests, key=lambda each: each.p_holm or 0)[:_MAX_LISTED]
    lines = (
        f"\n“{e.first}” {fixed(e.test.first_auc, 3)} and “{e.second}” "
        f"{fixed(e.test.second_auc, 3)}, on {'the same' if e.test.paired else 'different'} cases: "
        f"a difference of {stated(e.test.difference, e.test.difference_ci, 3)}, {p_text(e.p_holm)}."
        for e in strongest
    )
    adjusted = ", with Holm's adjustment" if len(tests) > 1 else ""
    evidence = f"These are empirical areas, compared by DeLong's method{adjusted}.{''.join(lines)}"
    is_clear = (strongest[0].p_holm or 0) < ALPHA
    return Finding(question, "Yes." if is_clear else "Not clearly.", evidence)


def _of_several(question: str, tests: Sequence[AucTest], is_one_each: bool) -> Finding:
    if tests[0].test.paired:
        firsts, seconds = zip(*((e.test.first_auc, e.test.second_auc) for e in tests), strict=True)
        means = " and ".join(fixed(mean_of(each).mean, 3) for each in (firsts, seconds))
        if is_one_each and (gap := stats.paired_contrast(firsts, seconds)).p is not None:
            size = stated(gap.difference, gap.difference_ci, 3)
            evidence = (
                f"Their means were {means}: a difference of {size}; paired t, {p_text(gap.p)}."
            )
            return Finding(question, "Yes." if gap.p < ALPHA else "Not clearly.", evidence)
    passed = sum((each.p_holm or 0) < ALPHA for each in tests)
    evidence = "Each listener is tested alone, by DeLong's method. Some can pass by chance."
    return Finding(question, f"In {passed} of {len(tests)} comparisons.", evidence)


def _plot(tests: Sequence[AucTest]) -> Plot:
    places = range(1, len(tests) + 1)
    intervals = [each.test.difference_ci for each in tests]
    differences = [each.test.difference for each in tests]
    layers: list[Layer] = [
        Guide((0, 0), (1, 0)),
        Points(places, differences, Style(INK, "D"), len(tests) > 20, intervals),
    ]
    ticks = {float(at): str(at) for at in places[:: -(-len(tests) // 8)]}
    x = Axis("Comparison, in the order of the table", 0.5, len(tests) + 0.5, ticks)
    if len(tests) == 1:
        x = Axis(f"{tests[0].first} − {tests[0].second}", x.low, x.high, {})
    ends = [0, *(end for each in intervals for end in each or ())]
    y = Axis.spanning("Difference in AUC", ends)
    return Plot("auc-comparison", "AUCs compared", "With 95% intervals.", x, y, layers, 1)
