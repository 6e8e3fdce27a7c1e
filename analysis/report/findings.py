"""The results in plain sentences. Each question is asked only where the data can bear on it."""

from analysis.report import auc_findings, condition_findings
from analysis.report.design_findings import condition_factor, design_findings
from analysis.report.finding import Finding, side_by_side
from analysis.report.topics.every import topics
from analysis.results import Results
from analysis.study.group import Group
from analysis.study.person import Person

_GROUP, _NOBODY = "What did the group show?", "Nobody is in the sample."
_NOT_TESTED = Finding(
    "Do they differ from each other?",
    "That is not tested.",
    "A clear effect in one and none in another does not show that the two differ.",
)


def findings(results: Results) -> list[Finding]:
    """Those that the design asks. The rest are folded away, each under its topic."""
    leading = (each for topic in topics(results) if topic.leads for each in topic.findings)
    return [*_main_findings(results), *leading]


def group_findings(group: Group) -> list[Finding]:
    if len(group.people) == 1:
        return own_findings(group.people[0])
    return [*condition_findings.of_group(group), *auc_findings.of_group(group)]


def _main_findings(results: Results) -> list[Finding]:
    if results.group.people:
        return _of_sample(results)
    if len(results.people) == 1:
        return _of_one_left_out(results.people[0])
    why = "“Exclusions” in the report says why. Each person still has their own results."
    return [Finding(_GROUP, _NOBODY, why)]


def _of_one_left_out(person: Person) -> list[Finding]:
    """A pilot is run for its results, so they are given, after saying that they do not count."""
    own = own_findings(person)
    if person.parts:
        by_part = {each.data.part.name: own_findings(each) for each in person.parts}
        own = [*side_by_side(by_part), _NOT_TESTED]
    rest = f" What follows is {person.data.label}'s alone." * person.has_scored_trials
    why = f"{person.data.left_out_because}{rest}"
    return [Finding(_GROUP, _NOBODY, why), *own]


def _of_sample(results: Results) -> list[Finding]:
    group, tables, factor = results.group, results.further.factorial, condition_factor(results)
    each = {e.name: group_findings(e.results) for e in results.strata} or {
        "": group_findings(group)
    }
    designed, overall = design_findings(results), []
    if factor and (len(each) > 1 or any(factor in e.layout.between for e in tables.values())):
        overall = list(condition_findings.of_factor(group, tables, factor))
    answered = {finding.question for finding in overall}
    rest = [finding for finding in side_by_side(each) if finding.question not in answered]
    return [*designed, *overall, *rest, *([_NOT_TESTED] if len(each) > 1 and not designed else [])]


def own_findings(person: Person) -> list[Finding]:
    if not person.has_scored_trials:
        return [Finding("What is the AUC?", "There is none.", "No trial was scored.")]
    return [*condition_findings.of_one(person), *auc_findings.of_one(person)]
