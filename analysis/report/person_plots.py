"""One person's plots, and the pieces that the group's plots share with them."""

from collections.abc import Iterator

import numpy as np
from scipy.special import ndtr, ndtri

from analysis import stats
from analysis.plots.plot import FAINT, INK, SOFT, Area, Axis, Layer, Line, Plot, Points, Style
from analysis.report import two_interval
from analysis.report.look import Look
from analysis.report.numbers import compact, digits_for, fixed
from analysis.stats.inputs import Floats
from analysis.study.conditions import ConditionResult
from analysis.study.levels import Spread
from analysis.study.person import Person

DASHED, DOTTED = (6, 4), (2, 3)
_MAX_DISTRIBUTIONS, _MAX_CURVE_POINTS = 12, 600


def roc_plot(name: str, title: str, caption: str, layers: list[Layer]) -> Plot:
    x, y = Axis.of_rate("False-alarm rate"), Axis.of_rate("Hit rate")
    return Plot(name, title, caption, x, y, [Line([0, 1], [0, 1], FAINT, 1), *layers], aspect=1)


def equal_variance_curve(auc: float | None) -> tuple[Floats, Floats]:
    rates = np.linspace(0, 1, 101) ** 2
    d_prime = np.sqrt(2) * ndtri(np.clip(auc or 0, 1e-12, 1 - 1e-12))
    return rates, ndtr(ndtri(rates) + d_prime)


def level_line(place: int, count: int, x: object, y: object, label: str) -> Line:
    """Levels are told apart by weight and dashes, since colour means a condition."""
    dashes = ((), DASHED, DOTTED)[(count - 1 - place) % 3]
    return Line(x, y, INK, 1.2 + 1.2 * place / count, dashes, label)


def step_name(place: float, is_offset: bool, look: Look) -> str:
    if is_offset and not place:
        return "threshold"
    if is_offset:
        return f"threshold {'−' if place < 0 else '+'} {compact(abs(place))} dB"
    return f"{compact(place)} {look.unit}".strip()


def person_plots(person: Person, look: Look) -> Iterator[Plot]:
    if person.parts:  # Which have all the rest.
        yield from _staircases(person, look)
        return
    if person.data.is_two_interval:
        yield two_interval.own_plot(person, look)
        return
    yield _roc(person, look)
    for each in (_z_roc(person, look), _psychometric(person, look), _roc_by_level(person, look)):
        if each is not None:
            yield each
    if not person.data.whole_names:
        yield from _staircases(person, look)
    for place, condition in enumerate(person.conditions[:_MAX_DISTRIBUTIONS], start=1):
        if plot := _distributions(person, condition, place, look):
            yield plot


def _observed(person: Person, look: Look, fit: stats.RocFit, z: bool) -> list[Points]:
    x, y = fit.z_points() if z else fit.points()
    names = person.data.conditions
    if fit.design == "ratings":
        style = look.styles[names[0]] if len(names) == 1 else Style(INK, "D")
        return [Points(x, y, style, label="Boundaries between ratings")]
    return [
        Points(x[[at]], y[[at]], look.styles[name], label=name) for at, name in enumerate(names)
    ]


def _roc(person: Person, look: Look) -> Plot:
    if person.needs_auc_each:
        return _roc_of_each(person, look)
    roc, fit = person.roc, person.roc.equal_variance
    layers: list[Layer] = []
    if person.level_use and (ideal := person.level_use.ideal):
        label = f"Ideal observer, AUC {fixed(ideal.auc, 3)}"
        layers.append(Line(*_thinned(ideal), SOFT, 1.4, DASHED, label))
    label = f"Empirical, AUC {fixed(roc.auc_empirical, 3)}"
    if roc.empirical is not None:
        dashes = DOTTED if fit.auc else ()
        layers.append(Line(*_thinned(roc.empirical), INK, 1.2, dashes, label))
    elif roc.auc_empirical is not None:
        x, y = fit.points()
        order = np.lexsort((y, x))
        layers.append(Line([0, *x[order], 1], [0, *y[order], 1], INK, 1.2, DOTTED, label))
    if fit.auc is not None:
        layers.append(Line(*fit.curve(), INK, 2, label=f"Fitted, AUC {fixed(fit.auc, 3)}"))
    if roc.source == "ratings" and (free := roc.unequal_variance).auc is not None:
        label = f"With σ free, AUC {fixed(free.auc, 3)}"
        layers.append(Line(*free.curve(), INK, 1.4, (10, 3, 2, 3), label))
    if roc.source != "scores":
        layers += _observed(person, look, fit, z=False)
    return roc_plot("roc", "ROC", "", layers)


def _roc_of_each(person: Person, look: Look) -> Plot:
    layers: list[Layer] = []
    for each in filter(lambda e: e.auc is not None, person.conditions):
        scores, style = (
            each.roc and each.roc.source == "scores" and each.roc.empirical,
            look.styles[each.name],
        )
        curve = _thinned(scores) if scores else equal_variance_curve(each.auc)
        layers.append(Line(*curve, style.colour, label=f"{each.name}, AUC {fixed(each.auc, 3)}"))
        if each.rates:
            layers.append(Points([each.rates.false_alarm_rate], [each.rates.hit_rate], style))
    return roc_plot("roc", "ROC of each condition", "", layers)


def _thinned(roc: stats.EmpiricalRoc) -> tuple[object, object]:
    x, y = roc.curve()
    kept = np.linspace(0, len(x) - 1, min(len(x), _MAX_CURVE_POINTS)).astype(int)
    return x[kept], y[kept]


def _z_roc(person: Person, look: Look) -> Plot | None:
    equal, unequal = person.roc.equal_variance, person.roc.unequal_variance
    z = np.array(equal.z_points())
    if (~np.isnan(z.sum(0))).sum() < 2:
        return None
    layers: list[Layer] = []
    x = Axis.spanning("z(false-alarm rate)", [*z[0], -2, 1])
    y = Axis.spanning("z(hit rate)", [*z[1], -1, 2])
    names = "Equal variance", f"Unequal variance, σ {fixed(unequal.sigma)}"
    for fit, name, dashes in zip((equal, unequal), names, ((), DASHED), strict=True):
        with np.errstate(all="ignore"):
            line = ndtri(np.array(fit.curve()))
        seen = (x.low <= line[0]) & (line[0] <= x.high) & (y.low <= line[1]) & (line[1] <= y.high)
        if seen.any():
            ends = line[:, seen][:, [0, -1]]
            layers.append(Line(ends[0], ends[1], INK, 1.6, dashes, name))
    layers += _observed(person, look, equal, z=True)
    return Plot("zroc", "zROC", "", x, y, layers, aspect=1)


def _psychometric(person: Person, look: Look) -> Plot | None:
    use = person.level_use
    if use is None or use.psychometric.level_range is None:
        return None
    levels = np.linspace(*use.psychometric.level_range, 50)
    curves = dict(zip(use.psychometric.conditions, use.psychometric.curves(levels), strict=True))
    layers: list[Layer] = []
    for name in person.data.conditions:
        if name in curves:
            layers.append(Line(levels, curves[name], look.styles[name].colour))
            layers.append(Points(*use.binned_answers[name], look.styles[name], label=name))
    x, y = Axis.spanning(look.level_label, levels), Axis.spanning("Share of “yes”", [0, 1], 0.02)
    return Plot("psychometric", "Answers against level", "", x, y, layers, aspect=1)


def _roc_by_level(person: Person, look: Look) -> Plot | None:
    if len(person.levels) < 2:
        return None
    layers: list[Layer] = []
    for place, step in enumerate(person.levels):
        fit = step.roc.equal_variance
        name = step_name(step.place, step.offset_db is not None, look)
        label = f"{name}, AUC {fixed(fit.auc, 3)}"
        layers.append(level_line(place, len(person.levels), *fit.curve(), label))
        layers += [Points(e.x, e.y, e.style, True) for e in _observed(person, look, fit, z=False)]
    return roc_plot("roc-by-level", "ROC at each level", "", layers)


def _staircases(person: Person, look: Look) -> Iterator[Plot]:
    for track in person.staircases:
        levels, right = np.array(track.levels_db), np.array(track.correct)
        trials = np.arange(1, len(levels) + 1)
        layers: list[Layer] = [
            Line(trials, levels, FAINT, 1.2),
            Points(trials[right], levels[right], Style(INK, "o"), faint=True, label="Right"),
            Points(trials[~right], levels[~right], Style(INK, "X"), label="Wrong or too slow"),
        ]
        if track.threshold_db is not None:
            label = f"Threshold {compact(track.threshold_db)} (SD {compact(track.threshold_sd_db)})"
            layers.append(Line(trials[[0, -1]], [track.threshold_db] * 2, INK, 1.4, DASHED, label))
        x, y = Axis.spanning("Trial", trials), Axis.spanning(look.level_label, levels)
        title = f"Staircase, session {track.session}"
        yield Plot(f"staircase-{track.session}", title, "", x, y, layers, aspect=1)


def _distributions(
    person: Person, condition: ConditionResult, place: int, look: Look
) -> Plot | None:
    rates, use = condition.rates, person.level_use
    if rates is None or rates.d_prime is None or rates.c is None:
        return None
    noise, signal = Spread(0, 1), Spread(rates.d_prime, 1)
    criterion, label, unit = rates.d_prime / 2 + rates.c, "Inferred evidence (noise SDs)", ""
    if use is not None and (level := use.criterion(condition.name)) is not None:
        noise, signal, criterion = use.noise, use.signal, level
        label, unit = look.level_label, " dB" if look.unit else ""
    ends = [each.mean + side * 3.3 * each.sd for each in (noise, signal) for side in (-1, 1)]
    x = np.linspace(min(ends), max(ends), 70)
    cut = float(np.clip(criterion, x[0], x[-1]))
    above, style = np.r_[cut, x[x > cut]], look.styles[condition.name]
    top = 1.15 / min(noise.sd, signal.sd)

    def density(source: Spread, at: np.ndarray) -> object:
        return np.exp(-(((at - source.mean) / source.sd) ** 2) / 2) / source.sd

    layers: list[Layer] = [
        Area(above, 0, density(signal, above), style.colour, label="Hits"),
        Area(above, 0, density(noise, above), hatched=True, label="False alarms"),
        Line(x, density(noise, x), INK, 1.4, DASHED, "Noise"),
        Line(x, density(signal, x), INK, 1.4, label="Signal"),
        Line([cut, cut], [0, top], style.colour, 2),
        Points(
            [cut],
            [top],
            style,
            label=f"Criterion {fixed(criterion, digits_for(criterion) if use else 2)}{unit}",
        ),
    ]
    axes = Axis.spanning(label, x, 0), Axis("Density", 0, top, {})
    return Plot(f"distributions-{place}", condition.name, "", *axes, layers, aspect=0.5)
