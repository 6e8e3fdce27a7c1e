"""Tables for reading, in the report and on the terminal, and those of each person."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from analysis import stats
from analysis.data.writing import unused_name
from analysis.report.look import Look
from analysis.report.numbers import (
    MISSING,
    bracketed,
    compact,
    digits_for,
    fixed,
    p_value,
    percent,
)
from analysis.report.person_plots import step_name
from analysis.study.person import Person
from analysis.study.roc import FullRoc


@dataclass(frozen=True)
class ReportTable:
    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]


def table_of(title: str, rows: Iterable[dict[str, str]]) -> Iterator[ReportTable]:
    """Columns with nothing in them are left out, and so is a table with only its names."""
    listed = list(rows)
    names = [name for name in (listed or [{}])[0] if any(row[name] != MISSING for row in listed)]
    if len(names) > 1:
        yield ReportTable(title, names, [[row[name] for name in names] for row in listed])


def level_text(level: float | None) -> str:
    return fixed(level, digits_for(level))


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


def overview(people: Sequence[Person]) -> Iterator[ReportTable]:
    def row(person: Person) -> dict[str, str]:
        fit, pairs = person.roc.equal_variance, person.two_interval
        is_split = person.needs_auc_each and len(people) == 1
        return {
            "ID": person.data.label,
            "Group": person.data.group or MISSING,
            "Fitted AUC (95% CI)": "by condition"
            if is_split
            else bracketed(fit.auc, fit.auc_ci, 3),
            "Empirical": fixed(None if is_split else person.roc.auc_empirical, 3),
            "Ideal": fixed(person.ideal_auc, 3),
            "Two-interval": fixed(pairs.accuracy if pairs else None, 3),
            "Marks": ", ".join(each for each in marks(person) if each != "simulated") or MISSING,
        }

    title = f"Each listener's {'accuracy' if people[0].data.is_two_interval else 'AUC'}"
    return table_of(title, (row(e) for each in people for e in each.parts or [each]))


def condition_tables(person: Person) -> Iterator[ReportTable]:
    def of(rates: stats.Rates | None, name: str) -> float | None:
        return None if rates is None else getattr(rates, name)

    use = person.level_use
    counts = (
        {
            "Condition": each.name,
            "Hits": compact(of(each.rates, "hits")),
            "Misses": compact(of(each.rates, "misses")),
            "FA": compact(of(each.rates, "false_alarms")),
            "CR": compact(of(each.rates, "correct_rejections")),
            "Timeouts": compact(each.timeouts or None),
            "Hit rate": fixed(of(each.rates, "hit_rate")),
            "FA rate": fixed(of(each.rates, "false_alarm_rate")),
            "Accuracy": fixed(each.two_interval.accuracy if each.two_interval else None, 3),
            "Points": compact(each.points),
        }
        for each in person.conditions
    )
    yield from table_of(f"Answers of {person.data.label}", counts)
    rows = (
        {
            "Condition": each.name,
            "d′": fixed(of(each.rates, "d_prime")),
            "c": fixed(of(each.rates, "c")),
            "β": fixed(of(each.rates, "beta")),
            "Optimal β": fixed(each.optimal_beta),
            "Criterion level": level_text(use.fitted_criterion(each.name) if use else None),
            "AUC": fixed(each.auc if each.roc or person.needs_auc_each else None, 3),
        }
        for each in person.conditions
    )
    yield from table_of(f"Sensitivity and criterion of {person.data.label}", rows)


def fits_of(roc: FullRoc) -> dict[str, stats.RocFit]:
    return {"Equal variance": roc.equal_variance, "Unequal variance": roc.unequal_variance}


def person_tables(person: Person, look: Look) -> Iterator[ReportTable]:
    yield from condition_tables(person)
    fits = (
        {
            "Model": name,
            "AUC (95% CI)": bracketed(fit.auc, fit.auc_ci, 3),
            "μ": fixed(fit.mu),
            "σ": bracketed(fit.sigma, fit.sigma_ci),
            "dₐ": fixed(fit.d_a),
            "G²": fixed(fit.g2),
            "df": compact(fit.df),
            "p": p_value(fit.p),
            "AIC": fixed(fit.aic, 1),
            "p of σ = 1": p_value(None if fit.equal_variance else person.roc.variance_test.p),
        }
        for name, fit in fits_of(person.roc).items()
    )
    yield from table_of("Fitted ROCs", fits)
    levels = (
        {
            "Signal level": step_name(level.place, level.offset_db is not None, look),
            "Played": compact(None if level.offset_db is None else level.level),
            "Signal trials": compact(level.signal_trials),
            "d′": fixed(level.d_prime),
            "AUC (95% CI)": bracketed(level.roc.headline.auc, level.roc.headline.auc_ci, 3),
            "E/N₀ (dB)": fixed(level.e_over_n0_db, 1),
            "Ideal d′": fixed(level.ideal_d_prime),
            "Efficiency": percent(level.efficiency),
        }
        for level in person.levels
    )
    yield from table_of("At each level", levels)
    steps = (
        {
            "Confidence": str(each.confidence),
            "Trials": compact(each.trials),
            "Share": percent(each.share),
            "Right": percent(each.accuracy),
        }
        for each in person.confidence
    )
    yield from table_of("Accuracy by confidence", steps)
    yield from table_of("Other estimates", _others(person, look))


def _others(person: Person, look: Look) -> list[dict[str, str]]:
    values = {}
    if pairs := person.two_interval:
        values["Two-interval accuracy"] = bracketed(pairs.accuracy, pairs.accuracy_ci, 3)
    if person.shift:
        values["Share of the optimal shift"] = percent(person.shift.fraction)
    if use := person.level_use:
        fit, unit = use.psychometric, " (dB)" if look.unit else ""
        values[f"Internal noise{unit}"] = bracketed(
            fit.spread, fit.spread_ci, digits_for(fit.spread)
        )
        values["Lapse rate"] = fixed(fit.lapse_rate, 3)
        values["Efficiency"] = percent(use.efficiency)
        if fit.cue:
            values[f"Cue other than level{unit}"] = bracketed(fit.cue.shift, fit.cue.shift_ci)
    return [{"Measure": k, "Estimate (95% CI)": v} for k, v in values.items() if v != MISSING]


def cautions(person: Person) -> list[str]:
    """Why an estimate is missing, and what to know about those that are not."""
    results: dict[str, stats.Result | None] = {
        **({} if person.data.is_two_interval else fits_of(person.roc)),
        "Empirical ROC": person.roc.empirical,
        **{each.name: each.rates for each in person.conditions},
        "Two intervals": person.two_interval,
        "Answers against level": person.level_use.psychometric if person.level_use else None,
    }
    lines = [
        f"{name}: {line}"
        for name, result in results.items()
        if result is not None
        for line in (result.warnings if result.status == "ok" else (result.status,))
    ]
    return list(dict.fromkeys(lines))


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
