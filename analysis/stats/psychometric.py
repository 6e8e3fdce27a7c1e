"""P(yes) against level: criteria and internal noise in the level's own units."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from analysis.plots.on_axes import draw
from analysis.plots.plot import AUTO, Axis, Line, Plot
from analysis.stats import inputs, probit
from analysis.stats.inputs import Flags, Floats, Values
from analysis.stats.result import OK, Z_95, Bounds, Result, bounds, chi_square_p, optional

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_CONDITIONS = 100
_UNBOUNDED_SE = 50  # In probits: a standard error this large means an estimate at infinity.


@dataclass(frozen=True, kw_only=True, repr=False)
class CueTest(Result):
    """The likelihood-ratio test that the class moves the answer at a fixed level.

    `shift` is how much louder a signal seems than a noise of the same level.
    """

    shift: float | None = None
    shift_ci: Bounds | None = None
    g2: float | None = None
    df: int | None = None
    p: float | None = None


@dataclass(frozen=True, kw_only=True, repr=False)
class PsychometricFit(Result):
    """P(yes) = lapse_rate / 2 + (1 - lapse_rate) Phi((level - criterion) / spread).

    `spread` is the internal noise. `criteria` follow `conditions`, and are None for a condition
    whose answers never cross over. `lapse_rate` is the share of answers given at random.
    `spread_ci` is a profile-likelihood interval, which ends at 0 or None if the data set no limit.
    """

    n: int
    conditions: tuple[Hashable, ...]
    criteria: tuple[float | None, ...] | None = None
    criteria_se: tuple[float | None, ...] | None = None
    spread: float | None = None
    spread_ci: tuple[float, float | None] | None = None
    spread_se: float | None = None
    lapse_rate: float | None = None
    lapse_rate_se: float | None = None
    log_likelihood: float | None = None
    deviance: float | None = None
    df: int | None = None
    cue: CueTest | None = field(default=None, repr=False)
    level_range: Bounds | None = field(default=None, repr=False)

    def curves(self, levels: Values) -> Floats:
        """Return P(yes) as [condition, level], with NaN for a condition without an estimate."""
        x = inputs.vector(levels, "levels")
        if self.criteria is None or self.spread is None or self.lapse_rate is None:
            return np.full((len(self.conditions), x.size), np.nan)
        z = (x - np.array(self.criteria, dtype=np.float64)[:, None]) / self.spread
        p_yes: Floats = self.lapse_rate / 2 + (1 - self.lapse_rate) * ndtr(z)
        return p_yes

    def efficiency(self, level_sd: float) -> float | None:
        """Return SD^2 / (SD^2 + spread^2), which is (d' / ideal d')^2 apart from lapses."""
        variance = inputs.positive(level_sd, "level_sd") ** 2
        return None if self.spread is None else variance / (variance + self.spread**2)

    def plot(self, ax: Axes) -> Axes:
        """Draw each condition's fitted curve, over the levels that were played."""
        levels, lines = np.empty(0), []
        if self.level_range is not None:
            levels = np.linspace(*self.level_range, 200)
            curves = zip(self.conditions, self.curves(levels), strict=True)
            lines = [Line(levels, curve, AUTO, label=str(name)) for name, curve in curves]
        x, y = Axis.spanning("Level", levels), Axis.of_rate("P(yes)")
        return draw(Plot("psychometric", "Answers against level", "", x, y, lines), ax)


def fit_psychometric(
    level: Values,
    said_yes: Values,
    *,
    condition: Iterable[Hashable] | None = None,
    n_trials: Values | None = None,
    lapse_rate: float | None = None,
    is_signal: Values | None = None,
) -> PsychometricFit:
    """Fit a probit with one criterion per condition and one spread, by maximum likelihood.

    A row is one trial or, with `n_trials`, that many trials of which `said_yes` were yes. The
    lapse rate is estimated (up to 0.5) unless it is given (Wichmann & Hill, 2001). With
    `is_signal`, the result's `cue` tests for a cue other than level.
    """
    levels = inputs.vector(level, "level")
    names, codes = _conditions(condition, levels.size)
    if n_trials is None:
        yes = inputs.flags(said_yes, "said_yes").astype(np.float64)
        totals = np.ones_like(yes)
    else:
        yes = inputs.whole(inputs.vector(said_yes, "said_yes"), "said_yes")
        totals = inputs.whole(inputs.vector(n_trials, "n_trials"), "n_trials")
    signal = None if is_signal is None else inputs.flags(is_signal, "is_signal")
    columns = {"level": level, "said_yes": said_yes, "n_trials": n_trials, "is_signal": is_signal}
    given = {name: column for name, column in columns.items() if column is not None}
    inputs.paired(**given, condition=condition if hasattr(condition, "iloc") else codes)
    if (yes > totals).any():
        raise ValueError("said_yes cannot be more than n_trials.")
    if lapse_rate is not None:
        lapse_rate = inputs.scalar(lapse_rate, "lapse_rate")
        if not 0 <= lapse_rate <= probit.MAX_LAPSE_RATE:
            raise ValueError(f"lapse_rate must lie from 0 to 0.5, but is {lapse_rate:g}.")
    blank = PsychometricFit(n=int(totals.sum()), conditions=names)
    fit = _fit(blank, levels, yes, totals - yes, codes, signal, lapse_rate)
    if signal is not None and fit.status != OK:
        return replace(fit, cue=CueTest(status=fit.status))
    return fit


def _conditions(
    condition: Iterable[Hashable] | None, size: int
) -> tuple[tuple[Hashable, ...], NDArray[np.int_]]:
    """Return the names in order of first appearance, and each row's place among them."""
    if condition is None:
        return ("all",), np.zeros(size, int)
    if isinstance(condition, str) or not isinstance(condition, Iterable):
        raise ValueError("condition needs one name per row.")
    places: dict[Any, int] = {}
    labels = condition.tolist() if hasattr(condition, "tolist") else condition
    codes = np.array([places.setdefault(label, len(places)) for label in labels], dtype=int)
    if any(name is None or type(name).__name__ == "NAType" or name != name for name in places):
        raise ValueError("condition has missing values. Remove or fill them first.")
    if len(places) > MAX_CONDITIONS:
        raise ValueError(f"A fit takes at most {MAX_CONDITIONS} conditions, not {len(places)}.")
    return tuple(places), codes


def _fit(
    blank: PsychometricFit,
    levels: Floats,
    yes: Floats,
    no: Floats,
    codes: NDArray[np.int_],
    signal: Flags | None,
    lapse_rate: float | None,
) -> PsychometricFit:
    if not blank.n:
        return replace(blank, status="There are no trials.")
    count = len(blank.conditions)
    yeses, noes = (np.bincount(codes, answers, count).astype(np.float64) for answers in (yes, no))
    used = yeses * noes > 0
    if not used.any():
        return replace(blank, status="Only one answer was given within each condition.")
    rows = used[codes] & (yes + no > 0)
    levels, members = levels[rows], codes[rows, None] == np.flatnonzero(used)
    if not any(np.ptp(levels[member]) for member in members.T):
        return replace(blank, status="The level does not vary within any condition.")
    centre, scale = float(levels.mean()), float(levels.std())
    data = probit.BinomialData(
        np.column_stack([members, (levels - centre) / scale]), yes[rows], no[rows]
    )
    best = probit.fit(data, lapse_rate)
    free_lapse = lapse_rate is None and best.parameters[-1] > 0
    covariance = probit.covariance(data, best.parameters, free_lapse)
    errors = np.sqrt(covariance.diagonal())
    flat = probit.BinomialData(data.design, yeses[used], noes[used]).saturated()
    if reason := _why_no_estimate(best, errors[-2], flat):
        return replace(blank, status=reason)
    intercepts, slope = best.parameters[:-2], best.parameters[-2]
    criteria, criteria_se = np.full((2, count), np.nan)
    criteria[used] = np.where(
        errors[:-2] < _UNBOUNDED_SE, centre - scale * intercepts / slope, np.nan
    )
    criteria_se[used] = [scale * _ratio_se(best, covariance, i, -2) for i in range(used.sum())]
    spread, relative_se = float(scale / slope), float(errors[-2] / slope)
    df = len(levels) - data.design.shape[1]
    if lapse_rate is None:
        df -= 1
    if df < 0:
        return replace(blank, status="There are too few levels to estimate a lapse rate as well.")
    steepest, flattest = (
        probit.slope_limit(data, best, lapse_rate is None, side * Z_95 * relative_se)
        for side in (1, -1)
    )
    highest = spread * float(np.exp(-flattest)) if np.isfinite(flattest) else None
    fit = replace(
        blank,
        criteria=optional(criteria),
        criteria_se=optional(np.where(np.isnan(criteria), np.nan, criteria_se)),
        spread=spread,
        spread_ci=(spread * float(np.exp(-steepest)), highest),
        spread_se=spread * relative_se,
        lapse_rate=float(best.parameters[-1]),
        lapse_rate_se=float(errors[-1]) if free_lapse else None,
        log_likelihood=best.log_likelihood,
        deviance=max(0.0, 2 * (data.saturated() - best.log_likelihood)),
        df=df,
        level_range=bounds(levels.min(), levels.max()),
        cue=None if signal is None else _cue(data, signal[rows], best, lapse_rate, scale),
    )
    return replace(fit, warnings=_warnings(fit, criteria, relative_se))


def _why_no_estimate(
    best: probit.Probit, slope_se: float, flat_log_likelihood: float
) -> str | None:
    slope = best.parameters[-2]
    if 2 * (best.log_likelihood - flat_log_likelihood) < Z_95**2:
        return "The answers do not clearly depend on level."
    if slope < 0:
        return "Yes answers become rarer as the level rises. The keys or labels may be reversed."
    if slope_se > min(_UNBOUNDED_SE, 10 * slope):
        return "The answers switch so sharply with level that the spread is too small to measure."
    return None if best.converged else "The fit did not converge."


def _ratio_se(fit: probit.Probit, covariance: Floats, top: int, bottom: int) -> float:
    """Return the delta-method standard error of one parameter over another."""
    gradient = np.zeros(len(covariance))
    gradient[[top, bottom]] = 1, -fit.parameters[top] / fit.parameters[bottom]
    variance = abs(float(gradient @ covariance @ gradient))
    return float(np.sqrt(variance) / abs(fit.parameters[bottom]))


def _warnings(fit: PsychometricFit, criteria: Floats, relative_se: float) -> tuple[str, ...]:
    assert fit.level_range is not None
    assert fit.lapse_rate is not None
    assert fit.spread_ci is not None
    notes = {
        "A condition with (almost) only one answer has no criterion.": np.isnan(criteria).any(),
        "A criterion lies outside the levels played.": (
            (criteria < fit.level_range[0]) | (criteria > fit.level_range[1])
        ).any(),
        "The data barely constrain the spread.": (
            relative_se > 0.5 or fit.spread_ci[0] == 0 or fit.spread_ci[1] is None
        ),
        "The lapse rate is at its upper limit.": fit.lapse_rate > probit.MAX_LAPSE_RATE - 1e-6,
    }
    return tuple(note for note, applies in notes.items() if applies)


def _cue(
    data: probit.BinomialData,
    signal: Flags,
    base: probit.Probit,
    lapse_rate: float | None,
    scale: float,
) -> CueTest:
    """Test whether adding the class to the model of level improves its fit."""
    design = np.column_stack([data.design, signal - 0.5])
    if np.linalg.matrix_rank(design) < design.shape[1]:
        return CueTest(status="The class is fixed by level and condition, so it cannot be tested.")
    wider = data._replace(design=design)
    # Starting from the narrower model's optimum keeps the likelihood ratio from going negative.
    from_base = probit.maximise(
        wider, np.insert(base.parameters, -1, 0), lapse_rate is None and base.parameters[-1] > 0
    )
    best = max(probit.fit(wider, lapse_rate), from_base, key=lambda fit: fit.log_likelihood)
    g2 = max(0.0, 2 * (best.log_likelihood - base.log_likelihood))
    test = CueTest(g2=g2, df=1, p=chi_square_p(g2, 1))
    free_lapse = lapse_rate is None and best.parameters[-1] > 0
    covariance = probit.covariance(wider, best.parameters, free_lapse)
    slope_se, cue_se = np.sqrt(covariance.diagonal()[-3:-1])
    slope, cue = best.parameters[-3:-1]
    if not best.converged or cue_se > _UNBOUNDED_SE or slope < Z_95 * slope_se:
        return replace(test, warnings=("The size of the cue has no estimate in units of level.",))
    shift = float(scale * cue / slope)
    half_width = Z_95 * scale * _ratio_se(best, covariance, -2, -3)
    return replace(test, shift=shift, shift_ci=(shift - half_width, shift + half_width))
