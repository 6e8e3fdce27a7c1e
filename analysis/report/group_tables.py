"""The group's tables, for the report and the terminal."""

from collections.abc import Iterator

from analysis import stats
from analysis.formatting import f_text, compact, fixed, mean_text, p_value
from analysis.report.curves import step_name
from analysis.report.group_plots import MEASURE_NAMES
from analysis.report.look import Look
from analysis.report.measures import MEASURES
from analysis.report.tables import ReportTable, rating_tables, table_of
from analysis.study.group import Group

_MAX_CONTRASTED = 12
_OF_ONE_ROC = ("auc", "auc_unequal_variance", "sigma", "auc_empirical")
_OTHERS = (
    *("auc_ideal", "two_interval_accuracy", "shift_fraction", "internal_noise", "lapse_rate"),
    *("efficiency", "other_cue", "threshold_db"),
)


def group_condition_table(group: Group) -> Iterator[ReportTable]:
    def mean(means: dict[str, stats.GroupMean], name: str) -> float | None:
        return means[name].mean if name in means else None

    level = MEASURES["criterion_level"].of(group.people)
    sizes = {
        name: means[key].n
        for name, means in group.conditions.items()
        for key in ("auc", "d_prime")
        if key in means
    }
    lacks_people = any(size != len(group.people) for size in sizes.values())
    shows_auc = "auc" in group.effects or group.needs_auc_each
    rows = (
        {
            "Condition": name,
            "Listeners": compact(sizes.get(name) if lacks_people else None),
            "Hit rate": fixed(mean(means, "hit_rate")),
            "FA rate": fixed(mean(means, "false_alarm_rate")),
            "Accuracy (95% CI)": mean_text(means.get("accuracy"), 3),
            "d′ (95% CI)": mean_text(means.get("d_prime")),
            "c (95% CI)": mean_text(means.get("c")),
            level.title: level.text(mean(means, "criterion_level")),
            "AUC (95% CI)": mean_text(means.get("auc") if shows_auc else None, 3),
        }
        for name, means in group.conditions.items()
    )
    return table_of("Means by condition", rows)


def confidence_table(group: Group) -> Iterator[ReportTable]:
    rows = (
        {
            "Confidence": group.people[0].data.confidence_name(step),
            "Share right (95% CI)": mean_text(means["accuracy"], 3),
            "Listeners": compact(means["accuracy"].n),
        }
        for step, means in group.confidence.items()
    )
    return table_of("Accuracy by confidence", rows)


def group_tables(group: Group, look: Look) -> Iterator[ReportTable]:
    yield from group_condition_table(group)
    yield from rating_tables(group.people)
    yield from confidence_table(group)
    for measure, effect in group.effects.items():
        contrasts = (
            {
                "Contrast": f"{each.first} − {each.second}",
                "Difference (95% CI)": MEASURES[measure].text(each.difference, each.difference_ci),
                "t": fixed(each.t),
                "df": compact(each.df),
                "p (Holm)": p_value(each.p_holm),
                "dz": fixed(each.dz),
            }
            for each in effect.contrasts
            # Many conditions make hundreds of pairs, which group_tests.csv has.
            if len(group.conditions) <= _MAX_CONTRASTED
        )
        anova, title = effect.anova, MEASURE_NAMES[measure]
        if anova.p is not None:
            title += f": {f_text(anova.f, anova.df_effect, anova.df_error, anova.epsilon, anova.p)}, partial η² = {fixed(anova.partial_eta_squared)}"
        yield from table_of(title, contrasts)
    levels = (
        {
            "Signal level": step_name(place, group.has_offsets, look.of(group.people)),
            "d′ (95% CI)": mean_text(means.get("d_prime")),
            "AUC (95% CI)": mean_text(means.get("auc"), 3),
            "E/N₀ (dB)": mean_text(means.get("e_over_n0_db"), 1),
            "Ideal d′": mean_text(means.get("ideal_d_prime")),
            "Efficiency": MEASURES["efficiency"].mean_text(means.get("efficiency")),
        }
        for place, means in group.levels.items()
    )
    yield from table_of("Means at each level", levels)
    yield from table_of("Means over listeners", _means(group))


def _means(group: Group) -> Iterator[dict[str, str]]:
    def row(name: str, text: str, count: int | None) -> dict[str, str]:
        return {"Measure": name, "Mean (95% CI)": text, "Listeners": compact(count)}

    if group.headline_source == "hierarchical":
        typical = group.typical
        area = MEASURES["auc"].text(typical.auc, typical.auc_ci)
        yield row("Typical listener's AUC", area, typical.n)
    # Where each condition has its own AUC, one pooled over them describes none.
    names = [*(() if group.needs_auc_each else _OF_ONE_ROC), *_OTHERS]
    if all(each.roc.source == "scores" for each in group.people):
        names = [name for name in names if name != "auc"]  # It is the empirical one.
    for name in names:
        if mean := group.means.get(name):
            measure = MEASURES[name].of(group.people)
            title, text = measure.title, measure.mean_text(mean)
            if name == "threshold_db":
                title = f"Threshold ({group.level_scale.name or 'dB'})"
                text = text if group.level_scale.is_common else "withheld: different scales"
            yield row(title, text, mean.n)
