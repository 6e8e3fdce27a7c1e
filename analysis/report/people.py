"""The tables with a row for each person, and each person's address in the report."""

from collections.abc import Iterator, Sequence
from urllib.parse import quote

from analysis.formatting import MISSING, bracketed, compact, fixed, printable
from analysis.io.writing import unused_name
from analysis.report.tables import ReportTable, table_of
from analysis.results import Results
from analysis.study.person import Person

_MAX_CONDITION_COLUMNS = 8


def addresses(people: Sequence[Person]) -> list[str]:
    """From their labels, so that a link still holds after more people are run."""
    taken: dict[str, None] = {}
    for each in people:
        address = f"listener-{quote(printable(each.data.label), safe='')}"
        while address in taken:
            address += "+"
        taken[address] = None
    return list(taken)


def marks(person: Person) -> list[str]:
    data = person.data
    is_pilot = any(row.pilot for row in data.rows)
    is_planned = is_pilot or data.is_practice
    is_excluded = not is_planned and any(verdict.excluded for verdict in data.verdicts)
    applies = {
        "simulated": any(row.simulated for row in data.rows),
        "pilot": is_pilot,
        "practice": data.is_practice,
        "excluded": is_excluded,
        "not in the group": not (person.in_sample or is_planned or is_excluded),
        "unfinished": data.finished is False,
    }
    return [mark for mark, is_so in applies.items() if is_so]


def overview(results: Results) -> Iterator[ReportTable]:
    """A row for each person, or for each of their parts."""
    people = [part for each in results.people for part in each.parts_or_whole]
    is_split = results.group.needs_auc_each or all(each.needs_auc_each for each in people)
    names = dict.fromkeys(e.name for person in people for e in person.conditions if is_split)
    columns = list(names) if len(names) <= _MAX_CONDITION_COLUMNS else []
    statuses = [", ".join(e for e in marks(person) if e != "simulated") for person in people]
    usual = "included" if any(statuses) else MISSING

    def row(person: Person, status: str) -> dict[str, str]:
        roc, pairs = person.roc, person.two_interval
        fit, scores = roc.equal_variance, roc.empirical if roc.source == "scores" else None
        pooled = {
            "Fitted AUC (95% CI)": bracketed(fit.auc, fit.auc_ci, 3),
            "Empirical AUC": fixed(None if scores else roc.auc_empirical, 3),
            "Empirical AUC (95% CI)": bracketed(scores.auc, scores.auc_ci, 3)
            if scores
            else MISSING,
        }
        own = {each.name: each.auc for each in person.conditions}
        split = {f"AUC in {name}": fixed(own.get(name), 3) for name in columns}
        return {
            "ID": person.data.label,
            "Status": status or usual,
            "Group": person.data.group or MISSING,
            **((split or {"AUC": "by condition"}) if is_split else pooled),
            "Ideal AUC": fixed(person.ideal_auc, 3),
            "Two-interval accuracy": fixed(pairs.accuracy if pairs else None, 3),
        }

    title = f"Each listener's {'accuracy' if people[0].data.is_two_interval else 'AUC'}"
    rows = list(map(row, people, statuses))
    # It is how each person is reached, so it stays even where nobody has a result.
    yield from list(table_of(title, rows)) or [
        ReportTable(title, ["ID"], [[e["ID"]] for e in rows])
    ]


def answer_table(people: Sequence[Person]) -> Iterator[ReportTable]:
    """One row for each person, whose left-out sessions have the same answers."""
    answers = {(e.data.id, e.data.rows[0].folder): e.data.rows[0].answers for e in people}
    names = list(dict.fromkeys(name for own in answers.values() for name in own))

    def shown(value: str | float | None) -> str:
        return value if isinstance(value, str) else compact(value)

    rows = (
        {"ID": who, **{unused_name(name, ["ID"]): shown(own.get(name)) for name in names}}
        for (who, _), own in answers.items()
    )
    title = "Intake, debrief and the lab's list" if people[0].data.protocol else "People's scores"
    return table_of(title, rows)
