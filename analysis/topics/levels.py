"""What the levels played add: results at each signal level, and the fit of answers to level."""

from collections.abc import Iterator, Mapping

from analysis.formatting import MEASURES, mean_text
from analysis.plots.plot import SOFT, Axis, Layer, Line, Plot, Points
from analysis.study.group import Group
from analysis.topics.look import Look, step_name
from analysis.topics.shared.curves import (
    BARS,
    DASHED,
    DIAMOND,
    band,
    ends_of,
    level_line,
    roc_plot,
    with_area,
)
from analysis.topics.topic import Cited, CoreResults, MainTopic, ReportTable, table_of

_WICHMANN = (
    "Wichmann, F. A., & Hill, N. J. (2001). The psychometric function: I. Fitting, sampling, and "
    "goodness of fit. Perception & Psychophysics, 63, 1293–1313."
)


class Levels(MainTopic):
    id = "levels"

    def stratum_figures(self, group: Group, look: Look) -> Iterator[Plot]:
        if sum("d_prime" in means for means in group.levels.values()) > 1 and group.level_rocs:
            yield _d_prime_plot(group, look)
            if group.has_roc:
                yield _roc_plot(group, look)

    def stratum_tables(self, group: Group, look: Look) -> Iterator[ReportTable]:
        rows = (
            {
                "Signal level": step_name(place, group.has_offsets, look),
                "d′ (95% CI)": mean_text(means.get("d_prime")),
                "AUC (95% CI)": mean_text(means.get("auc"), 3),
                "E/N₀ (dB)": mean_text(means.get("e_over_n0_db"), 1),
                "Ideal d′": mean_text(means.get("ideal_d_prime")),
                "Efficiency": MEASURES["efficiency"].mean_text(means.get("efficiency")),
            }
            for place, means in group.levels.items()
        )
        return table_of("Means at each level", rows)

    def methods(self, study: CoreResults, estimate: Mapping[str, Group]) -> Iterator[str]:
        uses = filter(None, (part.level_use for part in study.parts))
        if any(use.psychometric.spread is not None for use in uses):
            unit = "dB" if study.look.unit else "units of level"
            yield Cited(
                f"The criterion and internal noise in {unit} came from a probit fit of the answers "
                "to level, with a lapse rate (Wichmann & Hill, 2001).",
                _WICHMANN,
            )
        levels = [level for part in study.parts for level in part.levels]
        has_d_prime = any(level.d_prime is not None for level in levels)
        if any(level.roc.equal_variance.auc is not None for level in levels):
            what = "d′ and the ROC were" if has_d_prime else "The ROC was"
            yield f"{what} also found for each signal level alone."
        elif has_d_prime:
            yield "d′ was also found for each signal level alone."
        if not (scale := study.group.level_scale).is_common:
            yield (
                f"Levels were on {len(scale.names)} different scales, since uncalibrated levels "
                "depend on the device and its volume. Thresholds, criterion levels and fixed "
                "signal levels were never compared or averaged across scales."
            )


def _d_prime_plot(group: Group, look: Look) -> Plot:
    measured = {place: means for place, means in group.levels.items() if "d_prime" in means}
    places = list(measured)
    d_primes = [means["d_prime"].mean for means in measured.values()]
    intervals = [means["d_prime"].mean_ci for means in measured.values()]
    ideals = [
        means["ideal_d_prime"].mean if "ideal_d_prime" in means else None
        for means in measured.values()
    ]
    layers: list[Layer] = [
        Line(places, d_primes),
        Points(places, d_primes, DIAMOND, False, intervals, "Listeners' mean"),
    ]
    if any(ideals):
        layers.append(Line(places, ideals, SOFT, 1.4, DASHED, "Ideal, √(2E/N₀)"))
    label = "Level above threshold (dB)" if group.has_offsets else look.level_label
    x = Axis.spanning(label, places)
    y = Axis.spanning("Sensitivity d′", [0, *d_primes, *ideals, *ends_of(intervals)])
    return Plot("d-prime-by-level", "Sensitivity at each level", BARS, x, y, layers, 1)


def _roc_plot(group: Group, look: Look) -> Plot:
    layers: list[Layer] = []
    for rank, (place, roc) in enumerate(group.level_rocs.items()):
        label = with_area(step_name(place, group.has_offsets, look), roc.auc)
        curve = roc.false_alarm_rates, roc.hit_rates
        layers += [band(roc), level_line(rank, len(group.level_rocs), *curve, label)]
    caption = (
        "A mix of levels bends the overall ROC, so each level is also fitted alone. These are the "
        "means of the listeners' curves, with 95% bands."
    )
    return roc_plot("roc-by-level", "ROC at each level", caption, layers)
