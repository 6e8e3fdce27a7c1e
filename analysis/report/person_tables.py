"""One person's tables and cautions, for their section of the report and for the terminal."""

from collections.abc import Iterator

from analysis import stats
from analysis.formatting import MEASURES, Ends, bracketed, compact, fixed, p_value, percent
from analysis.stats.result import OK
from analysis.study.means import value_at
from analysis.study.person import Person
from analysis.topics.conditions import rating_tables
from analysis.topics.look import Look, level_unit, step_name
from analysis.topics.topic import ReportTable, table_of


def person_tables(person: Person, look: Look) -> Iterator[ReportTable]:
    """Yield every table of one person, or of one of their parts."""
    if not person.has_scored_trials:
        return
    yield from condition_tables(person)
    yield from rating_tables([person])
    yield from _fit_table(person)
    yield from _level_table(person, look)
    yield from _confidence_table(person)
    yield from table_of("Estimates", _other_estimates(person))


def condition_tables(person: Person) -> Iterator[ReportTable]:
    """Yield the person's counts in each condition, and then their d′ and c."""
    if not person.has_scored_trials:
        return
    counts = (
        {
            "Condition": condition.name,
            "Hits": compact(value_at(condition.rates, "hits")),
            "Misses": compact(value_at(condition.rates, "misses")),
            "FA": compact(value_at(condition.rates, "false_alarms")),
            "CR": compact(value_at(condition.rates, "correct_rejections")),
            "Timeouts": compact(condition.timeouts or None),
            "Hit rate": fixed(value_at(condition.rates, "hit_rate")),
            "FA rate": fixed(value_at(condition.rates, "false_alarm_rate")),
            "Accuracy": fixed(value_at(condition.two_interval, "accuracy"), 3),
            "Points": compact(condition.points),
        }
        for condition in person.conditions
    )
    yield from table_of(f"Answers of {person.data.label}", counts)
    use, level = person.level_use, MEASURES["criterion_level"].in_unit(level_unit([person]))
    indices = (
        {
            "Condition": condition.name,
            "d′": fixed(value_at(condition.rates, "d_prime")),
            "c": fixed(value_at(condition.rates, "c")),
            # Under another task's rule, d′ is converted and β is not, so they would seem to differ.
            "β": fixed(value_at(condition.rates, "beta") if person.data.has_roc else None),
            "Optimal β": fixed(condition.optimal_beta),
            level.title: level.text(use.fitted_criterion(condition.name) if use else None),
            "AUC": fixed(condition.auc if condition.roc or person.needs_auc_each else None, 3),
        }
        for condition in person.conditions
    )
    has_criterion = any(condition.rates for condition in person.conditions)
    subject = "Sensitivity and criterion" if has_criterion else "Sensitivity"
    yield from table_of(f"{subject} of {person.data.label}", indices)


def cautions(person: Person) -> list[str]:
    """Return why an estimate is missing, and what to know about those that are not."""
    if not person.has_scored_trials:
        return []
    results: dict[str, stats.Result | None] = {
        **_fits(person),
        "Empirical ROC": person.roc.empirical,
        **{condition.name: condition.rates for condition in person.conditions},
        "Two intervals": person.two_interval,
        "Answers against level": person.level_use.psychometric if person.level_use else None,
    }
    lines = [
        f"{name}: {line}"
        for name, result in results.items()
        if result is not None
        for line in (result.warnings if result.status == OK else (result.status,))
    ]
    if not person.data.level_scale.is_common:
        lines.append(f"Criterion levels and fixed levels: {person.data.level_scale.status}")
    return list(dict.fromkeys(lines))


def _fits(person: Person) -> dict[str, stats.RocFit]:
    roc = person.roc
    if roc.source == "scores" or not person.data.has_roc:
        return {}
    return {"Equal variance": roc.equal_variance, "With σ free": roc.unequal_variance}


def _fit_table(person: Person) -> Iterator[ReportTable]:
    rows = (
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
        for name, fit in _fits(person).items()
        if fit.auc is not None
    )
    return table_of(f"Fitted ROCs{', conditions pooled' if person.needs_auc_each else ''}", rows)


def _level_table(person: Person, look: Look) -> Iterator[ReportTable]:
    rows = (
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
    return table_of("At each level", rows)


def _confidence_table(person: Person) -> Iterator[ReportTable]:
    rows = (
        {
            "Confidence": person.data.confidence_name(step.confidence),
            "Trials": compact(step.trials),
            "Share of trials": percent(step.share),
            "Share right": fixed(step.accuracy, 3),
        }
        for step in person.confidence
    )
    return table_of("Accuracy by confidence", rows)


def _other_estimates(person: Person) -> Iterator[dict[str, str]]:
    estimates: dict[str, tuple[float | None, Ends]] = {}
    if (empirical := person.roc.empirical) and not person.needs_auc_each:
        estimates["auc_empirical"] = empirical.auc, empirical.auc_ci
    if pairs := person.two_interval:
        estimates["two_interval_accuracy"] = pairs.accuracy, pairs.accuracy_ci
    if person.shift:
        estimates["shift_fraction"] = person.shift.fraction, None
    if use := person.level_use:
        fit = use.psychometric
        estimates["internal_noise"] = fit.spread, fit.spread_ci
        estimates["lapse_rate"] = fit.lapse_rate, None
        estimates["efficiency"] = use.efficiency, None
        if fit.cue:
            estimates["other_cue"] = fit.cue.shift, fit.cue.shift_ci
    unit = level_unit([person])
    for name, (value, interval) in estimates.items():
        if value is not None:
            measure = MEASURES[name].in_unit(unit)
            yield {"Measure": measure.title, "Estimate (95% CI)": measure.text(value, interval)}
