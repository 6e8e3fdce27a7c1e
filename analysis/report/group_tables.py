"""The group's tables, for the report and the terminal."""

from collections.abc import Iterator

from analysis import stats
from analysis.report.group_plots import MEASURE_NAMES
from analysis.report.look import Look
from analysis.report.numbers import anova_text, bracketed, compact, fixed, mean_text, p_value
from analysis.report.person_plots import step_name
from analysis.report.tables import ReportTable, level_text, table_of
from analysis.study.group import Group

_MAX_CONTRASTED = 12


def group_condition_table(group: Group) -> Iterator[ReportTable]:
    def mean(means: dict[str, stats.GroupMean], name: str) -> float | None:
        return means[name].mean if name in means else None

    shows_auc = "auc" in group.effects or group.needs_auc_each
    rows = (
        {
            "Condition": name,
            "Hit rate": fixed(mean(means, "hit_rate")),
            "FA rate": fixed(mean(means, "false_alarm_rate")),
            "Accuracy (95% CI)": mean_text(means.get("accuracy"), 3),
            "d′ (95% CI)": mean_text(means.get("d_prime")),
            "c (95% CI)": mean_text(means.get("c")),
            "Criterion level": level_text(mean(means, "criterion_level")),
            "AUC (95% CI)": mean_text(means.get("auc") if shows_auc else None, 3),
        }
        for name, means in group.conditions.items()
    )
    return table_of("Means by condition", rows)


def confidence_table(group: Group) -> Iterator[ReportTable]:
    rows = (
        {
            "Confidence": str(step),
            "Share right (95% CI)": mean_text(means["accuracy"]),
            "Listeners": compact(means["accuracy"].n),
        }
        for step, means in group.confidence.items()
    )
    return table_of("Accuracy by confidence", rows)


def group_tables(group: Group, look: Look) -> Iterator[ReportTable]:
    yield from group_condition_table(group)
    yield from confidence_table(group)
    for measure, effect in group.effects.items():
        contrasts = (
            {
                "Contrast": f"{each.first} − {each.second}",
                "Difference (95% CI)": bracketed(each.difference, each.difference_ci),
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
            title += f": {anova_text(anova)}, partial η² = {fixed(anova.partial_eta_squared)}"
        yield from table_of(title, contrasts)
    levels = (
        {
            "Signal level": step_name(place, group.has_offsets, look),
            "d′ (95% CI)": mean_text(means.get("d_prime")),
            "AUC (95% CI)": mean_text(means.get("auc"), 3),
            "E/N₀ (dB)": mean_text(means.get("e_over_n0_db"), 1),
            "Ideal d′": mean_text(means.get("ideal_d_prime")),
            "Efficiency": mean_text(means.get("efficiency")),
        }
        for place, means in group.levels.items()
    )
    yield from table_of("Means at each level", levels)
    unit = " (dB)" if look.unit else ""
    names = {
        "auc": "AUC",
        "auc_unequal_variance": "AUC with unequal variance",
        "sigma": "σ (geometric mean)",
        "auc_empirical": "Empirical AUC",
        "auc_ideal": "Ideal observer's AUC",
        "two_interval_accuracy": "Two-interval accuracy",
        "shift_fraction": "Share of the optimal shift",
        "internal_noise": f"Internal noise{unit}",
        "lapse_rate": "Lapse rate",
        "efficiency": "Efficiency",
        "other_cue": f"Cue other than level{unit}",
        "threshold_db": "Threshold (dB)",
    }
    others = (
        {"Measure": name, "Mean (95% CI)": mean_text(mean, 3), "Listeners": compact(mean.n)}
        for key, name in names.items()
        if (mean := group.means.get(key))
    )
    yield from table_of("Means over listeners", others)
