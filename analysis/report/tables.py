"""Tables for reading, in the report and on the terminal, and those of each person."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from analysis import stats
from analysis.formatting import MISSING, Ends, bracketed, compact, fixed, p_value, percent
from analysis.report.curves import step_name
from analysis.report.look import Look
from analysis.report.measures import MEASURES
from analysis.study.evidence import MAX_BOUNDARIES, by_condition
from analysis.study.person import Person
from analysis.study.ratings import counts_by_rating, rates_by_rating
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


def condition_tables(person: Person) -> Iterator[ReportTable]:
    def of(rates: stats.Rates | None, name: str) -> float | None:
        return None if rates is None else getattr(rates, name)

    if not person.has_scored_trials:
        return
    use, level = person.level_use, MEASURES["criterion_level"].of([person])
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
            # With two intervals, d′ is rescaled and β is not, so the two would seem to disagree.
            "β": fixed(None if person.data.is_two_interval else of(each.rates, "beta")),
            "Optimal β": fixed(each.optimal_beta),
            level.title: level.text(use.fitted_criterion(each.name) if use else None),
            "AUC": fixed(each.auc if each.roc or person.needs_auc_each else None, 3),
        }
        for each in person.conditions
    )
    has_criterion = any(each.rates for each in person.conditions)
    title = f"Sensitivity{' and criterion' * has_criterion} of {person.data.label}"
    yield from table_of(title, rows)


def fits_of(roc: FullRoc) -> dict[str, stats.RocFit]:
    if roc.source == "scores":
        return {}
    return {"Equal variance": roc.equal_variance, "With σ free": roc.unequal_variance}


def rating_tables(people: Sequence[Person]) -> Iterator[ReportTable]:
    """One for each condition that was rated. Counts are sums, and rates are means."""
    rocs = {name: [roc for _, roc in own] for name, own in by_condition(people).items()}
    mean = "Mean " * (len(people) > 1)
    for name, own in rocs.items():
        if (counts := counts_by_rating(own)) is None:
            continue
        noise, signal = counts.sum(0)
        false_alarm_rates, hit_rates = (
            [MISSING if math.isnan(rate) else fixed(rate) for rate in row]
            for row in rates_by_rating(counts).tolist()
        )
        rows = (
            {
                "Rating, from sure noise": people[0].data.rating_name(at + 1),
                "Signal trials": f"{signal[at]:.0f}",
                "Noise trials": f"{noise[at]:.0f}",
                f"{mean}hit rate from here on".capitalize(): hit_rates[at],
                f"{mean}false-alarm rate from here on".capitalize(): false_alarm_rates[at],
            }
            for at in range(len(noise))
            if signal[at] or noise[at] or len(noise) <= MAX_BOUNDARIES
        )
        yield from table_of("Counts by rating" + f": {name}" * (len(rocs) > 1), rows)


def person_tables(person: Person, look: Look) -> Iterator[ReportTable]:
    if not person.has_scored_trials:
        return
    yield from condition_tables(person)
    yield from rating_tables([person])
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
        if fit.auc is not None
    )
    yield from table_of("Fitted ROCs" + ", conditions pooled" * person.needs_auc_each, fits)
    levels = (
        {
            "Signal level": step_name(level.place, level.offset_db is not None, look),
            f"Played ({look.unit})": fixed(None if level.offset_db is None else level.level, 1),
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
            "Confidence": person.data.confidence_name(each.confidence),
            "Trials": compact(each.trials),
            "Share of trials": percent(each.share),
            "Share right": fixed(each.accuracy, 3),
        }
        for each in person.confidence
    )
    yield from table_of("Accuracy by confidence", steps)
    yield from table_of("Estimates", _others(person))


def _others(person: Person) -> Iterator[dict[str, str]]:
    found: dict[str, tuple[float | None, Ends]] = {}
    if (empirical := person.roc.empirical) and not person.needs_auc_each:
        found["auc_empirical"] = empirical.auc, empirical.auc_ci
    if pairs := person.two_interval:
        found["two_interval_accuracy"] = pairs.accuracy, pairs.accuracy_ci
    if person.shift:
        found["shift_fraction"] = person.shift.fraction, None
    if use := person.level_use:
        fit = use.psychometric
        found["internal_noise"] = fit.spread, fit.spread_ci
        found["lapse_rate"] = fit.lapse_rate, None
        found["efficiency"] = use.efficiency, None
        if fit.cue:
            found["other_cue"] = fit.cue.shift, fit.cue.shift_ci
    for name, (value, interval) in found.items():
        if value is not None:
            measure = MEASURES[name].of([person])
            yield {"Measure": measure.title, "Estimate (95% CI)": measure.text(value, interval)}


def cautions(person: Person) -> list[str]:
    """Why an estimate is missing, and what to know about those that are not."""
    if not person.has_scored_trials:
        return []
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
    if not person.data.level_scale.is_common:
        lines.append(f"Criterion levels and fixed levels: {person.data.level_scale.status}")
    return list(dict.fromkeys(lines))
